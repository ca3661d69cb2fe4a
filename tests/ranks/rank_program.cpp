// rank_program FOLDER [RANK:]NAME=VALUE...: a user's program, which trains a small CNN. A setting
// with a rank holds only there. Each rank works in FOLDER/RANK, as if it had a disk of its own, and
// leaves result.npz or error.txt there. `fault` strikes after step 9, which is in the second epoch.
#include <unistd.h>
#include <weft/weft.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "sim/control.h"
#include "weft/runtime/session.h"

namespace {

using namespace weft;

constexpr int64_t kFaultyStep = 9;

std::map<std::string, std::string> settings{
    {"devices", "cpu"}, {"batch", "32"}, {"accumulate", "1"}, {"samples", "215"}, {"seed", "0"},
    {"epochs", "3"},    {"every", "4"},  {"dropout", "0.3"},  {"workers", "0"},   {"threads", "1"}};

int64_t number(const std::string& name) { return std::stoll(settings.at(name)); }

/// Brighter in the channel that is its label.
Sample image(int64_t index) {
  Array x(TensorType{DType::f32, {5, 4, 3}});
  for (int64_t i = 0; i < x.size(); ++i)
    x.set(i, std::sin(index * 61 + i * i) + (i % 3 == index % 3 ? 0.5 : 0));
  return {.x = x, .y = Array::scalar(index % 3, DType::i32)};
}

void strike(Run& run, const std::string& fault) {
  std::ofstream("struck").flush();
  if (fault == "kill") std::raise(SIGKILL);
  if (fault == "freeze") std::raise(SIGSTOP);
  if (fault == "signal") std::raise(SIGUSR1);
  if (fault == "stop") run.stop("that will do");
  if (fault == "rate") run.set_learning_rate(0.5);
  if (fault == "diverge") run.set_learning_rate(1e38);
  if (fault == "throw") throw Error("the callback has failed");
  if (fault == "hang") {
    std::signal(SIGTERM, SIG_DFL);
    while (true) pause();
  }
}

void dawdle_if(bool is_slow) {
  if (is_slow) std::this_thread::sleep_for(std::chrono::seconds(7));
}

struct Witness {
  void on_begin(Run& /*run*/) { reads = 0; }
  void before_step(Run& run) const {
    dawdle_if(settings["slow_step"] == std::to_string(run.steps_done() + 1));
  }
  void save(CallbackState& /*state*/) const {
    dawdle_if(settings["slow_save"] == std::to_string(steps));
  }
  void after_step(Run& run) {
    steps = run.steps_done();
    if (steps == kFaultyStep && settings.contains("fault")) strike(run, settings["fault"]);
  }

  std::atomic<int64_t> reads = 0;
  int64_t steps = 0;
};

Trainer make_trainer() {
  const nn::Sequential net{nn::Conv2D(4, 3, {.activation = tanh}), nn::BatchNorm(), nn::Flatten(),
                           nn::Dropout(std::stod(settings["dropout"])), nn::Dense(3)};
  TrainOptions options{.input = {5, 4, 3},
                       .batch = number("batch"),
                       .loss = CrossEntropy{},
                       .optimizer = SGD{.learning_rate = 0.01, .momentum = 0.5},
                       .devices = settings["devices"]};
  options.accumulate = number("accumulate");
  options.seed = number("seed");
  options.host.threads = number("threads");
  return compile(net, options);
}

std::map<std::string, Array> train() {
  if (settings.contains("corrupt")) sim::control().corrupt_all_reduce(number("corrupt"));
  Trainer trainer = make_trainer();
  std::map<std::string, Array> result;
  // After one step, the momentum is a multiple of the gradient.
  result["first/loss"] = Array::scalar(trainer.train_step({.source = {9, image}}).loss());
  for (const auto& [name, cell] : trainer.session().state()) {
    if (name.starts_with("optimizer/")) result["first/" + name] = cell->get();
  }

  Witness witness;
  const auto read = [&](int64_t index) {
    ++witness.reads;
    return image(index);
  };
  const Dataset validation{.source = {43, [](int64_t index) { return image(1000 + index); }}};
  const Callback stopping = EarlyStopping{.patience = 5};
  const History history = trainer.fit(
      {.source = {number("samples"), read}},
      {.epochs = number("epochs"),
       .validation = validation,
       .augmentation = {.horizontal_flip = true},
       .workers = number("workers"),
       .callbacks = {on_rank_0(
                         Checkpoint{.folder = "run", .resume = true, .every = number("every")}),
                     settings.contains("lone_stopping") ? on_rank_0(stopping) : stopping,
                     CsvLogger{"log.csv"}, std::ref(witness)},
       .handle_signals = true});
  result["own/reads"] = Array::scalar(witness.reads);
  result["count/steps"] = Array::scalar(witness.steps);
  result["count/signal"] = Array::scalar(history.signal);
  if (history.ending == Ending::interrupted) return result;

  for (const Epoch& epoch : history) {
    const std::string suffix = std::to_string(epoch.epoch);
    for (const auto& [name, value] : epoch.values()) result[name + suffix] = Array::scalar(value);
    result["count/samples" + suffix] = Array::scalar(epoch.train.samples);
    result["count/val_samples" + suffix] = Array::scalar(epoch.validation->samples);
  }
  result.merge(trainer.weights());
  trainer.save("saved.weft");
  load_weights(trainer, "run/best.weft");
  result["predictions"] = trainer.predict(validation);
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string own = std::to_string(this_rank());
  std::filesystem::create_directories(std::filesystem::path(argv[1]) / own);
  std::filesystem::current_path(std::filesystem::path(argv[1]) / own);
  std::ofstream("pid") << getpid();
  for (std::string_view word : std::span(argv + 2, argv + argc)) {
    if (word.starts_with(own + ":")) word.remove_prefix(own.size() + 1);
    const size_t equals = word.find('=');
    settings[std::string(word.substr(0, equals))] = word.substr(equals + 1);
  }
  data::save_npz("result.npz", train());
} catch (const Error& error) {
  std::ofstream("error.txt") << error.what();
  std::cerr << error.what() << '\n';
  return dynamic_cast<const RunError*>(&error) != nullptr ? 1 : 2;
}
