#include "runs.h"
#include "weft/runtime/fit/record.h"

namespace weft::testing::runs {
namespace {

using Weights = std::map<std::string, Array>;

Weights final_state(const std::string& folder) {
  return runtime::load_model_file(folder + "/model.weft").weights;
}

TrainOptions cnn_options(int devices = 1) {
  TrainOptions options = small_cnn_options(devices);
  options.batch = 4;
  return options;
}

/// 10 steps an epoch, the last one short.
History fit_cnn(const TrainOptions& options, const std::string& folder, int64_t workers,
                int64_t last_step = -1, int64_t epochs = 2) {
  FitOptions fit =
      quietly(epochs, {Checkpoint{.folder = folder, .resume = true}, interrupt_after(last_step)});
  fit.validation_split = 0.2;
  fit.augmentation = {.width_shift = 0.2, .horizontal_flip = true};
  fit.workers = workers;
  return compile(small_cnn(), options).fit(images(48, 1), fit);
}

TEST_CASE("stopped after step 7 of 10 and resumed, a run is identical with any number of workers") {
  const TempDir folder;
  TrainOptions options = cnn_options();
  options.optimizer = Adam{};
  options.preprocessing.featurewise_std_normalization = true;
  const History unbroken = fit_cnn(options, folder / "unbroken", 0);
  REQUIRE(unbroken[0].step == 10);
  for (const int64_t workers : {0, 3}) {
    const std::string run = folder / std::to_string(workers);
    CHECK(fit_cnn(options, run, 1, 7).ending == Ending::interrupted);
    CHECK_FALSE(std::filesystem::exists(run + "/model.weft"));
    CHECK(numbers_of(fit_cnn(options, run, workers)) == numbers_of(unbroken));
    CHECK(read_file(run + "/model.weft") == read_file(folder / "unbroken/model.weft"));
  }
}

TEST_CASE("a run goes on from its own files, without the code that it started from") {
  const TempDir folder;
  const auto fit = [&](const nn::Module& model, TrainOptions options, const std::string& run,
                       int64_t epochs) {
    options.devices = cnn_options().devices;
    compile(model, options)
        .fit(images(20, 1), quietly(epochs, {Checkpoint{.folder = folder / run, .resume = true},
                                             StepDecay{.factor = 0.5, .after_epochs = {1}}}));
  };
  TrainOptions options = cnn_options();
  options.optimizer = Adam{};
  options.preprocessing.featurewise_std_normalization = true;
  fit(small_cnn(), options, "unbroken", 4);
  fit(small_cnn(), options, "loaded", 1);
  for (const std::string file : {"model.weft", "best.weft", "model.weft"}) {
    auto [model, stored] = load_model(folder / ("loaded/" + file));
    stored.seed = options.seed;
    fit(model, stored, "loaded", run_status(folder / "loaded").epochs + 1);
  }
  CHECK(final_state(folder / "loaded") == final_state(folder / "unbroken"));
}

TEST_CASE("resumed on another number of devices, a run continues the same") {
  const TempDir folder;
  const History unbroken = fit_cnn(cnn_options(1), folder / "unbroken", 0);
  fit_cnn(cnn_options(4), folder / "moved", 0, 7);
  fit_cnn(cnn_options(1), folder / "moved", 0, 13);
  const History moved = fit_cnn(cnn_options(3), folder / "moved", 0);
  const std::vector<double> expected = numbers_of(unbroken);
  const std::vector<double> actual = numbers_of(moved);
  REQUIRE(actual.size() == expected.size());
  for (size_t i = 0; i < actual.size(); ++i)
    CHECK(std::abs(actual[i] - expected[i]) <= 1e-4 * expected[i]);
  const Weights weights = final_state(folder / "moved");
  for (const auto& [name, value] : final_state(folder / "unbroken"))
    check_close(weights.at(name), value, 1e-4);
}

TEST_CASE("saved on 4 devices, a checkpoint loads on 1 with identical names, shapes and bytes") {
  const TempDir folder;
  fit_cnn(cnn_options(4), folder.path(), 0);
  const Weights saved = final_state(folder.path());
  std::filesystem::remove(folder / "model.weft");
  CHECK(fit_cnn(cnn_options(1), folder.path(), 0).size() == 2);
  CHECK(final_state(folder.path()) == saved);
}

TEST_CASE("skipped steps, accumulated batches and long sums resume exactly") {
  const TempDir folder;
  TrainOptions options = scale_options(0.001);
  options.accumulate = 2;
  options.loss_scaling = {.enabled = true, .growth_steps = 7};
  Dataset data{noise({201, 1}, 1), noise({201, 1}, 2)};
  for (const int64_t sample : {3, 50, 120, 190}) data.x.set(sample, INFINITY);
  const auto fit = [&](const char* name, int64_t last_step) {
    return compile(Scale(), options)
        .fit(data, quietly(2, {Checkpoint{.folder = folder / name, .resume = true},
                               interrupt_after(last_step)}));
  };
  for (const int64_t step : {45, 101, 190}) fit("broken", step);
  const History history = fit("broken", -1);
  CHECK(history[1].train.skipped_steps > 0);
  CHECK(numbers_of(history) == numbers_of(fit("unbroken", -1)));
  CHECK(final_state(folder / "broken") == final_state(folder / "unbroken"));
}

TEST_CASE("a resume keeps the fine-tuning phase") {
  const TempDir folder;
  const Checkpoint checkpoint{.folder = folder.path(), .resume = true};
  TrainOptions options = cnn_options();
  options.phases = {{.name = "head", .freeze = {"conv2d"}}, {.name = "all"}};
  const auto thaw = [](Run& run, const Epoch& /*epoch*/) { run.trainer().set_phase("all"); };
  compile(small_cnn(), options).fit(images(4, 1), quietly(1, {checkpoint, thaw}));
  Trainer trainer = compile(small_cnn(), options);
  CHECK(trainer.phase() == "head");
  const Array frozen = trainer.state("conv2d/kernel");
  trainer.fit(images(4, 1), quietly(2, {checkpoint}));
  CHECK(trainer.phase() == "all");
  CHECK(trainer.state("conv2d/kernel") != frozen);

  options.phases[0].freeze = {"dense"};
  check_error([&] { compile(small_cnn(), options).fit(images(4, 1), quietly(3, {checkpoint})); },
              {"frozen in the phase 'head': was conv2d/bias, conv2d/kernel, is now dense/bias"});
}

TEST_CASE("a callback's state comes back bit for bit") {
  struct Keeper {
    void on_begin(Run& run) { was_resumed = run.is_resumed(); }
    void save(CallbackState& saved) const { saved = state; }
    void load(const CallbackState& saved) { state = saved; }
    CallbackState state;
    bool was_resumed = false;
  };
  const TempDir folder;
  const Checkpoint checkpoint{.folder = folder.path(), .resume = true};
  const Keeper first{
      {.numbers = {{"third", 1.0 / 3}, {"worst", -INFINITY}},
       .texts = {{"", std::string("\xff\0\"", 3)}},
       .arrays = {{"a/b", noise({2, 3}, 1).astype(DType::bf16)}, {"none", Array()}}}};
  Trainer trainer = compile(Scale(), scale_options());
  trainer.fit(ones_to_zeros(1),
              quietly(1, {checkpoint, first, Keeper{{.numbers = {{"n", 2}}}}, Keeper{}}));

  std::array<Keeper, 3> loaded{Keeper{}, Keeper{}, first};
  trainer.fit(ones_to_zeros(1), quietly(1, {interrupt_after(-1), std::ref(loaded[0]),
                                            std::ref(loaded[1]), std::ref(loaded[2]), checkpoint}));
  CHECK(loaded[0].was_resumed);
  CHECK(loaded[0].state.numbers == first.state.numbers);
  CHECK(loaded[0].state.texts == first.state.texts);
  CHECK(loaded[0].state.arrays == first.state.arrays);
  CHECK(loaded[1].state.numbers.at("n") == 2);
  CHECK(loaded[2].state.numbers.empty());
}

TEST_CASE("the epochs of a resume are the total") {
  const TempDir folder;
  const auto factor_after = [&](int64_t epochs) {
    Trainer trainer = compile(Scale(), scale_options(0.125));
    const Checkpoint checkpoint{.folder = folder.path(), .resume = true};
    CHECK(std::ssize(trainer.fit(ones_to_zeros(1), quietly(epochs, {checkpoint}))) == epochs);
    return trainer.state("factor").item();
  };
  CHECK(factor_after(2) == 0.75);
  CHECK(factor_after(2) == 0.75);
  CHECK(factor_after(3) == 0.625);
  check_error([&] { factor_after(1); }, {"epoch 3", "total"});
}

TEST_CASE("a resume names every setting that conflicts, and changes nothing") {
  struct Tuned {
    void on_begin(Run& /*run*/) const {}
    std::string settings() const { return "patience " + std::to_string(patience); }
    int patience;
  };
  const TempDir folder;
  Checkpoint checkpoint{.folder = folder.path(), .resume = true, .settings = {{"fold", "1"}}};
  compile(small_cnn(), cnn_options()).fit(images(8, 1), quietly(1, {checkpoint, Tuned{3}}));
  const std::string record = read_file(folder / "run.json");

  TrainOptions options = cnn_options();
  options.batch = 2;
  options.accumulate = 2;
  options.optimizer = Adam{0.5};
  options.precision = Precision::bf16;
  options.seed = 7;
  checkpoint.settings["fold"] = "2";
  FitOptions fit = quietly(2, {checkpoint, Tuned{4}});
  fit.shuffle = false;
  fit.augmentation.vertical_flip = true;
  nn::Sequential net = small_cnn();
  net.add(nn::Dense(3));
  Trainer trainer = compile(net, options);
  const Weights weights = trainer.weights();
  check_error(
      [&] { trainer.fit(images(8, 2), fit); },
      {"model: was `", "optimizer: was `", "dense_1/bias: was none, is now f32[3]",
       "learning rate: was 0.01, is now 0.5", "batch: was 4, is now 2", "accumulate: was 1",
       "precision: was f32, is now bf16", "seed: was 0, is now 7", "data: has other samples",
       "shuffle: was yes, is now no", "augmentation: was none, is now vertical_flip",
       "fold: was 1, is now 2", "callbacks: was patience 3, is now patience 4"});
  CHECK(trainer.weights() == weights);
  CHECK(read_file(folder / "run.json") == record);
}

TEST_CASE("the order of tracing is no conflict, but that of operands is") {
  const TempDir folder;
  const auto fit = [&](Tensor (*last)(const Tensor&), int64_t epochs) {
    return compile(nn::Sequential{Scale(), nn::Lambda(last)}, scale_options(0.25))
        .fit(ones_to_zeros(1),
             quietly(epochs, {Checkpoint{.folder = folder.path(), .resume = true}}));
  };
  const auto left_first = [](const Tensor& x) {
    const Tensor left = exp(x);
    return left - tanh(x);
  };
  const auto right_first = [](const Tensor& x) {
    const Tensor right = tanh(x);
    return exp(x) - right;
  };
  const auto swapped = [](const Tensor& x) { return tanh(x) - exp(x); };
  fit(left_first, 1);
  CHECK(fit(right_first, 2).size() == 2);
  check_error([&] { fit(swapped, 3); }, {"model: was `", "= sub"});
}

TEST_CASE("other graphs are a conflict, but only a warning if another release saved the run") {
  const TempDir folder;
  std::string warnings;
  const Checkpoint checkpoint{.folder = folder.path(),
                              .resume = true,
                              .warn = [&](const std::string& text) { warnings += text; }};
  const auto fit = [&](const nn::Module& last, int64_t epochs) {
    return compile(last, scale_options(0.25)).fit(ones_to_zeros(1), quietly(epochs, {checkpoint}));
  };
  const nn::Sequential plain{Scale(), nn::Lambda([](const Tensor& x) { return abs(x); })};
  const nn::Sequential other{Scale(), nn::Lambda([](const Tensor& x) { return relu(x); })};
  fit(plain, 1);
  check_error([&] { fit(other, 2); }, {"model: was `", "= abs", "= relu", "lambda"});

  const std::string path = folder / checkpoint_at(1);
  runtime::ModelFile file = runtime::load_model_file(path);
  runtime::RunRecord record = runtime::decode_record(file.definition.at("run.cbor"), path);
  record.release = "0.0.1";
  file.definition["run.cbor"] = runtime::encode_record(record);
  runtime::save_model_file(path, file);
  check_error([&] { fit(Scale(), 2); }, {"factor: was none, is now f32[]"});
  CHECK(fit(other, 2).back()["loss"] == 0.75);
  check_contains(warnings, {"saved by Weft 0.0.1", "= relu"});
}

TEST_CASE("neither a model's place in the source nor a scheduled rate is a conflict") {
  const TempDir folder;
  const Checkpoint checkpoint{.folder = folder.path(), .resume = true};
  const auto halve = [](Run& run, const Epoch& /*epoch*/) {
    run.set_learning_rate(run.learning_rate() / 2);
  };
  const nn::Lambda here([](const Tensor& x) { return tanh(x); });
  const nn::Lambda there([](const Tensor& x) { return tanh(x); });
  compile(nn::Sequential{Scale(), here}, scale_options(1))
      .fit(ones_to_zeros(1), quietly(1, {checkpoint, halve}));
  Trainer trainer = compile(nn::Sequential{Scale(), there}, scale_options(1));
  trainer.fit(ones_to_zeros(1), quietly(2, {checkpoint, halve}));
  CHECK(trainer.fit(ones_to_zeros(1), quietly(3, {checkpoint, halve}))[2].learning_rate == 0.25);
}

}  // namespace
}  // namespace weft::testing::runs
