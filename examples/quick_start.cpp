// Trains a small CNN on Fashion-MNIST on two devices: quick_start [DATA [EPOCHS]]
#include <weft/weft.h>

#include <iostream>

using namespace weft;

int main(int argc, char** argv) try {
  const auto [train, test] = data::load(argc > 1 ? argv[1] : "/usr/share/datasets/fashion-mnist");
  const int epochs = argc > 2 ? std::stoi(argv[2]) : 3;

  const nn::Sequential net{
      nn::Rescale(1.0 / 255), nn::Conv2D(32, 3, {.padding = Padding::same, .activation = relu}),
      nn::BatchNorm(),        nn::MaxPool2D(2),
      nn::Flatten(),          nn::Dense(10),
  };
  std::cout << net.summary({28, 28, 1}) << std::flush;

  Trainer trainer = compile(net, {.input = {28, 28, 1},
                                  .input_dtype = DType::u8,
                                  .batch = 128,
                                  .loss = CrossEntropy{},
                                  .optimizer = Adam{1e-3},
                                  .devices = "cpu:0,1"});
  trainer.fit(train, {.epochs = epochs, .validation = test});

  std::cout << "test: " << trainer.evaluate(test) << '\n';
  std::cout << "predicted: " << argmax(trainer.predict(test.x.rows(0, 10)), -1) << '\n';
  std::cout << "labels:    " << test.y.rows(0, 10) << '\n';
  trainer.save("quick_start.weft");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
