#pragma once

#include "weft/frontend/nn/layers/base.h"

// On [batch, steps, channels] sequences and [batch, height, width, channels] images.
namespace weft::nn {

/// The arguments of Keras's Conv1D and Conv2D, where `dilation` is `dilation_rate`.
template <class Size>
struct ConvOptions {
  Size strides = 1;
  Padding padding = Padding::valid;
  Size dilation = 1;
  int64_t groups = 1;  ///< Runs of channels that are convolved apart.
  Activation activation;
  bool use_bias = true;
  Initializer kernel_initializer = init::glorot_uniform();
  Initializer bias_initializer;
  Regularizer kernel_regularizer;
  Regularizer bias_regularizer;
  Regularizer activity_regularizer;
  std::string name;
};

namespace detail {

template <class Size>
class Conv : public Affine {
 public:
  Conv(int64_t filters, Size kernel, ConvOptions<Size> options = {}, Here where = Here::current());

 private:
  Tensor forward(const Tensor& x) const override;

  int64_t filters_;
  Size kernel_;
  ConvOptions<Size> options_;
};

}  // namespace detail

/// `Conv1D(filters, kernel)` on sequences. Its kernel is [steps, in / groups, filters].
struct Conv1D : detail::Conv<int64_t> {
  using Conv::Conv;
};
/// `Conv2D(filters, kernel)` on images. Its kernel is [rows, columns, in / groups, filters].
struct Conv2D : detail::Conv<Size2D> {
  using Conv::Conv;
};
/// For options that several layers share.
using Conv1DOptions = ConvOptions<int64_t>;
using Conv2DOptions = ConvOptions<Size2D>;

/// The arguments of Keras's Conv1DTranspose and Conv2DTranspose.
template <class Size>
struct ConvTransposeOptions {
  Size strides = 1;
  Padding padding = Padding::valid;
  OptionalSize<Size> output_padding;  ///< See `conv2d_transpose`.
  Size dilation = 1;
  Activation activation;
  bool use_bias = true;
  Initializer kernel_initializer = init::glorot_uniform();
  Initializer bias_initializer;
  Regularizer kernel_regularizer;
  Regularizer bias_regularizer;
  Regularizer activity_regularizer;
  std::string name;
};

namespace detail {

template <class Size>
class ConvTranspose : public Affine {
 public:
  ConvTranspose(int64_t filters, Size kernel, ConvTransposeOptions<Size> options = {},
                Here where = Here::current());

 private:
  Tensor forward(const Tensor& x) const override;

  int64_t filters_;
  Size kernel_;
  ConvTransposeOptions<Size> options_;
};

}  // namespace detail

/// Lengthens sequences by its strides. Its kernel is [steps, filters, in].
struct Conv1DTranspose : detail::ConvTranspose<int64_t> {
  using ConvTranspose::ConvTranspose;
};
/// Enlarges images by its strides. Its kernel is [rows, columns, filters, in].
struct Conv2DTranspose : detail::ConvTranspose<Size2D> {
  using ConvTranspose::ConvTranspose;
};

/// The arguments of Keras's DepthwiseConv1D and DepthwiseConv2D.
template <class Size>
struct DepthwiseConvOptions {
  Size strides = 1;
  Padding padding = Padding::valid;
  Size dilation = 1;
  int64_t depth_multiplier = 1;  ///< The filters for each input channel.
  Activation activation;
  bool use_bias = true;
  Initializer depthwise_initializer = init::glorot_uniform();
  Initializer bias_initializer;
  Regularizer depthwise_regularizer;
  Regularizer bias_regularizer;
  Regularizer activity_regularizer;
  std::string name;
};

namespace detail {

template <class Size>
class DepthwiseConv : public Affine {
 public:
  explicit DepthwiseConv(Size kernel, DepthwiseConvOptions<Size> options = {},
                         Here where = Here::current());

 private:
  Tensor forward(const Tensor& x) const override;

  Size kernel_;
  DepthwiseConvOptions<Size> options_;
};

}  // namespace detail

/// Convolves each channel apart. Its kernel is [steps, in, depth_multiplier].
struct DepthwiseConv1D : detail::DepthwiseConv<int64_t> {
  using DepthwiseConv::DepthwiseConv;
};
/// Convolves each channel apart. Its kernel is [rows, columns, in, depth_multiplier].
struct DepthwiseConv2D : detail::DepthwiseConv<Size2D> {
  using DepthwiseConv::DepthwiseConv;
};

/// The arguments of Keras's SeparableConv1D and SeparableConv2D.
template <class Size>
struct SeparableConvOptions {
  Size strides = 1;
  Padding padding = Padding::valid;
  Size dilation = 1;
  int64_t depth_multiplier = 1;  ///< The filters for each input channel.
  Activation activation;
  bool use_bias = true;
  Initializer depthwise_initializer = init::glorot_uniform();
  Initializer pointwise_initializer = init::glorot_uniform();
  Initializer bias_initializer;
  Regularizer depthwise_regularizer;
  Regularizer pointwise_regularizer;
  Regularizer bias_regularizer;
  Regularizer activity_regularizer;
  std::string name;
};

namespace detail {

template <class Size>
class SeparableConv : public Affine {
 public:
  SeparableConv(int64_t filters, Size kernel, SeparableConvOptions<Size> options = {},
                Here where = Here::current());

 private:
  Tensor forward(const Tensor& x) const override;

  int64_t filters_;
  Size kernel_;
  SeparableConvOptions<Size> options_;
};

}  // namespace detail

/// A depthwise convolution, and then one with a window of 1 that mixes the channels.
struct SeparableConv1D : detail::SeparableConv<int64_t> {
  using SeparableConv::SeparableConv;
};
/// Likewise, on images.
struct SeparableConv2D : detail::SeparableConv<Size2D> {
  using SeparableConv::SeparableConv;
};

}  // namespace weft::nn
