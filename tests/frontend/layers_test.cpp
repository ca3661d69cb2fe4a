#include "helpers.h"
#include "temp_dir.h"
#include "weft/runtime/files/io.h"
#include "weft/support/text.h"

namespace weft::testing {
namespace {

struct ResidualBlock : nn::Module {
  Tensor forward(const Tensor& x) const override {
    return x + inner(x) * weight("gain", {}, init::constant(2));
  }

  nn::Dense inner{4};
};

std::string names_in(const nn::Module& module) {
  return join(module.variables(), " ", [](const auto& entry) { return entry.first; });
}

}  // namespace

TEST_CASE("summary lists layers by path, and counts shared weights once") {
  const nn::Dense shared(4, {.use_bias = false, .name = "shared"});
  const nn::Sequential net{shared,          ResidualBlock(), shared,
                           nn::BatchNorm(), nn::ReLU(),      nn::Dense(2)};
  CHECK(net.summary({4}) ==
        "Layer                 Type           Output    Parameters\n"
        "(input)                              f32[N,4]\n"
        "shared                Dense          f32[N,4]          16\n"
        "residual_block/dense  Dense          f32[N,4]          20\n"
        "residual_block        ResidualBlock  f32[N,4]           1\n"
        "shared                Dense          f32[N,4]           0\n"
        "batch_norm            BatchNorm      f32[N,4]          16\n"
        "re_lu                 ReLU           f32[N,4]           0\n"
        "dense                 Dense          f32[N,2]          10\n"
        "\n63 parameters (252 B), of which 55 are trainable\n");
  CHECK(names_in(*net.layers()[1].operator->()) == "dense/bias dense/kernel gain");
  check_error([&] { net.variable("kernel"); }, {"'kernel'", "dense/kernel"});
}

TEST_CASE("the zoo's models have Keras's parameter counts") {
  check_contains(zoo::get("fashion_cnn").model.summary(), {"rescale", "422,026 parameters"});
  check_contains(zoo::get("gray256_cnn").model.summary(), {"336,611 parameters"});
  check_contains(zoo::get("cifar_vgg").model.summary(), {"10,888,010 parameters"});
  const nn::Model other = zoo::get("fashion_cnn", {Shape{8, 8, 3}, DType::f32, 4}).model;
  CHECK(other.output_types()[0].shape == Shape{kBatch, 4});
  CHECK(other.summary().find("rescale") == std::string::npos);
  check_error([] { zoo::get("resnet"); }, {"'resnet'", "fashion_cnn"});
}

TEST_CASE("a Model can be called on any batch, and nested") {
  const Tensor x = nn::input({2, 2});
  const nn::Model inner(
      x, nn::Dense(1, {.kernel_initializer = init::constant(1), .name = "head"})(nn::Flatten()(x)) -
             mean(x));
  CHECK(inner(counting({2, 2, 2})).eval() == Array::matrix({{2.5}, {18.5}}));
  const nn::Model outer(nn::Sequential{inner, nn::Dense(1)}, {2, 2});
  CHECK(outer.variables().size() == 4);
  CHECK(outer.variable(inner.name() + "/head/kernel").is_same(inner.variable("head/kernel")));
  check_error([&] { inner(ones({5, 4})); }, {"f32[N,2,2]", "f32[5,4]"});
  check_error([&] { nn::Model(x, x + nn::input({2, 2})); }, {"another input"});
}

TEST_CASE("dropout acts only in training, also inside a Model") {
  const nn::Model model(nn::Dropout(0.75), {1000});
  CHECK(min(model(ones({2, 1000}))).eval().item() == 1);
  const nn::TrainingScope training;
  const Tensor dropped = model(ones({2, 1000}));
  CHECK(max(dropped).eval().item() == 4);
  CHECK(mean(dropped).eval().item() == near(1, 0.15));
}

TEST_CASE("Glorot's limit counts the window in both fans") {
  const nn::Conv2D conv(40, 3);
  conv(zeros({1, 3, 3, 20}));
  const Tensor kernel = conv.variable("kernel");
  const double limit = std::sqrt(6.0 / (9 * 20 + 9 * 40));
  CHECK(max(abs(kernel)).eval().item() == near(limit, 1e-2));
  CHECK(variance(kernel).eval().item() == near(limit * limit / 3, 5e-2));
}

TEST_CASE("a shape mistake names the layer, the source line and both shapes") {
  const auto line = [](int number) { return "layers_test.cpp:" + std::to_string(number) + ": "; };
  const nn::Dense head(10, {.name = "head"});
  head(nn::input({256}));
  const int call_line = __LINE__ + 1;
  check_error([&] { head(nn::input({300})); },
              {line(call_line) + "head: ", "f32[N,300]", "[256,10]"});

  const int pool_line = __LINE__ + 3;
  const nn::Sequential net{
      nn::Conv2D(4, 3),  //
      nn::MaxPool2D(4),
      nn::Flatten(),
  };
  check_error([&] { net.summary({5, 5, 1}); },
              {line(pool_line) + "max_pool2d: ", "[4,4]", "f32[N,3,3,4]"});
  check_error([&] { net.summary({5, 5}); }, {line(pool_line - 1) + "conv2d: ", "f32[N,5,5]"});
  check_error([] { nn::Sequential{ResidualBlock()}.summary({3}); },
              {line(11) + "residual_block: ", "[N,3]", "[N,4]"});
}

TEST_CASE("a layer's arguments are checked where it is made") {
  check_error([] { nn::Dense(0); }, {"layers_test.cpp:", "Dense", "not 0"});
  check_error([] { nn::Conv2D(4, 3, {.strides = 0}); }, {"strides", "not 0"});
  check_error([] { nn::Dropout(1.0); }, {"rate", "not 1"});
  check_error([] { nn::Rescale(0.0); }, {"1.0 / 255"});
  check_error([] { nn::Dense(1, {.name = "../x"}); }, {"'../x'"});
  check_error([] { nn::Sequential{nn::Dense(1, {.name = "run"})}.summary({1}); },
              {"'run/kernel'", "rename"});
}

TEST_CASE("cross-entropy is stable, also after a softmax") {
  const Tensor logits = Array::matrix({{1000, 0, -1000}});
  const Tensor label = full({1}, 2, DType::i32);
  CHECK(CrossEntropy{}(logits, label).eval().item() == 2000);
  const auto loss = [&](const Tensor& x) { return sum(CrossEntropy{}(nn::Softmax()(x), label)); };
  CHECK(loss(logits).eval().item() == 2000);
  CHECK(grad(loss)(logits).eval() == Array::matrix({{1, 0, -1}}));
}

TEST_CASE("losses never broadcast their targets") {
  const Loss mse = MeanSquaredError{};
  CHECK(mse(counting({3}), counting({3, 1})).eval().item() == 0);
  CHECK(mse(counting({3, 1}), counting({3})).eval().item() == 0);
  check_error([&] { mse(ones({3, 3}), ones({3})); }, {"f32[3,3]", "[3]", "never broadcast"});
  check_error([] { CrossEntropy{}(ones({3, 1}), zeros({3})); }, {"2 or more classes"});
}

TEST_CASE("a layer with weights that is made inside forward is refused") {
  const nn::Lambda forgetful([](const Tensor& x) { return nn::Sequential{nn::Dense(3)}(x); });
  check_error([&] { forgetful.summary({2}); }, {"sequential/dense: ", "inside `forward`"});
  std::optional<nn::Dense> kept;
  const nn::Lambda lazy(
      [&](const Tensor& x) { return (kept ? *kept : kept.emplace(x.dim(1)))(nn::ReLU()(x)); });
  check_contains(lazy.summary({2}), {"6 parameters"});
}

TEST_CASE("layers of one name are numbered within their module") {
  const nn::Dense reused(2, {.use_bias = false});
  nn::Sequential{reused}.summary({2});
  const nn::Sequential net{nn::Dense(2, {.use_bias = false}), reused};
  net.summary({2});
  CHECK(names_in(net) == "dense/kernel dense_1/kernel");
  CHECK(net.variable("dense_1/kernel").is_same(reused.variable("kernel")));
}

TEST_CASE("a Model numbers its own layers, whatever else the process has built") {
  const auto build = [] {
    const Tensor x = nn::input({3, 2});
    const Tensor steps = nn::Dense(2, {.use_bias = false})(x);
    return nn::Model(x, nn::Dense(1, {.use_bias = false})(nn::GRU(2)(steps)));
  };
  const nn::Model first = build();
  const nn::Model second = build();
  CHECK(names_in(second) == names_in(first));
  CHECK(names_in(second).starts_with("dense/kernel dense_1/kernel gru/"));
  const TempDir folder;
  const auto saved = [&](const nn::Model& model) {
    compile(model, {.devices = "cpu", .inference_only = true}).save(folder / "model.weft");
    return runtime::read_file(folder / "model.weft");
  };
  CHECK(saved(second) == saved(first));
}

TEST_CASE("a layer keeps the name that its first Model gave it, unless another has it too") {
  const auto dense = [](const std::string& name = "") {
    return nn::Dense(2, {.use_bias = false, .name = name});
  };
  const nn::Dense left = dense();
  const nn::Dense right = dense();
  const Tensor x = nn::input({2});
  const Tensor a = left(x);
  const Tensor b = right(x);
  CHECK(names_in(nn::Model(x, {a, b})) == "dense/kernel dense_1/kernel");
  CHECK(right.name() == "dense_1");
  CHECK(names_in(nn::Model(x, b)) == "dense_1/kernel");

  const nn::Dense stranger = dense();
  CHECK(names_in(nn::Model(x, stranger(x))) == "dense/kernel");
  const nn::Model both(x, stranger(a));
  CHECK(both.variable("dense/kernel").is_same(left.variable("kernel")));
  CHECK(both.variable("dense_1/kernel").is_same(stranger.variable("kernel")));
  const nn::Model all(x, right(stranger(a)));
  CHECK(all.variable("dense_1/kernel").is_same(right.variable("kernel")));
  CHECK(all.variable("dense_2/kernel").is_same(stranger.variable("kernel")));

  const nn::Dense named = dense("dense");
  CHECK(nn::Model(x, named(dense()(x))).variable("dense/kernel").is_same(named.variable("kernel")));
}

TEST_CASE("adding to a Sequential leaves its copies alone, which still share its weights") {
  const nn::Sequential base{nn::Dense(2, {.use_bias = false})};
  nn::Sequential longer = base;
  longer.add(nn::Dense(1, {.use_bias = false}));
  base.summary({2});
  longer.summary({2});
  CHECK(names_in(base) == "dense/kernel");
  CHECK(names_in(longer) == "dense/kernel dense_1/kernel");
  CHECK(longer.variable("dense/kernel").is_same(base.variable("dense/kernel")));
}

TEST_CASE("a pool takes its strides as one number or two") {
  const Tensor images = zeros({1, 4, 4, 1});
  CHECK(nn::MaxPool2D(2, {.strides = {2, 1}})(images).shape() == Shape{1, 2, 3, 1});
  CHECK(nn::MaxPool2D(2, {.strides = 1})(images).shape() == Shape{1, 3, 3, 1});
}

TEST_CASE("looking at a tensor changes no variable") {
  const nn::BatchNorm norm;
  const nn::TrainingScope training;
  CHECK(max(norm(Array::matrix({{1}, {3}}))).item() == near(1, 1e-3));
  CHECK(norm.variable("moving_mean").get().item() == 0);
}

TEST_CASE("cross-entropy never takes probabilities for logits") {
  const Tensor label = zeros({1}, DType::i32);
  const Tensor probabilities = softmax(Array::matrix({{0, std::log(3)}}));
  CHECK(CrossEntropy{}(reshape(expand_dims(probabilities, 1), {1, 2}), label).item() ==
        near(std::log(4)));
  CHECK(CrossEntropy{.from_logits = false}(probabilities * 1, label).item() == near(std::log(4)));
  CHECK(CrossEntropy{}(log(probabilities), label).item() == near(std::log(4)));
  const nn::Sequential net{nn::Dense(2, {.activation = softmax}), nn::Dropout(0.1)};
  check_error([&] { plan(net, {.input = {3}, .loss = CrossEntropy{}}); }, {"from_logits"});
}

TEST_CASE("a label that is no class gives a loss of NaN") {
  for (const double label : {3.0, -1.0, 1.5})
    CHECK(std::isnan(CrossEntropy{}(zeros({1, 3}), full({1}, label)).item()));
}

}  // namespace weft::testing
