#include "runner.h"
#include "weft/runtime/files/model_file.h"
#include "weft/weft.h"

namespace weft::testing {
namespace {

nn::Sequential network() {
  return {nn::Rescale(1.0 / 255), nn::Flatten(), nn::Dense(8, {.activation = relu}),
          nn::Dropout(0.2), nn::Dense(3)};
}

TrainOptions options() {
  return {.input = {8, 8, 1},
          .batch = 8,
          .loss = CrossEntropy{},
          .optimizer = SGD{0.1},
          .phases = {{.name = "head", .freeze = {"dense"}}, {.name = "all"}},
          .devices = "cpu:0,1",
          .seed = 3};
}

FitOptions long_run(const std::string& folder) {
  return {
      .epochs = 4,
      .validation_split = 0.25,
      .class_weights = {{1, 2.0}},
      .augmentation = {.width_shift = 0.2, .zoom = {0.9, 1.2}},
      .callbacks = {FineTune{{{.phase = "all", .from_epoch = 2}}}, CosineDecay{.warmup_steps = 2},
                    StepDecay{.factor = 0.5, .after_epochs = {3}}, EarlyStopping{.patience = 9},
                    CsvLogger{folder + ".csv"}, Checkpoint{folder}},
      .progress = Progress::quiet};
}

struct Mailer {
  void on_begin(Run& /*run*/) {}
};

}  // namespace

TEST_CASE("a runner written from C++ keeps its devices, augmentation, schedules and callbacks") {
  const RunnerFolder at;
  compile(network(), options()).fit(data::load(at.images).train, long_run(at.folder / "jit"));
  write_runner(network(), options(), at.runner, {.fit = long_run(at.folder / "runner")});
  const Words train{"train", "--data", at.images};
  at.output(train);
  at.check_same_file("jit/model.weft", "runner/model.weft");
  CHECK(split(runtime::read_file(at.folder / "runner.csv"), '\n').size() == 6);

  SUBCASE("and its flags override them") {
    const std::string lines =
        at.output(train + Words{"--out", at.folder / "flags", "--epochs", "2", "--json", "--val",
                                at.images, "--lr-schedule", "step", "--lr-epochs", "1"});
    const json last = json::parse(split(lines, '\n').at(1));
    CHECK(last["val_samples"] == 21);
    CHECK(last["learning_rate"] == doctest::Approx(0.01));
    at.check_refused(train, {at.folder / "runner", "resume"});
    at.output(train + Words{"--resume"});
  }
}

TEST_CASE("a trainer's runner has what `fit` found, and trains on as the trainer does") {
  const RunnerFolder at;
  Dataset data = data::load(at.images).train;
  data.class_names = {"ant", "bee", "cat"};
  TrainOptions standardized = options();
  standardized.preprocessing.featurewise_std_normalization = true;
  standardized.optimizer = Adam{};
  const nn::Sequential net{nn::Flatten(), nn::Dense(8), nn::Dense(3)};
  Trainer trainer = compile(net, standardized);
  trainer.fit(data, {.progress = Progress::quiet});
  const auto on_in = [&](const std::string& run) {
    return FitOptions{
        .epochs = 2,
        .shuffle = false,
        .callbacks = {FineTune{{{.phase = "all", .from_epoch = 2}}}, Checkpoint{at.folder / run}},
        .progress = Progress::quiet};
  };
  write_runner(trainer, at.runner, {.fit = on_in("runner"), .cpu_counts = {2}});

  at.output({"predict", "--data", at.images, "-o", at.folder / "runner.csv"});
  data::save_predictions(at.folder / "jit.csv", trainer.predict(data), data, data.class_names);
  at.check_same_file("jit.csv", "runner.csv");
  CHECK(fetch(trainer, data, {"dense_1"}).at("dense_1") == trainer.predict(data));

  at.output({"train", "--data", at.images});
  trainer.fit(data, on_in("jit"));
  CHECK(runtime::load_model_file(at.folder / "runner/model.weft").weights ==
        runtime::load_model_file(at.folder / "jit/model.weft").weights);
}

TEST_CASE("code and data that a runner cannot hold are refused by name") {
  const RunnerFolder at;
  const auto write = [&](const FitOptions& fit) {
    write_runner(network(), options(), at.runner, {.fit = fit});
  };
  const LearningRateSchedule halving{.per_epoch = [](int64_t, double rate) { return rate / 2; }};
  const Checkpoint told{.folder = "run", .warn = [](const std::string&) {}};
  check_error([&] { write({.callbacks = {Mailer{}, halving, told, [](const Epoch&) {}}}); },
              {"Mailer, LearningRateSchedule, Checkpoint::warn", "lambda"});
  check_error([&] { write({.validation = data::load(at.images).train}); }, {"--val"});
  CHECK(!std::filesystem::exists(at.runner));
}

}  // namespace weft::testing
