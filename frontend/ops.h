#pragma once

#include <optional>

#include "weft/frontend/tensor.h"

// Ops on tensors, named and broadcast as in NumPy. Arithmetic promotes bool and u8 to i32, and i32
// to f32 where it meets a float or its result is one. Negative axes count from the end.
namespace weft {

// Elementwise. `/` is true division. Comparisons give bools, and `!`, `&&` and `||` take all but 0
// as true.
Tensor operator-(const Arg& x);
Tensor operator+(const Arg& a, const Arg& b);
Tensor operator-(const Arg& a, const Arg& b);
Tensor operator*(const Arg& a, const Arg& b);
Tensor operator/(const Arg& a, const Arg& b);
Tensor operator<(const Arg& a, const Arg& b);
Tensor operator>(const Arg& a, const Arg& b);
Tensor operator<=(const Arg& a, const Arg& b);
Tensor operator>=(const Arg& a, const Arg& b);
Tensor equal(const Arg& a, const Arg& b);
Tensor not_equal(const Arg& a, const Arg& b);
inline Tensor operator==(const Arg& a, const Arg& b) { return equal(a, b); }
inline Tensor operator!=(const Arg& a, const Arg& b) { return not_equal(a, b); }
Tensor operator!(const Arg& x);
Tensor operator&&(const Arg& a, const Arg& b);
Tensor operator||(const Arg& a, const Arg& b);

// These make `a` stand for a new tensor, and leave its copies as they are.
Tensor& operator+=(Tensor& a, const Arg& b);
Tensor& operator-=(Tensor& a, const Arg& b);
Tensor& operator*=(Tensor& a, const Arg& b);
Tensor& operator/=(Tensor& a, const Arg& b);

Tensor abs(const Arg& x);
/// In f32.
Tensor floor(const Arg& x);
/// Halves go to the even neighbour.
Tensor round(const Arg& x);
/// -1, 0 or 1. NaN stays NaN.
Tensor sign(const Arg& x);
/// False for NaN and the infinities.
Tensor isfinite(const Arg& x);
Tensor square(const Arg& x);
Tensor sqrt(const Arg& x);
Tensor exp(const Arg& x);
Tensor log(const Arg& x);
/// `exp(x) - 1` and `log(1 + x)`, accurate near 0.
Tensor expm1(const Arg& x);
Tensor log1p(const Arg& x);
Tensor erf(const Arg& x);
/// In f32. NaN for a negative base, unless the exponent is whole.
Tensor pow(const Arg& base, const Arg& exponent);
Tensor maximum(const Arg& a, const Arg& b);
Tensor minimum(const Arg& a, const Arg& b);
/// `minimum(maximum(x, low), high)`
Tensor clip(const Arg& x, const Arg& low, const Arg& high);
/// `yes` where `condition` is not 0, and elsewhere `no`.
Tensor where(const Arg& condition, const Arg& yes, const Arg& no);
/// Integers truncate and saturate, and NaN becomes 0.
Tensor cast(const Arg& x, DType dtype);
/// `x`, as a constant to differentiation.
Tensor stop_gradient(const Arg& x);

// Activations, as in Keras. Each name can be a layer's `.activation`, and so has overloads where
// others would have defaults.
Tensor tanh(const Arg& x);
Tensor sigmoid(const Arg& x);
Tensor log_sigmoid(const Arg& x);
Tensor hard_sigmoid(const Arg& x);
Tensor relu(const Arg& x);
Tensor relu6(const Arg& x);
/// With a slope of 0.2.
Tensor leaky_relu(const Arg& x);
Tensor leaky_relu(const Arg& x, const Arg& negative_slope);
/// With an alpha of 1.
Tensor elu(const Arg& x);
Tensor elu(const Arg& x, const Arg& alpha);
Tensor selu(const Arg& x);
Tensor gelu(const Arg& x);
/// Keras's `gelu(x, approximate=True)`.
Tensor gelu_tanh(const Arg& x);
/// Also known as swish.
Tensor silu(const Arg& x);
Tensor hard_silu(const Arg& x);
Tensor softplus(const Arg& x);
Tensor softsign(const Arg& x);
Tensor mish(const Arg& x);

// Creation. A shape may hold a batch dimension, as in `zeros({x.dim(0), 64})`.
Tensor full(const Shape& shape, double value, DType dtype = DType::f32);
Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
/// 0, 1, ..., count - 1, in i32.
Tensor arange(int64_t count);
/// A new last axis with a 1 at each index.
Tensor one_hot(const Arg& indices, int64_t classes);
/// In [0, 1), and new in each run or training step. The same on any number of devices.
Tensor random_uniform(const Shape& shape);
/// Likewise, normal with mean 0 and variance 1.
Tensor random_normal(const Shape& shape);

// Shapes. None of these can move an element to another row of the batch.
/// One dimension may be -1.
Tensor reshape(const Arg& x, Shape shape);
/// Without an order, reverses the axes.
Tensor transpose(const Arg& x, Axes order = {});
/// A new axis of size 1, which is `axis` of the result.
Tensor expand_dims(const Arg& x, int64_t axis);
/// Without that axis. Throws unless its size is 1.
Tensor squeeze(const Arg& x, int64_t axis);
/// Repeated along new first axes, and along those of size 1.
Tensor broadcast_to(const Arg& x, const Shape& shape);
/// `begin:end:step` of one axis, as in Python. The step is positive.
Tensor slice(const Arg& x, int64_t axis, int64_t begin, int64_t end, int64_t step = 1);
/// With so many zeros at the ends of one axis.
Tensor pad(const Arg& x, int64_t axis, int64_t before, int64_t after);
/// Along an axis that they have. All their other sizes must be equal.
Tensor concatenate(const Tensors& parts, int64_t axis = 0,
                   std::source_location where = std::source_location::current());
/// Along a new axis. Their shapes must be equal.
Tensor stack(const Tensors& parts, int64_t axis = 0,
             std::source_location where = std::source_location::current());
/// Into `parts` of equal size.
Tensors split(const Arg& x, int64_t parts, int64_t axis = 0);
/// With the entries of that axis in reverse.
Tensor flip(const Arg& x, int64_t axis);
/// Each entry of the axis `count` times in a row.
Tensor repeat(const Arg& x, int64_t count, int64_t axis);
/// `table[indices]`, in f32. An index that is negative or too large gives NaN.
Tensor take(const Arg& table, const Arg& indices);

/// The axes that a reduction combines: one, several, or by default all. An empty Axes is none.
struct Over {
  Over() = default;
  Over(int64_t axis) : axes(Axes{axis}) {}
  /// `max(x, 0.5)` is a mistake: the elementwise ones are `maximum` and `minimum`.
  Over(std::floating_point auto use_maximum_or_minimum) = delete;
  /// So is `sum(x, true)`: write `sum(x, {}, true)`.
  Over(std::same_as<bool> auto keepdims_comes_third) = delete;
  Over(std::initializer_list<int64_t> list) : axes(list) {}
  Over(Axes list) : axes(std::move(list)) {}

  std::optional<Axes> axes;  ///< None for all.
};

// Reductions. Over the batch, they see just its real rows, on all devices. `keepdims` leaves
// the combined axes, with a size of 1.
Tensor sum(const Arg& x, const Over& over = {}, bool keepdims = false);
Tensor mean(const Arg& x, const Over& over = {}, bool keepdims = false);
/// The mean squared distance from the mean.
Tensor variance(const Arg& x, const Over& over = {}, bool keepdims = false);
Tensor max(const Arg& x, const Over& over = {}, bool keepdims = false);
Tensor min(const Arg& x, const Over& over = {}, bool keepdims = false);
/// `log(sum(exp(x)))`, without overflow.
Tensor logsumexp(const Arg& x, const Over& over = {}, bool keepdims = false);
/// The first position of the maximum along `axis`, in i32.
Tensor argmax(const Arg& x, int64_t axis);
/// Over the last axis.
Tensor softmax(const Arg& x);
Tensor softmax(const Arg& x, int64_t axis);
/// `log(softmax(x))`, without underflow.
Tensor log_softmax(const Arg& x);
Tensor log_softmax(const Arg& x, int64_t axis);

/// Of the last two axes; the others broadcast. A vector is a row as `a`, and a column as `b`.
Tensor matmul(const Arg& a, const Arg& b);

// Windows over [batch, height, width, channels] images and [batch, steps, channels] sequences.

/// As in Keras: `same` pads so that stride 1 keeps the size, with the odd row or column at the end.
/// `causal` is for `conv1d`, and pads only the start, so that no step sees a later one.
enum class Padding : uint8_t { valid, same, causal };

/// Rows and columns, or one number for both.
struct Size2D {
  Size2D(int64_t both) : rows(both), columns(both) {}
  Size2D(int64_t rows, int64_t columns) : rows(rows), columns(columns) {}

  int64_t rows;
  int64_t columns;
};

/// An optional number or Size2D, which unlike std::optional takes `{rows, columns}`.
template <class Size>
struct OptionalSize : std::optional<Size> {
  using std::optional<Size>::optional;
  OptionalSize() = default;
  OptionalSize(std::optional<Size> size) : std::optional<Size>(size) {}
  OptionalSize(int64_t rows, int64_t columns) : std::optional<Size>(Size{rows, columns}) {}
};

/// `filters` are [rows, columns, in / groups, out].
Tensor conv2d(const Arg& images, const Arg& filters, Size2D strides = 1,
              Padding padding = Padding::valid, Size2D dilation = 1, int64_t groups = 1);
/// `filters` are [rows, columns, out, in]. Several sizes convolve to that of `images`, and
/// `output_padding`, which is less than the stride, picks one by Keras's rule.
Tensor conv2d_transpose(const Arg& images, const Arg& filters, Size2D strides = 1,
                        Padding padding = Padding::valid, Size2D dilation = 1,
                        OptionalSize<Size2D> output_padding = {});
/// The maximum of each window of `size`.
Tensor max_pool2d(const Arg& images, Size2D size, Size2D strides, Padding padding = Padding::valid);
/// Padding does not count towards the mean.
Tensor avg_pool2d(const Arg& images, Size2D size, Size2D strides, Padding padding = Padding::valid);

// Likewise, with one axis of steps in place of rows and columns.
Tensor conv1d(const Arg& sequences, const Arg& filters, int64_t stride = 1,
              Padding padding = Padding::valid, int64_t dilation = 1, int64_t groups = 1);
Tensor conv1d_transpose(const Arg& sequences, const Arg& filters, int64_t stride = 1,
                        Padding padding = Padding::valid, int64_t dilation = 1,
                        std::optional<int64_t> output_padding = {});
Tensor max_pool1d(const Arg& sequences, int64_t size, int64_t stride,
                  Padding padding = Padding::valid);
Tensor avg_pool1d(const Arg& sequences, int64_t size, int64_t stride,
                  Padding padding = Padding::valid);

}  // namespace weft
