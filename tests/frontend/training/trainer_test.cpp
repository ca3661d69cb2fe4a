#include "helpers.h"
#include "temp_dir.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/files/model_file.h"

namespace weft::testing {
namespace {

struct Scale : nn::Module {
  Tensor forward(const Tensor& x) const override {
    return x * weight("factor", {}, init::constant(3));
  }
};

}  // namespace

TEST_CASE("fit learns, and returns and reports its history") {
  TrainOptions options = small_cnn_options();
  options.optimizer = Adam{0.01};
  Trainer trainer = compile(small_cnn(), options);
  int reports = 0;
  const History history =
      trainer.fit(images(100, 1), {.epochs = 10,
                                   .validation = images(30, 2),
                                   .drop_last = true,
                                   .callbacks = {[&](const Epoch& /*epoch*/) { ++reports; }},
                                   .progress = Progress::quiet});
  CHECK(reports == 10);
  CHECK(history.back().epoch == 10);
  CHECK(history.back().step == 30);
  CHECK(history.back().train.samples == 96);
  CHECK(history.back().validation->accuracy() > 0.9);
  CHECK(trainer.evaluate(images(30, 2)).loss() == history.back().validation->loss());
}

TEST_CASE("a run repeats bit for bit, and changes with the seed and with shuffling") {
  const auto kernel_after = [](uint32_t seed, bool shuffle) {
    TrainOptions options = small_cnn_options(2);
    options.seed = seed;
    Trainer trainer = compile(small_cnn(), options);
    trainer.fit(images(70, 1), {.shuffle = shuffle, .progress = Progress::quiet});
    return trainer.state("dense/kernel");
  };
  const Array kernel = kernel_after(0, true);
  CHECK(kernel_after(0, true) == kernel);
  CHECK(kernel_after(1, true) != kernel);
  CHECK(kernel_after(0, false) != kernel);
}

TEST_CASE("predict gives a row per sample in order, and the learning rate can change") {
  Trainer trainer = compile(Scale(), {.input = {1},
                                      .batch = 4,
                                      .loss = MeanSquaredError{},
                                      .optimizer = SGD{0},
                                      .devices = test_devices(3)});
  check_close(trainer.predict(counting({10, 1})), (Tensor(counting({10, 1})) * 3).eval());
  const Dataset one{Array::matrix({{1}}), Array::vector({1})};
  trainer.train_step(one);
  CHECK(trainer.state("factor").item() == 3);
  trainer.set_learning_rate(0.25);
  trainer.train_step(one);
  CHECK(trainer.state("factor").item() == 2);
  check_error([&] { trainer.set_learning_rate(-1); }, {"-1"});
}

TEST_CASE("a bad label is refused before any update") {
  Trainer trainer = compile(nn::Dense(3), {.input = {1}, .batch = 1, .loss = CrossEntropy{}});
  const Array before = trainer.state("kernel");
  check_error([&] { trainer.fit({counting({3, 1}), Array::vector({0, 3, 1})}); },
              {"sample 1", "value 3"});
  check_error([&] { trainer.fit({counting({3, 1}), Array::vector({0, 1.5, 1})}); },
              {"sample 1", "1.5"});
  check_error([&] { trainer.fit({counting({3, 2}), counting({3})}); }, {"[N,1]", "[3,2]"});
  CHECK(trainer.state("kernel") == before);
}

TEST_CASE("compile says what is missing") {
  const nn::Dense net(3);
  check_error([&] { compile(net, {.loss = CrossEntropy{}}); }, {".input"});
  check_error([&] { compile(net, {.input = {1}}); }, {".loss"});
  check_error([&] { compile(net, {.input = {1}, .batch = 0, .loss = CrossEntropy{}}); },
              {"batch of 0"});
  const nn::Lambda total([](const Tensor& x) { return sum(x, 0); });
  check_error([&] { compile(total, {.input = {2}, .loss = MeanSquaredError{}}); },
              {"f32[2]", "row for each sample"});
  Trainer frozen = compile(net, {.input = {1}, .inference_only = true});
  CHECK(frozen.predict(counting({2, 1})).shape() == Shape{2, 3});
  check_error([&] { frozen.evaluate({counting({2, 1}), counting({2})}); }, {"without a loss"});
}

TEST_CASE("a diverged run fails, and says so") {
  Trainer trainer = compile(
      Scale(), {.input = {1}, .batch = 1, .loss = MeanSquaredError{}, .optimizer = SGD{1e6}});
  CHECK_THROWS_WITH_AS(trainer.fit({counting({20, 1}), counting({20, 1})}, kQuietly),
                       doctest::Contains("diverged"), RunError);
}

TEST_CASE("a last step that diverges shows in the validation") {
  Trainer trainer =
      compile(Scale(), {.input = {1}, .loss = MeanSquaredError{}, .optimizer = SGD{1e30}});
  const Dataset data{counting({2, 1}), counting({2, 1})};
  CHECK_THROWS_WITH_AS(trainer.fit(data, {.validation = data}),
                       doctest::Contains("validation loss"), RunError);
}

TEST_CASE("a model saved on 4 devices loads on 1 with identical names, shapes and bytes") {
  const TempDir folder;
  TrainOptions options = small_cnn_options(4);
  options.optimizer = Adam{0.003};
  Trainer trainer = compile(small_cnn(), options);
  trainer.fit(images(40, 1), kQuietly);
  trainer.save(folder / "a.weft");

  const auto [model, loaded] = load_model(folder / "a.weft");
  CHECK(loaded.batch == 32);
  CHECK(loaded.optimizer.learning_rate() == near(0.003));
  CHECK(model.summary() == small_cnn().summary({9, 7, 3}));
  compile(model, loaded).save(folder / "b.weft");
  CHECK(runtime::load_model_file(folder / "a.weft").weights ==
        runtime::load_model_file(folder / "b.weft").weights);
}

TEST_CASE("a loaded model trains on as the original does, custom layer and softmax included") {
  const TempDir folder;
  nn::Sequential net = small_cnn();
  net.add(Scale());
  net.add(nn::Softmax());
  TrainOptions options = small_cnn_options();
  options.optimizer = Adam{};
  Trainer original = compile(net, options);
  original.fit(images(40, 1), kQuietly);
  original.save(folder / "model.weft");

  auto [model, loaded] = load_model(folder / "model.weft");
  Trainer restored = compile(model, loaded);
  CHECK(restored.fit(images(40, 1), kQuietly)[0].train.loss() ==
        original.fit(images(40, 1), kQuietly)[0].train.loss());
  for (const auto& [name, variable] : net.variables())
    CHECK(model.variable(name).get() == variable.get());

  const nn::Sequential larger{model, nn::Dense(3)};
  loaded.input = options.input;
  check_error([&] { compile(larger, loaded); }, {"saved optimizer", "Adam{}"});
}

TEST_CASE("a model with device scopes loads on one device") {
  const TempDir folder;
  const Tensor x = nn::input({1});
  const nn::Model model(x, [&] {
    const DeviceScope scope("cpu:1");
    return Scale()(x);
  }());
  compile(model, {.devices = "cpu:0,1", .inference_only = true}).save(folder / "model.weft");
  CHECK(load_model(folder / "model.weft").model(ones({1, 1})).eval().item() == 3);
}

TEST_CASE("a trainer's recipe keeps its device scopes and its loss scaling") {
  const nn::Dense head(2);
  const nn::Sequential net{nn::Dense(4), nn::Lambda([&](const Tensor& x) {
                             const DeviceScope scope("cpu:1");
                             return head(x);
                           })};
  Trainer trainer = compile(net, {.input = {3},
                                  .loss = MeanSquaredError{},
                                  .devices = "cpu:0,1",
                                  .loss_scaling = {.enabled = true, .scale = 8}});
  const auto [model, options] = recipe_of(trainer);
  const Trainer again = compile(model, options);
  CHECK(again.state("optimizer/loss_scale").item() == 8);
  CHECK(again.weights() == trainer.weights());
  for (const size_t device : {0, 1})
    CHECK(again.plan().devices[device].total_bytes == trainer.plan().devices[device].total_bytes);
}

TEST_CASE("a model is not saved under another format's name") {
  const TempDir folder;
  const Trainer trainer = compile(Scale(), {.input = {1}, .loss = MeanSquaredError{}});
  for (const std::string name : {"m.keras", "m.ONNX", "m.weights.h5", "m.safetensors"}) {
    check_error([&] { trainer.save(folder / name); }, {name, "export_model"});
    CHECK_FALSE(std::filesystem::exists(folder / name));
  }
}

TEST_CASE("a model file that lacks a part is refused") {
  const TempDir folder;
  const std::string path = folder / "model.weft";
  compile(Scale(), {.input = {1}, .loss = MeanSquaredError{}}).save(path);
  const runtime::ModelFile whole = runtime::load_model_file(path);
  const auto refuses = [&](auto damage, std::string_view cause) {
    runtime::ModelFile file = whole;
    damage(file);
    runtime::save_model_file(path, file);
    check_error([&] { load_model(path); }, {path, cause});
  };
  refuses([](auto& file) { file.weights.erase("factor"); }, "'factor'");
  refuses([](auto& file) { file.definition.erase("forward.wir"); }, "no forward.wir");
  refuses([](auto& file) { file.definition["loss.wir"] = "graph"; }, "loss.wir:1:");
}

TEST_CASE("dump_ir writes each stage") {
  const TempDir folder;
  compile(Scale(), {.input = {1},
                    .loss = MeanSquaredError{},
                    .devices = "cpu",
                    .debug = {.dump_ir = folder / "new/ir"}});
  check_contains(runtime::read_file(folder / "new/ir/00-trace.wir"),
                 {"graph @train", "grad", "trainer_test.cpp"});
  check_contains(runtime::read_file(folder / "new/ir/15-fuse.wir"), {"fusion"});
  check_contains(runtime::read_file(folder / "new/ir/program.txt"), {"entry train", "launch k0"});
  check_contains(runtime::read_file(folder / "new/ir/k0.ll"), {"define void @k0_0"});
}

}  // namespace weft::testing
