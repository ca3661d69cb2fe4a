// Losses, metrics, weights, masks and penalties, on numbers that can be worked out by hand.
#include <set>

#include "models.h"

namespace weft::testing::objectives {

TEST_CASE("binary cross-entropy is exact for large logits, and has a gradient at 0") {
  const Array logits = Array::vector({-200, 0, 200});
  const Array expected = Array::vector({200, std::log(2), 0});
  check_close(BinaryCrossEntropy{}(logits, ones({3})).eval(), expected);
  check_close(BinaryCrossEntropy{}(sigmoid(logits), ones({3})).eval(), expected);
  const auto total = [](const Tensor& x) { return sum(BinaryCrossEntropy{}(x, ones({3}))); };
  check_close(grad(total)(logits).eval(), Array::vector({-1, -0.5, 0}));
}

TEST_CASE("probabilities that no final activation gives must be declared") {
  const Tensor p = sigmoid(zeros({1})) / 2;
  check_error([&] { BinaryCrossEntropy{}(p, ones({1})); }, {"sigmoid", "from_logits = false"});
  CHECK(BinaryCrossEntropy{.from_logits = false}(p, ones({1})).item() == near(std::log(4)));
  CHECK(BinaryAccuracy{.from_logits = false}(p, zeros({1})).item() == 1);
  const nn::Lambda halved([](const Tensor& x) { return softmax(x) / 2; });
  check_error([&] { compile(halved, {.input = {2}, .loss = CrossEntropy{}}); }, {"softmax"});
}

TEST_CASE(
    "the other loss's final activation gives probabilities too, and one in a loop is noticed") {
  const Tensor x = Array::matrix({{3, -3}, {-2, 2}});
  const Tensor one_hot = Array::matrix({{1, 0}, {0, 1}});
  CHECK(mean(BinaryCrossEntropy{}(softmax(x), one_hot)).item() == near(0.010313, 1e-3));
  CHECK(mean(CrossEntropy{}(sigmoid(x), one_hot)).item() == near(0.087758, 1e-4));
  CHECK(mean(BinaryCrossEntropy{}(hard_sigmoid(x), one_hot)).item() == near(0.091161, 1e-4));
  const Tensor state = nn::SimpleRNN(2, {.activation = sigmoid})(expand_dims(x, 1));
  check_error([&] { BinaryCrossEntropy{}(state, one_hot); }, {"sigmoid", "from_logits = false"});
}

TEST_CASE("NaN in the inputs and targets of masked steps reaches no weight") {
  const Array x({1, 3, 1}, std::vector<float>{1, NAN, 2});
  const Tensor steps = nn::input({3, 1});
  const nn::LSTM lstm(1, {.return_sequences = true});
  for (const Tensor& y : {nn::Dense(1)(nn::Masking(NAN)(steps)),
                          lstm(nn::with_mask(steps, squeeze(isfinite(steps), 2)))}) {
    const nn::Model model(steps, y);
    Trainer trainer = compile(model, {.loss = MeanSquaredError{}, .devices = test_devices(1)});
    CHECK(trainer.train_step({x, x}).loss() > 0);
    for (const auto& [name, weight] : model.variables()) CHECK(std::isfinite(weight.get().at(0)));
  }
}

TEST_CASE("a model's random numbers are new in each batch and each call of predict") {
  const nn::Lambda noisy([](const Tensor& x) { return x + random_uniform(x.shape()); });
  Trainer trainer = compile(
      noisy, {.input = {1}, .batch = 2, .devices = test_devices(2), .inference_only = true});
  std::set<double> seen;
  for (int call = 0; call < 2; ++call) {
    const Array predictions = trainer.predict(Array(TensorType{DType::f32, {6, 1}}));
    for (int64_t i = 0; i < 6; ++i) seen.insert(predictions.at(i));
  }
  CHECK(seen.size() == 12);
}

TEST_CASE("a model's loss that no output would use is refused") {
  TrainOptions options = two_heads_options();
  options.loss = MeanAbsoluteError{};
  check_error([&] { plan(two_heads(), options); }, {"`.loss` would not be used", ".outputs"});
}

TEST_CASE("top-k accuracy counts ties for the label, and NaN against it") {
  const Array scores = Array::matrix({{3, 2, 1}, {3, 2, 1}, {3, 2, 2}, {NAN, 0, 0}});
  CHECK(TopKAccuracy{2}(scores, Array::vector({1, 2, 2, 0})).eval() == Array::vector({1, 0, 1, 0}));
}

TEST_CASE("a newcomer's mistakes with a classifier are told apart") {
  const Dataset images{Array(TensorType{DType::u8, {4, 8, 8, 3}}),
                       Array(TensorType{DType::i32, {4}})};
  const nn::Sequential net{nn::GlobalAvgPool2D(), nn::Dense(2)};
  const auto fit = [&](const nn::Module& model, const Shape& input, const Loss& loss) {
    return [&model, &images, input, loss] {
      compile(model, {.input = input, .loss = loss, .devices = "cpu"}).fit(images);
    };
  };
  const auto squares = [](const Tensor& p, const Tensor& y) { return square(p - y); };
  const auto swapped = [](const Tensor& y, const Tensor& p) { return CrossEntropy{}(p, y); };
  const auto stopped = [](const Tensor& p, const Tensor& y) {
    return square(stop_gradient(p) - y);
  };
  const auto counted = [](const Tensor& p, const Tensor& y) { return 1 - accuracy(p, y); };
  const nn::Sequential other{nn::Flatten(), nn::Dense(2)};
  const nn::Dense unflattened(2);
  check_error(fit(other, {3, 8, 8}, CrossEntropy{}), {"channels last", "[8,8,3]"});
  check_error(fit(unflattened, {8, 8, 3}, CrossEntropy{}), {"Flatten"});
  check_error(fit(net, {8, 8, 3}, squares), {"Targets::classes"});
  check_error(fit(net, {8, 8, 3}, {swapped, Targets::classes}), {"predictions first"});
  check_error(fit(net, {8, 8, 3}, stopped), {"no gradient"});
  check_error(fit(net, {8, 8, 3}, {counted, Targets::classes}), {"no gradient"});
}

TEST_CASE("a loss or a metric with a bad option is refused") {
  const auto with = [](const Loss& loss, const std::vector<Metric>& metrics = {}) {
    return [=] { compile(Shift(), {.input = {3}, .loss = loss, .metrics = metrics}); };
  };
  check_error(with(CrossEntropy{.label_smoothing = 2}), {"label_smoothing is 2"});
  check_error(with(Huber{0}), {"delta is 0"});
  check_error(with(CrossEntropy{}, {TopKAccuracy{0}}), {"top 0"});
  check_error(with(CrossEntropy{}, {MeanSquaredError{}}), {"mse", "never broadcast"});
  check_error(with(Huber{}, {Huber{}, Huber{2}}), {"'huber' is taken"});
  check_error(with(Huber{}, {{"loss", Huber{}}}), {"'loss' is taken"});
  check_error(with(Huber{}, {{"val_samples", Huber{}}}), {"'val_samples' is taken"});
  check_error(with(Huber{}, {{"val_fit", Huber{}}, {"fit", Huber{}}}), {"'fit' is taken"});
  check_error(with(Huber{}, {{"weft_fit", Huber{}}}), {"'weft_fit' is taken"});
  check_error([] { Loss::named("hinge"); }, {"'hinge'", "huber"});
  check_error([] { Loss::named("mse", 0.1); }, {"no labels to smooth"});
}

TEST_CASE("a custom loss is traced once") {
  int traces = 0;
  const auto counted = [&](const Tensor& output, const Tensor& /*y*/) { return ++traces, output; };
  plan(Shift(), {.input = {1}, .loss = counted});
  CHECK(traces == 1);
}

TEST_CASE("a layer's L2 penalty of 0.5 makes sample losses 1..12 report 7 on 1 to 4 devices") {
  struct Penalised : nn::Module {
    Tensor forward(const Tensor& x) const override {
      weight("idle", {2}, init::constant(0.5), {.regularizer = nn::l2(1)});
      return x;
    }
  };
  const Dataset data{counting({12, 1}, 1), counting({12, 1})};
  for (const int devices : {1, 2, 3, 4}) {
    Trainer trainer = compile(Penalised(), {.input = {1},
                                            .batch = 6,
                                            .accumulate = devices % 2 + 1,
                                            .loss = output_as_loss,
                                            .optimizer = SGD{0.1},
                                            .devices = test_devices(devices)});
    CHECK(trainer.evaluate(data).loss() == near(7.0));
    CHECK(trainer.train_step(data.rows(0, 5)).loss() == near(3.5));
    check_close(trainer.state("idle"), Array::vector({0.4, 0.4}));
  }
}

TEST_CASE("one token of loss 4 and three of loss 0 give 1, across devices and across batches") {
  const Array losses({2, 3, 1}, std::vector<float>{4, -9, -9, 0, 0, 0});
  for (const auto& [devices, accumulate] : {std::pair{2, 1}, {1, 2}}) {
    const Tensor x = nn::input({3, 1});
    const Shift shift;
    Trainer trainer =
        compile(nn::Model(x, masked_by_sign(shift, x)), {.batch = 2 / accumulate,
                                                         .accumulate = accumulate,
                                                         .loss = output_as_loss,
                                                         .metrics = {{"again", output_as_loss}},
                                                         .optimizer = SGD{1},
                                                         .devices = test_devices(devices)});
    CHECK(trainer.evaluate({losses, losses}).loss() == 1.0);
    const Metrics step = trainer.train_step({losses, losses});
    CHECK(step.loss() == 1.0);
    CHECK(step["again"] == 1.0);
    CHECK(shift.variable("shift").get().item() == -1);

    const Array all_masked = counting({2, 3, 1}, -10);
    CHECK(trainer.train_step({all_masked, all_masked}).loss() == 0);
    CHECK(shift.variable("shift").get().item() == -1);
  }
}

TEST_CASE("a loss that reduces masked steps itself must heed the mask itself") {
  const Tensor x = nn::input({3, 1});
  const nn::Model model(x, masked_by_sign(Shift(), x));
  const auto careless = [](const Tensor& p, const Tensor& /*y*/) { return sum(p, {1, 2}); };
  check_error([&] { compile(model, {.loss = careless}); }, {"bool[N,3]", "mask_of"});
  const auto careful = [](const Tensor& p, const Tensor& /*y*/) {
    return sum(sum(p, 2) * nn::mask_of(p), 1);
  };
  const Array steps({1, 3, 1}, std::vector<float>{4, -9, 1});
  CHECK(compile(model, {.loss = careful}).evaluate({steps, steps}).loss() == 5);
}

TEST_CASE("sample weights apply to validation too, and class weights multiply them in training") {
  Trainer trainer = compile(
      Shift(),
      {.input = {2}, .loss = CrossEntropy{}, .optimizer = SGD{0}, .devices = test_devices(2)});
  const Dataset data{zeros({2, 2}).eval(), Array::vector({0, 1}), Array::vector({1, 3})};
  const Epoch epoch = trainer.fit(
      data, {.validation = data, .class_weights = {{1, 5}}, .progress = Progress::quiet})[0];
  CHECK(epoch.train.loss() == near(std::log(2) * (1 + 15) / 2));
  CHECK(epoch.validation->loss() == near(std::log(2) * (1 + 3) / 2));
  CHECK(epoch.train.accuracy() == 0.5);
  CHECK(data.sample_weight == Array::vector({1, 3}));
  check_error([&] { trainer.fit(data, {.class_weights = {{2, 1}}}); }, {"class 2", "0 to 1"});
  check_error([&] { trainer.fit(data, {.class_weights = {{0, -1}}}); }, {"weight -1"});
}

TEST_CASE("weights that a loss cannot take are refused") {
  const auto whole = [](const Tensor& p, const Tensor& y) { return mean(p - y); };
  Trainer trainer = compile(Shift(), {.input = {1}, .loss = whole});
  const Array ones = Array::vector({1, 1});
  check_error([&] { trainer.evaluate({ones, ones, ones}); }, {"one number", "each sample"});
  check_error([&] { trainer.fit({ones, ones}, {.class_weights = {{0, 2}}}); }, {"sample weights"});
}

}  // namespace weft::testing::objectives
