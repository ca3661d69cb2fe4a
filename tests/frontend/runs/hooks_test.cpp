#include "runs.h"

namespace weft::testing::runs {
namespace {

struct Diary {
  void on_begin(Run& run) { text += "begin " + std::to_string(run.steps_per_epoch()); }
  void before_step(Run& run) { text += " <" + std::to_string(run.step_in_epoch()); }
  void after_step(Run& run) { text += " " + std::to_string(run.step()) + ">"; }
  void on_epoch_end(Run& run, const Epoch& epoch) {
    CHECK(run.history().back().epoch == epoch.epoch);
    text += " epoch " + std::to_string(run.epoch());
  }
  void on_end(Run& /*run*/, Ending ending) { text += " " + to_string(ending); }

  std::string text;
};

TEST_CASE("hooks come in order, on a copy of the callback unless it is given by reference") {
  Trainer trainer = compile(Scale(), scale_options());
  Diary copied;
  Diary diary;
  trainer.fit(ones_to_zeros(2), quietly(2, {copied, std::ref(diary)}));
  CHECK(diary.text == "begin 2 <0 1> <1 2> epoch 1 <0 3> <1 4> epoch 2 finished");
  CHECK(copied.text.empty());
}

struct GenericHooks {
  void after_step(auto& /*run*/) { ++steps; }
  void on_epoch_end(Run& /*run*/, const auto& epoch) { last_epoch = epoch.epoch; }
  void load(auto& /*state*/) {}
  void on_end(Run& /*run*/, auto& /*ending*/) {}

  int64_t steps = 0;
  int64_t last_epoch = 0;
};
static_assert(weft::detail::HasLoad<GenericHooks> && weft::detail::HasOnEnd<GenericHooks>);

TEST_CASE("a hook may be a template") {
  GenericHooks hooks;
  compile(Scale(), scale_options()).fit(ones_to_zeros(2), quietly(2, {std::ref(hooks)}));
  CHECK(hooks.steps == 4);
  CHECK(hooks.last_epoch == 2);
}

struct FromKeras : Diary {
  void on_train_end(Run& /*run*/) {}
};
static_assert(weft::detail::HasForeignHook<FromKeras> && !weft::detail::HasForeignHook<Diary>);

TEST_CASE("a checkpoint refuses settings whose names are Weft's") {
  for (const std::string name : {"batch", "weft_later"}) {
    const TempDir folder;
    const Checkpoint checkpoint{.folder = folder.path(), .settings = {{name, "1"}}};
    check_error(
        [&] { compile(Scale(), scale_options()).fit(ones_to_zeros(2), quietly(1, {checkpoint})); },
        {name, "another name"});
  }
}

TEST_CASE("a callback sets the rate of the next step, and sees the running metrics") {
  Trainer trainer = compile(Scale(), scale_options(0.5));
  std::vector<double> losses;
  const AfterStep halve{[&](Run& run) {
    losses.push_back(run.metrics().loss());
    run.set_learning_rate(run.learning_rate() / 2);
  }};
  const History history = trainer.fit(ones_to_zeros(2), quietly(1, {halve}));
  CHECK(losses == std::vector{1.0, 0.75});
  CHECK(trainer.state("factor").item() == 0.25);
  CHECK(history[0].learning_rate == 0.25);
}

TEST_CASE("a skipped step advances the position, but not the optimizer's count") {
  TrainOptions options = scale_options();
  options.loss_scaling.enabled = true;
  Dataset data = ones_to_zeros(4);
  data.x.set(1, INFINITY);
  std::vector<int64_t> steps;
  FitOptions fit = quietly(1, {AfterStep{[&](Run& run) {
                             steps.push_back(run.step());
                             CHECK(run.steps_done() == std::ssize(steps));
                           }}});
  fit.shuffle = false;
  compile(Scale(), options).fit(data, fit);
  CHECK(steps == std::vector<int64_t>{1, 1, 2, 3});
}

TEST_CASE("a callback may evaluate and predict in mid-epoch, but not train") {
  const auto history_with = [](std::vector<Callback> callbacks) {
    return numbers_of(compile(small_cnn(), small_cnn_options())
                          .fit(images(70, 1), quietly(2, std::move(callbacks))));
  };
  const AfterStep nosy{[](Run& run) {
    CHECK(run.trainer().evaluate(images(5, 2)).samples == 5);
    run.trainer().predict(images(5, 2).x);
    check_error([&] { run.trainer().train_step(images(5, 2)); }, {"in the middle of `fit`"});
  }};
  CHECK(history_with({nosy}) == history_with({}));
}

TEST_CASE("a stop in mid-epoch ends that epoch with validation, and lasts through a resume") {
  const TempDir folder;
  const AfterStep stop{[](Run& run) {
    if (run.steps_done() == 6) run.stop("enough");
  }};
  FitOptions options = quietly(5, {stop, Checkpoint{.folder = folder.path(), .resume = true}});
  options.validation = ones_to_zeros(1);
  for (int start = 0; start < 2; ++start) {
    const History history = compile(Scale(), scale_options(0.125)).fit(ones_to_zeros(4), options);
    CHECK(history.ending == Ending::stopped);
    CHECK(history.reason == "enough");
    REQUIRE(history.size() == 2);
    CHECK(history[1].train.samples == 2);
    CHECK(history[1]["val_loss"] == 0.25);
    CHECK(factor_in(folder / "model.weft") == 0.25);
  }
}

TEST_CASE("a callback's exception costs neither the weights nor an exact resume") {
  const TempDir folder;
  const Checkpoint checkpoint{
      .folder = folder.path(), .resume = true, .warn = [](const std::string& /*text*/) {}};
  const AfterStep faulty{[](Run& run) {
    if (run.steps_done() == 3) throw std::logic_error("my mistake");
  }};
  Diary diary;
  Trainer trainer = compile(Scale(), scale_options(0.125));
  CHECK_THROWS_WITH_AS(
      trainer.fit(ones_to_zeros(2), quietly(2, {faulty, std::ref(diary), checkpoint})),
      "my mistake", std::logic_error);
  CHECK(diary.text.ends_with("<0 failed"));
  CHECK(trainer.state("factor").item() == 0.625);
  CHECK(factor_in(folder / "rescued.weft") == 0.625);
  check_contains(to_string(run_status(folder.path())), {"failed: my mistake"});

  diary = {};
  trainer.fit(ones_to_zeros(2), quietly(2, {std::ref(diary), checkpoint}));
  CHECK(diary.text == "begin 2 <0 3> <1 4> epoch 2 finished");
  CHECK(factor_in(folder / "model.weft") == 0.5);
}

TEST_CASE("an exception at the very end still leaves the final model") {
  struct Faulty {
    void on_end(Run& /*run*/, Ending /*ending*/) const { throw Error("too late"); }
  };
  const TempDir folder;
  Trainer trainer = compile(Scale(), scale_options(0.25));
  check_error(
      [&] { trainer.fit(ones_to_zeros(2), quietly(1, {Faulty{}, Checkpoint{folder.path()}})); },
      {"too late"});
  CHECK(factor_in(folder / "model.weft") == 0.5);
}

TEST_CASE("a monitor that cannot work is refused before training") {
  const TempDir folder;
  TrainOptions options = scale_options(0.25);
  options.metrics = {{"odd", [](const Tensor& p, const Tensor& /*y*/) { return p; }}};
  Trainer trainer = compile(Scale(), options);
  const auto refuses = [&](Checkpoint checkpoint, std::initializer_list<std::string_view> parts) {
    checkpoint.folder = folder / "run";
    check_error([&] { trainer.fit(ones_to_zeros(2), quietly(1, {checkpoint})); }, parts);
  };
  refuses({.monitor = "los"}, {"'los'", "loss, odd"});
  refuses({.monitor = "val_loss"}, {"validation data"});
  refuses({.monitor = "odd"}, {"min or max"});
  refuses({.min_delta = -1}, {"min_delta", "-1"});
  refuses({.every = -1}, {"every -1"});
  refuses({.keep_last = 0}, {"last 0"});
  CHECK(trainer.state("factor").item() == 1);
  CHECK(files_in(folder.path()).empty());
}

TEST_CASE("a validation split holds samples out, unless there is validation data too") {
  Trainer trainer = compile(Scale(), scale_options());
  FitOptions options{.validation_split = 0.25, .progress = Progress::quiet};
  const Epoch epoch = trainer.fit(ones_to_zeros(8), options)[0];
  CHECK(epoch.train.samples == 6);
  CHECK(epoch.validation->samples == 2);
  options.validation = ones_to_zeros(1);
  check_error([&] { trainer.fit(ones_to_zeros(8), options); }, {"only one"});
}

}  // namespace
}  // namespace weft::testing::runs
