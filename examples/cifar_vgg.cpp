// A long run that can be stopped, and goes on when started again: cifar_vgg DATA [FOLDER [EPOCHS]]
// DATA is the folder of CIFAR-10's binary batches, or any other source of images in 10 classes.
#include <weft/weft.h>

#include <iostream>

using namespace weft;

int main(int argc, char** argv) try {
  if (argc < 2) throw Error("usage: cifar_vgg DATA [FOLDER [EPOCHS]]");
  const auto [train, test] = data::load(argv[1]);
  const std::string folder = argc > 2 ? argv[2] : "cifar_vgg-run";

  auto [model, options] = zoo::get("cifar_vgg", {.input = train.sample(0).x.shape()});
  options.optimizer = RMSprop{.learning_rate = 1e-4, .decay = 1e-6};
  const History history =
      compile(model, options)
          .fit(train,
               {.epochs = argc > 3 ? std::stoi(argv[3]) : 100,
                .validation = test,
                .augmentation = {.width_shift = 0.1, .height_shift = 0.1, .horizontal_flip = true},
                .callbacks = {EarlyStopping{.patience = 10}, TensorBoard{folder + "/tensorboard"},
                              Checkpoint{.folder = folder, .resume = true}},
                .handle_signals = true});
  if (this_rank() == 0) std::cout << to_string(run_status(folder));
  return history.signal == 0 ? 0 : 128 + history.signal;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
