#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <type_traits>

#include "weft/support/type.h"

namespace weft {

/// The element type that an Array holds as a `T`.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>)
    return DType::boolean;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return DType::u8;
  else if constexpr (std::is_same_v<T, int32_t>)
    return DType::i32;
  else {
    static_assert(std::is_same_v<T, float>, "an Array holds bool, uint8_t, int32_t or float");
    return DType::f32;
  }
}

namespace detail {

template <class T>
struct OwningSpan : std::span<T> {
  std::shared_ptr<std::byte> owner;
};

}  // namespace detail

/// A row-major array in host memory. Copies share their elements, as in NumPy; see `clone`.
class Array {
 public:
  /// An array with no elements.
  Array() = default;
  /// Zeros.
  explicit Array(TensorType type);
  /// The elements at `data`, which are not copied: `data` keeps their owner, such as a mapped file,
  /// alive. They must be writable, fill `type`, and be aligned for it.
  Array(TensorType type, std::shared_ptr<std::byte> data);
  /// A copy of `values`, which must fill `shape`.
  template <class T>
  Array(Shape shape, const std::vector<T>& values)
      : Array(TensorType{dtype_of<T>(), std::move(shape)}) {
    require_size(std::ssize(values));
    std::ranges::copy(values, this->values<T>().begin());
  }

  /// With no axes.
  static Array scalar(double value, DType dtype = DType::f32);
  /// `Array::vector({1, 2, 3})`, in float32.
  static Array vector(std::initializer_list<double> values);
  /// `Array::matrix({{1, 2}, {3, 4}})`, in float32.
  static Array matrix(std::initializer_list<std::initializer_list<double>> rows);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  /// The number of elements.
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// The elements' memory, valid while any copy of the array lives.
  std::span<std::byte> bytes() & { return {data_.get(), byte_count()}; }
  std::span<const std::byte> bytes() const& { return {data_.get(), byte_count()}; }
  detail::OwningSpan<std::byte> bytes() && { return {bytes(), data_}; }

  /// The elements, likewise. Throws unless `T` is the array's element type. For a temporary, the
  /// result itself keeps them alive, so `for (float v : trainer.predict(x).values<float>())` is
  /// safe.
  template <class T>
  std::span<T> values() & {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<T*>(data_.get()), static_cast<size_t>(size_)};
  }
  template <class T>
  std::span<const T> values() const& {
    require_dtype(dtype_of<T>());
    return {reinterpret_cast<const T*>(data_.get()), static_cast<size_t>(size_)};
  }
  template <class T>
  detail::OwningSpan<T> values() && {
    return {values<T>(), data_};
  }

  /// The element at a row-major position, whatever its type. Throws beyond the last.
  double at(int64_t position) const;
  /// Stores `value` there. Integers truncate and saturate, and NaN becomes 0.
  void set(int64_t position, double value);
  /// The only element. Throws if there are more, or none.
  double item() const;

  /// The same elements, shared, under another shape. No size may be -1.
  Array reshaped(Shape shape) const;
  /// Rows [begin, end) of the first axis, sharing their elements.
  Array rows(int64_t begin, int64_t end) const;
  /// This array if it has that type, or else a converted copy.
  Array astype(DType dtype) const;
  /// A copy with elements of its own.
  Array clone() const;

  /// Same type and same bits.
  bool operator==(const Array& other) const;

 private:
  size_t byte_count() const { return static_cast<size_t>(size_ * size_of(type_.dtype)); }
  void require_dtype(DType dtype) const;
  void require_size(int64_t count) const;
  void require_position(int64_t position) const;

  TensorType type_{DType::f32, {0}};
  int64_t size_ = 0;
  std::shared_ptr<std::byte> data_;
};

/// Nested brackets as in NumPy, with the middle of long axes left out.
std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& out, const Array& array);

}  // namespace weft

/// So that algorithms take it as they take a span.
template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<weft::detail::OwningSpan<T>> = true;
