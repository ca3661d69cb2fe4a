#include <sstream>

#include "helpers.h"

namespace weft::testing {
namespace {

/// The type and the elements, on one line.
std::string shown(const Tensor& tensor) {
  std::ostringstream out;
  out << to_string(tensor.type()) << ' ' << tensor;
  std::string text = out.str();
  std::erase(text, '\n');
  return text;
}

Tensor matrix() { return Array::matrix({{1, 2, 3}, {4, 5, 6}}); }

}  // namespace

// `max(x, 0.5)` and `sum(x, true)` would otherwise reduce over an axis.
static_assert(!std::convertible_to<double, Over> && !std::convertible_to<bool, Over>);

TEST_CASE("tensors of constants print their values, and others their type") {
  CHECK(shown(matrix() * 2 - 1) == "f32[2,3] [[1, 3, 5], [7, 9, 11]]");
  CHECK(shown(nn::input({3}) + 1) == "f32[N,3] Tensor(f32[N,3])");
  check_error([] { nn::input({3}).eval(); }, {"f32[N,3]", "depends on an input"});
  check_error([] { Tensor() + 1; }, {"empty"});
}

TEST_CASE("types promote") {
  const Tensor bytes = counting({2}, 254, DType::u8);
  CHECK(shown(bytes + 1) == "i32[2] [255, 256]");
  CHECK(shown(bytes / 2) == "f32[2] [127, 127.5]");
  CHECK(shown(sum(bytes > 0)) == "i32[] 2");
  CHECK(shown(where(bytes > 254, 0.5, bytes)) == "f32[2] [254, 0.5]");
  CHECK(shown(Tensor(int64_t{1} << 40) / (int64_t{1} << 39)) == "f32[] 2");
}

TEST_CASE("elementwise functions") {
  const Tensor x = Array::vector({-2, 0, 3});
  CHECK(shown(clip(x, -1, 1)) == "f32[3] [-1, 0, 1]");
  CHECK(shown(cast((x >= 0 && x < 3) || !not_equal(x, -2), DType::i32)) == "i32[3] [1, 1, 0]");
  CHECK(shown(pow(x, 3)) == "f32[3] [-8, 0, 27]");
  check_close(pow(x, Array::vector({3, 0, -2})).eval(), Array::vector({-8, 1, 1.0 / 9}));
  check_close(pow(abs(x), 0.5).eval(), Array::vector({std::sqrt(2), 0, std::sqrt(3)}));
  CHECK(std::isnan(pow(x, 0.5).eval().at(0)));
  check_close(softmax(x * 1000).eval(), Array::vector({0, 0, 1}));
}

TEST_CASE("shape ops follow NumPy") {
  CHECK(shown(reshape(matrix(), {-1, 2})) == "f32[3,2] [[1, 2], [3, 4], [5, 6]]");
  CHECK(shown(transpose(matrix())) == "f32[3,2] [[1, 4], [2, 5], [3, 6]]");
  CHECK(shown(slice(matrix(), -1, -3, 99, 2)) == "f32[2,2] [[1, 3], [4, 6]]");
  CHECK(shown(pad(arange(2), 0, 1, 2)) == "i32[5] [0, 0, 1, 0, 0]");
  CHECK(shown(concatenate({arange(2), ones({1})})) == "f32[3] [0, 1, 1]");
  CHECK(shown(stack({arange(2), arange(2) + 5}, -1)) == "i32[2,2] [[0, 5], [1, 6]]");
  CHECK(shown(one_hot(arange(2) + 1, 3)) == "f32[2,3] [[0, 1, 0], [0, 0, 1]]");
  CHECK(squeeze(expand_dims(matrix(), -1), 2).shape() == Shape{2, 3});
  CHECK(reshape(nn::input({4, 6}), {-1, 6}).shape() == Shape{4 * kBatch, 6});
}

TEST_CASE("rounding, signs and finiteness follow NumPy") {
  CHECK(round(Array::vector({-2.5, -1.5, -0.6, 0.49999997, 0.5, 1.5, 8388609, INFINITY})).eval() ==
        Array::vector({-2, -2, -1, 0, 0, 2, 8388609, INFINITY}));
  const Tensor odd = Array::vector({-INFINITY, 0, 1e-30, NAN});
  CHECK(shown(sign(odd)) == "f32[4] [-1, 0, 1, nan]");
  CHECK(shown(sign(arange(3) * 5 - 5)) == "i32[3] [-1, 0, 1]");
  CHECK(shown(isfinite(odd) + 0) == "i32[4] [0, 1, 1, 0]");
  CHECK(erf(0.5 * ones({})).item() == near(std::erf(0.5)));
}

TEST_CASE("split, flip, repeat and take") {
  CHECK(shown(split(matrix(), 3, -1)[2]) == "f32[2,1] [[3], [6]]");
  CHECK(shown(flip(matrix(), 1)) == "f32[2,3] [[3, 2, 1], [6, 5, 4]]");
  CHECK(shown(repeat(arange(3), 2, 0)) == "i32[6] [0, 0, 1, 1, 2, 2]");
  CHECK(shown(take(Array::vector({5, 6, 7}), Array::matrix({{2, 0}, {3, -1}}))) ==
        "f32[2,2] [[7, 5], [nan, nan]]");
  CHECK(shown(take(counting({3, 2, 2}), 1)) == "f32[2,2] [[4, 5], [6, 7]]");
  check_error([] { split(matrix(), 2, 1); }, {"f32[2,3]", "divisor of 3"});
  check_error([] { flip(nn::input({3}), 0); }, {"is the batch"});
  check_error([] { take(nn::input({3}), 0); }, {"f32[N,3]", "one_hot"});
}

TEST_CASE("logsumexp neither overflows nor trips over infinities") {
  const Array sums =
      logsumexp(Array::matrix({{1000, 1000}, {-INFINITY, 2}, {-INFINITY, -INFINITY}}), 1).eval();
  CHECK(sums.at(0) == near(1000 + std::log(2)));
  CHECK(sums.at(1) == 2);
  CHECK(sums.at(2) == -INFINITY);
  check_close(grad([](const Tensor& x) { return sum(logsumexp(x, 1, true)); })(matrix()).eval(),
              softmax(matrix()).eval());
}

TEST_CASE("random_normal has the moments of a normal distribution") {
  const Tensor x = random_normal({100000});
  const Array moments = stack({mean(x), mean(square(x)), mean(pow(x, 4))}).eval();
  CHECK(std::abs(moments.at(0)) < 0.015);
  CHECK(moments.at(1) == near(1, 0.02));
  CHECK(moments.at(2) == near(3, 0.05));
}

TEST_CASE("reductions") {
  CHECK(shown(sum(matrix())) == "f32[] 21");
  CHECK(shown(mean(matrix(), 0)) == "f32[3] [2.5, 3.5, 4.5]");
  CHECK(shown(max(matrix(), -1, true)) == "f32[2,1] [[3], [6]]");
  CHECK(shown(min(matrix(), {1, 0})) == "f32[] 1");
  CHECK(shown(variance(matrix() + 1e6, 0)) == "f32[3] [2.25, 2.25, 2.25]");
  CHECK(shown(argmax(Array::matrix({{1, 7, 7}, {9, 0, 1}}), -1)) == "i32[2] [1, 0]");
}

TEST_CASE("matmul takes vectors and broadcasts stacks") {
  const Tensor v = Array::vector({1, 0, -1});
  CHECK(shown(matmul(matrix(), v)) == "f32[2] [-2, -2]");
  CHECK(shown(matmul(v, v)) == "f32[] 2");
  const Tensor two = stack({transpose(matrix()), -transpose(matrix())});
  CHECK(shown(reshape(matmul(matrix(), two), {-1})) ==
        "f32[8] [14, 32, 32, 77, -14, -32, -32, -77]");
  CHECK(matmul(transpose(nn::input({5, 2}), {1, 0, 2}), matrix()).shape() == Shape{5, kBatch, 3});
}

TEST_CASE("a large pooling window gives what a reduction does, and its first tie wins") {
  const Tensor x = noise({2, 64, 48, 3}, 1);
  check_close(avg_pool2d(x, {64, 48}, 1).eval(), mean(x, {1, 2}, true).eval());
  CHECK(max_pool2d(x, {64, 48}, 1).eval() == max(x, {1, 2}, true).eval());

  const Tensor position = reshape(arange(36), {1, 6, 6, 1});
  const auto peak = [](const Tensor& image) { return sum(max_pool2d(image, 6, 6)); };
  const Tensor slopes = grad(peak)(equal(position, 10) || equal(position, 13));
  CHECK(sum(slopes * position).eval().item() == 10);
}

TEST_CASE("an op's error gives the line and the values") {
  const std::string line = "ops_test.cpp:" + std::to_string(__LINE__ + 1) + ": ";
  check_error([] { matrix() + ones({2}); }, {line, "[2,3]", "[2]", "broadcast"});
  check_error([] { matmul(matrix(), matrix()); }, {"ops_test.cpp:", "f32[2,3]", "transpose"});
  check_error([] { reshape(matrix(), {4, -1}); }, {"f32[2,3]", "[4,-1]"});
  check_error([] { reshape(matrix(), {-1, -1}); }, {"one -1"});
  check_error([] { sum(matrix(), 2); }, {"axis 2", "f32[2,3]", "-2 to 1"});
  check_error([] { slice(matrix(), 0, 2, 5); }, {"2:5:1", "takes nothing"});
  check_error([] { slice(nn::input({3}), 0, 0, 1); }, {"is the batch"});
  check_error([] { max_pool2d(ones({1, 4, 4, 1}), 2, 0, Padding::same); }, {"strides [0,0]"});
}

TEST_CASE("comparison and compound operators") {
  const Variable a(Array::vector({1, 2}));
  const Variable b(Array::vector({1, 3}));
  CHECK(shown(where(a == b, 1, 0) + 2 * (a != b)) == "i32[2] [1, 2]");
  Tensor x = 1;
  const Tensor copy = x;
  x += 5, x *= 2, x -= 3, x /= 2;
  CHECK(x.item() == 4.5);
  CHECK(copy.item() == 1);
  static_assert(!std::is_convertible_v<double, Over>);
}

TEST_CASE("pow at its corners") {
  CHECK(pow(1.0, INFINITY).item() == 1);
  CHECK(grad([](const Tensor& x) { return pow(x, ones({}) + 0); })(0).item() == 1);
}

TEST_CASE("arithmetic on the batch's size is right or refused") {
  const Tensor x = nn::input({});
  check_error([&] { sum(x) / (x.dim(0) - 1); }, {"Tensor(x.dim(0)) - 1"});
  check_error([&] { sum(x) / (x.dim(0) / 2); }, {"batch's size"});
  check_error([&] { sum(x) * (1.0 / x.dim(0)); }, {"batch's size"});
  check_error([&] { sum(x) / static_cast<float>(x.dim(0)); }, {"batch's size"});
  const auto ratio = [](const Tensor& v) { return sum(v) / (Tensor(2 * v.dim(0)) - 3); };
  CHECK(compile(ratio, {.split = {0}})(counting({4}, 1)).item() == 2);
  CHECK(maximum(-1e30, -1e9).item() == -1e9);
}

}  // namespace weft::testing
