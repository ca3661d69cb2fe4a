#pragma once

#include "weft/frontend/nn/layers/base.h"

namespace weft::nn {

/// How the window of a pooling layer moves.
template <class Size>
struct PoolOptions {
  OptionalSize<Size> strides;  ///< By default, the window's size.
  Padding padding = Padding::valid;
  std::string name;
};

namespace detail {

enum class Pooling : uint8_t { max, average };

template <class Size, Pooling Kind>
class Pool : public Module {
 public:
  explicit Pool(Size size = 2, const PoolOptions<Size>& options = {}, Here where = Here::current());

 private:
  Tensor forward(const Tensor& x) const override;

  Size size_;
  Size strides_;
  Padding padding_;
};

}  // namespace detail

// An inherited constructor would, with no arguments, take its source line from this file.

/// The maximum of each window of `size` steps.
struct MaxPool1D : detail::Pool<int64_t, detail::Pooling::max> {
  explicit MaxPool1D(int64_t size = 2, const PoolOptions<int64_t>& options = {},
                     Here where = Here::current())
      : Pool(size, options, where) {}
};
/// The maximum of each window of `size` pixels.
struct MaxPool2D : detail::Pool<Size2D, detail::Pooling::max> {
  explicit MaxPool2D(Size2D size = 2, const PoolOptions<Size2D>& options = {},
                     Here where = Here::current())
      : Pool(size, options, where) {}
};
/// The mean of each window of `size` steps. Padding does not count towards it.
struct AvgPool1D : detail::Pool<int64_t, detail::Pooling::average> {
  explicit AvgPool1D(int64_t size = 2, const PoolOptions<int64_t>& options = {},
                     Here where = Here::current())
      : Pool(size, options, where) {}
};
/// The mean of each window of `size` pixels. Padding does not count towards it.
struct AvgPool2D : detail::Pool<Size2D, detail::Pooling::average> {
  explicit AvgPool2D(Size2D size = 2, const PoolOptions<Size2D>& options = {},
                     Here where = Here::current())
      : Pool(size, options, where) {}
};

struct GlobalPoolOptions {
  bool keepdims = false;  ///< Leaves the pooled axes, with a size of 1.
  std::string name;
};

namespace detail {

template <class Size, Pooling Kind>
class GlobalPool : public Module {
 public:
  explicit GlobalPool(const GlobalPoolOptions& options = {}, Here where = Here::current())
      : Module(options.name, where), keepdims_(options.keepdims) {}

 private:
  Tensor forward(const Tensor& x) const override;

  bool keepdims_;
};

}  // namespace detail

/// The maximum over all steps, masked ones too.
struct GlobalMaxPool1D : detail::GlobalPool<int64_t, detail::Pooling::max> {
  explicit GlobalMaxPool1D(const GlobalPoolOptions& options = {}, Here where = Here::current())
      : GlobalPool(options, where) {}
};
/// The maximum over all pixels.
struct GlobalMaxPool2D : detail::GlobalPool<Size2D, detail::Pooling::max> {
  explicit GlobalMaxPool2D(const GlobalPoolOptions& options = {}, Here where = Here::current())
      : GlobalPool(options, where) {}
};
/// The mean over all steps that are not masked.
struct GlobalAvgPool1D : detail::GlobalPool<int64_t, detail::Pooling::average> {
  explicit GlobalAvgPool1D(const GlobalPoolOptions& options = {}, Here where = Here::current())
      : GlobalPool(options, where) {}
};
/// The mean over all pixels.
struct GlobalAvgPool2D : detail::GlobalPool<Size2D, detail::Pooling::average> {
  explicit GlobalAvgPool2D(const GlobalPoolOptions& options = {}, Here where = Here::current())
      : GlobalPool(options, where) {}
};

}  // namespace weft::nn
