// Trains a small classifier, and writes it as an executable that needs no Weft. Afterwards, try
//   ./rings eval --data rings.npz
//   ./rings train --data rings.npz --epochs 5 --out run
#include <weft/weft.h>

#include <cmath>
#include <iostream>

using namespace weft;

namespace {

/// Points on three rings, with the ring as the label.
Dataset rings(int64_t count) {
  Array x(TensorType{DType::f32, {count, 2}});
  Array y(TensorType{DType::i32, {count}});
  for (int64_t i = 0; i < count; ++i) {
    x.set(2 * i, (1 + i % 3) * std::cos(i));
    x.set(2 * i + 1, (1 + i % 3) * std::sin(i));
    y.set(i, i % 3);
  }
  return {x, y};
}

}  // namespace

int main() try {
  const Dataset points = rings(600);
  data::save_npz("rings.npz", {{"x", points.x}, {"y", points.y}});

  const nn::Sequential net{nn::Dense(32, {.activation = relu}), nn::Dense(3)};
  const TrainOptions options{
      .input = {2}, .loss = CrossEntropy{}, .optimizer = Adam{0.02}, .devices = "cpu"};
  Trainer trainer = compile(net, options);
  trainer.fit(points, {.epochs = 20, .progress = Progress::quiet});
  std::cout << trainer.evaluate(points) << '\n';

  // It has the weights as they are now, and trains on with this schedule.
  write_runner(trainer, "rings", {.fit = {.callbacks = {CosineDecay{}}}});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
