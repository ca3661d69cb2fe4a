// A sequence is treated as an image of one row.
#include "weft/frontend/ops.h"
#include "weft/frontend/ops/pool.h"
#include "weft/frontend/tracing/tracing.h"
#include "weft/ir/build.h"
#include "weft/support/checked_product.h"

namespace weft {
namespace {

using namespace frontend;

ir::Window window_over(const Tensor& images, Size2D size, Size2D strides, Padding padding,
                       Size2D dilation = 1) {
  if (images.rank() != 4) {
    reject("takes images as [batch,height,width,channels], not {}; reshape them",
           to_string(images.type()));
  }
  if (std::min({size.rows, size.columns, strides.rows, strides.columns}) < 1) {
    reject("the window [{},{}] and the strides [{},{}] must be at least 1", size.rows, size.columns,
           strides.rows, strides.columns);
  }
  if (std::min(dilation.rows, dilation.columns) < 1)
    reject("the dilation [{},{}] must be at least 1", dilation.rows, dilation.columns);
  if (padding == Padding::causal)
    reject(
        "causal padding is for convolutions along one axis, unless transposed; use valid or same");
  ir::Window window{
      {.size = size.rows, .stride = strides.rows, .dilation = dilation.rows},
      {.size = size.columns, .stride = strides.columns, .dilation = dilation.columns}};
  if (padding == Padding::same)
    window = {window.rows.padded_same(images.dim(1)), window.columns.padded_same(images.dim(2))};
  return window;
}

Size2D window_size(const Tensor& filters) {
  if (filters.rank() != 4) {
    reject("takes filters with rows, columns and two axes of channels, not {}",
           to_string(filters.type()));
  }
  return {filters.dim(0), filters.dim(1)};
}

Tensor sequences_as_images(const Tensor& sequences) {
  if (sequences.rank() != 3) {
    reject("takes sequences as [batch,steps,channels], not {}; reshape them",
           to_string(sequences.type()));
  }
  return expand_dims(sequences, 1);
}

Tensor filters_as_row(const Tensor& filters) {
  if (filters.rank() != 3)
    reject("takes filters with steps and two axes of channels, not {}", to_string(filters.type()));
  return expand_dims(filters, 0);
}

/// Says it in the terms of sequences, before the op would in those of images.
void require_fit(const Tensor& sequences, const ir::WindowAxis& window) {
  if (window.output_size(sequences.dim(1)) > 0) return;
  reject(
      "a window of {} steps is longer than the sequences {}; use 'same' padding or a smaller "
      "window",
      window.span(), to_string(sequences.type()));
}

/// The length that a transposed convolution makes of `size` entries, by Keras's rules. Gives `axis`
/// the padding of the convolution that leads from there back to `size`.
int64_t fit_transposed(ir::WindowAxis& axis, int64_t size, Padding padding,
                       std::optional<int64_t> extra) {
  if (extra && (*extra < 0 || *extra >= axis.stride))
    reject("the output padding is {}; give at least 0 and less than the stride, {}", *extra,
           axis.stride);
  const int64_t span = axis.span();
  int64_t last = extra ? span + *extra : std::max(span, axis.stride);  // From the last window on.
  if (padding == Padding::same) last = extra ? span % 2 + *extra : axis.stride;
  const int64_t cropped = std::max<int64_t>(span - last, 0);
  axis.before = cropped / 2;
  axis.after = cropped - axis.before;
  return checked_product(size - 1, axis.stride) + last;
}

ir::Value floats(const Tensor& x) { return ir::cast(x.value(), DType::f32); }

Tensor convolve(const Tensor& images, const Tensor& filters, ir::Window window, int64_t groups) {
  window.groups = groups;
  return Tensor(ir::apply(ir::Op::conv2d, {floats(images), floats(filters)}, window.attributes()));
}

Tensor pool_steps(decltype(max_pool2d) pool2d, const Arg& sequences, int64_t size, int64_t stride,
                  Padding padding) {
  const CallSite site(sequences.where);
  const Tensor images = sequences_as_images(sequences);
  require_fit(sequences, window_over(images, {1, size}, {1, stride}, padding).columns);
  return squeeze(pool2d(images, {1, size}, {1, stride}, padding), 1);
}

}  // namespace

// A kernel's code grows with the window's area, so a large window goes along the columns and then
// along the rows. In that order, a tied maximum is still found where it first occurs.
Tensor frontend::pool(ir::Op op, const Tensor& images, const ir::Window& window) {
  constexpr int64_t kLargestSingleArea = 25;
  ir::Value x = floats(images);
  const bool fits =
      window.rows.output_size(images.dim(1)) > 0 && window.columns.output_size(images.dim(2)) > 0;
  if (window.area() <= kLargestSingleArea || !fits)
    return Tensor(ir::apply(op, {x}, window.attributes()));
  for (const ir::Window& part : {ir::Window{{}, window.columns}, ir::Window{window.rows, {}}})
    x = ir::apply(op, {x}, part.attributes());
  return Tensor(x);
}

Tensor conv2d(const Arg& images, const Arg& filters, Size2D strides, Padding padding,
              Size2D dilation, int64_t groups) {
  const CallSite site(images.where);
  return convolve(images, filters,
                  window_over(images, window_size(filters), strides, padding, dilation), groups);
}

Tensor conv2d_transpose(const Arg& images, const Arg& filters, Size2D strides, Padding padding,
                        Size2D dilation, OptionalSize<Size2D> output_padding) {
  const CallSite site(images.where);
  ir::Window window = window_over(images, window_size(filters), strides, padding, dilation);
  if (images.dim(3) != filters.dim(3)) {
    reject(
        "the input has {} channels but the filters take {}; a transposed convolution's end in "
        "[out,in]",
        images.dim(3), filters.dim(3));
  }
  const auto extra = [&](int64_t Size2D::* axis) {
    return output_padding ? std::optional((*output_padding).*axis) : std::nullopt;
  };
  const Shape shape{images.dim(0),
                    fit_transposed(window.rows, images.dim(1), padding, extra(&Size2D::rows)),
                    fit_transposed(window.columns, images.dim(2), padding, extra(&Size2D::columns)),
                    filters.dim(2)};
  return Tensor(ir::apply_as({DType::f32, shape}, ir::Op::conv2d_input_grad,
                             {floats(images), floats(filters)}, window.attributes()));
}

Tensor max_pool2d(const Arg& images, Size2D size, Size2D strides, Padding padding) {
  const CallSite site(images.where);
  return pool(ir::Op::max_pool, images, window_over(images, size, strides, padding));
}

Tensor avg_pool2d(const Arg& images, Size2D size, Size2D strides, Padding padding) {
  const CallSite site(images.where);
  const ir::Window window = window_over(images, size, strides, padding);
  const Tensor sums = pool(ir::Op::sum_pool, images, window);
  if (padding == Padding::valid) return sums * (1.0 / window.area());
  return sums * (1 / pool(ir::Op::sum_pool, ones({1, images.dim(1), images.dim(2), 1}), window));
}

Tensor conv1d(const Arg& sequences, const Arg& filters, int64_t stride, Padding padding,
              int64_t dilation, int64_t groups) {
  const CallSite site(sequences.where);
  const Tensor images = sequences_as_images(sequences);
  const Tensor row = filters_as_row(filters);
  const bool is_causal = padding == Padding::causal;
  ir::Window window = window_over(images, window_size(row), {1, stride},
                                  is_causal ? Padding::valid : padding, {1, dilation});
  if (is_causal) window.columns.before = window.columns.span() - 1;
  require_fit(sequences, window.columns);
  return squeeze(convolve(images, row, window, groups), 1);
}

Tensor conv1d_transpose(const Arg& sequences, const Arg& filters, int64_t stride, Padding padding,
                        int64_t dilation, std::optional<int64_t> output_padding) {
  const CallSite site(sequences.where);
  const auto extra = output_padding ? std::optional(Size2D(0, *output_padding)) : std::nullopt;
  return squeeze(conv2d_transpose(sequences_as_images(sequences), filters_as_row(filters),
                                  {1, stride}, padding, {1, dilation}, extra),
                 1);
}

Tensor max_pool1d(const Arg& sequences, int64_t size, int64_t stride, Padding padding) {
  return pool_steps(max_pool2d, sequences, size, stride, padding);
}

Tensor avg_pool1d(const Arg& sequences, int64_t size, int64_t stride, Padding padding) {
  return pool_steps(avg_pool2d, sequences, size, stride, padding);
}

}  // namespace weft
