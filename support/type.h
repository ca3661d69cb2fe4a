#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

/// Element types, in order of promotion. f16 and bf16 are for storage: arithmetic is in f32.
enum class DType : uint8_t { boolean, u8, i32, f16, bf16, f32 };

/// Whether it is f16, bf16 or f32.
constexpr bool is_float(DType dtype) { return dtype >= DType::f16; }

/// Of one element, in bytes.
int64_t size_of(DType dtype);
/// "bool", "u8", "i32", "f16", "bf16" or "f32".
std::string to_string(DType dtype);

/// The batch size, which is unknown until a model is compiled. Prints as `N`. A dimension is
/// either a size or a multiple of this, so `x.dim(0) * 4` means what it says.
inline constexpr int64_t kBatch = -(int64_t{1} << 32);

/// Whether `dim` is kBatch or a multiple of it.
constexpr bool is_batch(int64_t dim) { return dim <= kBatch && dim % kBatch == 0; }

/// The size of each axis, the outermost first.
using Shape = std::vector<int64_t>;
/// Positions in a Shape. Ops count negative ones from the end.
using Axes = std::vector<int64_t>;

/// The number of elements. Throws if a dimension is negative or symbolic, or the count absurd.
int64_t element_count(const Shape& shape);
/// `[N,28,28,1]`
std::string to_string(const Shape& shape);

/// All that is known of a tensor but its elements.
struct TensorType {
  DType dtype = DType::f32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  /// This and `bytes` throw if the shape has a batch axis.
  int64_t elements() const { return element_count(shape); }
  int64_t bytes() const { return elements() * size_of(dtype); }
  bool operator==(const TensorType&) const = default;
};

/// `f32[N,28,28,1]`
std::string to_string(const TensorType& type);

std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, const Shape& shape);
std::ostream& operator<<(std::ostream& out, const TensorType& type);

// The rest is for Weft itself.

/// The most elements that one tensor may have; far above real use, and safe to multiply.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

/// From a name that `to_string` gives, or else none.
std::optional<DType> parse_dtype(std::string_view name);
/// The size of `dim` when the batch has `rows` rows.
constexpr int64_t bind_batch(int64_t dim, int64_t rows) {
  return is_batch(dim) ? dim / kBatch * rows : dim;
}
/// With a batch of `rows` rows in place of kBatch.
Shape bind_batch(Shape shape, int64_t rows);
/// The axes whose size depends on the batch.
Axes batch_axes(const Shape& shape);
/// Row-major strides, in elements.
std::vector<int64_t> strides_of(const Shape& shape);

}  // namespace weft
