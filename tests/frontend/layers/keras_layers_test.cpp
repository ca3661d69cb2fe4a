// Training steps of every layer against what Keras computed: see tests/fixtures/cases_layers.py.
#include "helpers.h"
#include "keras_check.h"

namespace weft::testing {

using namespace nn;

namespace {

constexpr Padding kSame = Padding::same;

void check_regression(const std::string& name, const Module& net) {
  check_against_keras("layers_" + name, net, {.loss = MeanSquaredError{}, .optimizer = SGD{0.05}});
}

Tensors merges(const Tensor& a, const Tensor& b, const Tensor& c) {
  return {Subtract()({a, b}),   Add()({a, b, c}),     Multiply()({a, b, c}),
          Average()({a, b, c}), Maximum()({a, b, c}), Minimum()({a, b, c})};
}

Tensors each_of(const std::vector<Layer>& branches, const Tensor& x) {
  Tensors results;
  for (const Layer& branch : branches) results.push_back(branch(x));
  return results;
}

/// Applies `layer` to each of `parts` and `more`, and joins the results.
Tensor joined(const Module& layer, Tensors parts, const Tensors& more = {}) {
  parts.insert(parts.end(), more.begin(), more.end());
  for (Tensor& part : parts) part = layer(part);
  return Concatenate()(parts);
}

template <class SomeLayer>
SomeLayer frozen(SomeLayer layer) {
  layer.set_frozen(true);
  return layer;
}

}  // namespace

TEST_CASE("layers as in Keras: convolutions and pooling of sequences") {
  check_regression(
      "conv1d",
      Sequential{
          Conv1D(6, 3, {.padding = Padding::causal, .dilation = 2, .activation = tanh}),
          Conv1D(4, 2, {.strides = 2, .padding = kSame, .groups = 2}),
          DepthwiseConv1D(3, {.padding = kSame, .depth_multiplier = 2, .activation = tanh}),
          MaxPool1D(2, {.strides = 1}),
          SeparableConv1D(5, 2, {.dilation = 2, .use_bias = false}),
          Conv1DTranspose(3, 4, {.strides = 3, .padding = kSame, .output_padding = 1}),
          AvgPool1D(3, {.strides = 2, .padding = kSame}),
          Conv1D(2, 3, {.strides = 2, .padding = Padding::causal}),
      });
}

TEST_CASE("layers as in Keras: dilated, grouped, depthwise and separable convolutions of images") {
  check_regression(
      "conv2d",
      Sequential{
          Conv2D(6, {2, 3},
                 {.padding = kSame, .dilation = {3, 2}, .groups = 2, .activation = tanh}),
          DepthwiseConv2D({3, 2}, {.dilation = {1, 2}, .depth_multiplier = 2}),
          SeparableConv2D(
              5, 3, {.strides = 2, .padding = kSame, .depth_multiplier = 2, .activation = tanh}),
          DepthwiseConv2D(2, {.strides = 2, .padding = kSame, .use_bias = false}),
          GlobalAvgPool2D({.keepdims = true}),
      });
}

TEST_CASE("layers as in Keras: transposed convolutions with each kind of padding") {
  check_regression(
      "transposed",
      Sequential{
          Conv2DTranspose(2, {3, 1}, {.strides = 2, .activation = tanh}),
          Conv2DTranspose(3, {2, 3}, {.padding = kSame, .dilation = {3, 2}}),
          MaxPool2D(2),
          Conv2DTranspose(2, {4, 3}, {.strides = 2, .padding = kSame, .use_bias = false}),
          AvgPool2D({2, 3}),
          Conv2DTranspose(3, 2, {.strides = {3, 2}, .output_padding = {2, 1}}),
          AvgPool2D({3, 2}),
          Conv2DTranspose(1, {3, 4},
                          {.strides = {2, 3}, .padding = kSame, .output_padding = {1, 0}}),
      });
}

TEST_CASE("layers as in Keras: padding, cropping, upsampling and reshaping") {
  check_regression("resizing", Sequential{
                                   Dense(3),
                                   UpSampling2D({3, 2}, {.interpolation = Interpolation::bilinear}),
                                   ZeroPadding2D({{0, 2}, {1, 0}}),
                                   UpSampling2D({1, 2}),
                                   Cropping2D({1, 3}),
                                   Permute({3, 1, 2}),
                                   Reshape({-1, 6}),
                                   Dense(2),
                                   ZeroPadding1D({1, 2}),
                                   UpSampling1D(3),
                                   Cropping1D({2, 4}),
                               });
}

TEST_CASE("layers as in Keras: batch, layer and group norm") {
  const std::vector<Layer> branches{GroupNorm(2, {.epsilon = 0.01}),
                                    GroupNorm(3, {.axis = 2, .scale = false}),
                                    GroupNorm(-1, {.center = false}),
                                    LayerNorm(),
                                    LayerNorm({.axes = {3, 1}, .epsilon = 1e-5, .center = false}),
                                    BatchNorm({.axis = 1, .momentum = 0.8, .scale = false}),
                                    BatchNorm({.center = false}),
                                    GlobalMaxPool2D()};
  const Dense dense(6, {.activation = tanh});
  check_regression("normalization", Lambda([&](const Tensor& x) {
                     return joined(Flatten(), each_of(branches, dense(x)));
                   }));
}

TEST_CASE("layers as in Keras: activations") {
  const std::vector<Layer> branches{
      Activate(gelu),
      Activate(silu),
      Activate(elu),
      Activate(selu),
      Activate(leaky_relu),
      Activate(relu6),
      Activate(softplus),
      Activate(softsign),
      Activate(mish),
      Activate(hard_sigmoid),
      Activate(hard_silu),
      Activate(log_sigmoid),
      Activate(log_softmax),
      Activate(gelu_tanh),
      ReLU({.max_value = 2.5, .negative_slope = 0.1, .threshold = 0.5}),
      LeakyReLU(),
      ELU(0.7),
      PReLU({.shared_axes = {1}, .name = "prelu"}),
      Softmax({.axis = 1})};
  const Dense dense(5);
  check_regression("activations", Lambda([&](const Tensor& x) {
                     return Concatenate()(each_of(branches, Rescale(4)(dense(x))));
                   }));
}

TEST_CASE("layers as in Keras: merging, dot products and layers over steps") {
  const TimeDistributed convolve(Conv1D(4, 2, {.activation = tanh}));
  const Dense first(4);
  const Dense second(4, {.activation = tanh});
  check_regression("merging", Lambda([&](const Tensor& x) {
                     const Tensor a = TimeDistributed(Flatten())(convolve(x));
                     const Tensor vector = first(Flatten()(x));
                     const Tensor b = RepeatVector(3)(second(vector));
                     return joined(
                         Flatten(), merges(a, b, vector),
                         {Dot({1, 1})({a, b}), Dot({1, 2}, {.normalize = true})({vector, a}),
                          Dot(-1)({vector, GlobalMaxPool1D()(a)})});
                   }));
}

TEST_CASE("layers as in Keras: the masks of embeddings, through each kind of merging") {
  const auto masking = [] { return Embedding(5, 2, {.mask_zero = true}); };
  const std::array tables{masking(), masking(), masking(), Embedding(5, 2)};
  check_regression("masked_tokens", Lambda([&](const Tensor& x) {
                     const Tensors thirds = split(x, 3, 1);
                     const Tensor a = tables[0](thirds[0]);
                     const Tensor b = tables[1](thirds[1]);
                     const Tensor c = tables[2](thirds[2]);
                     const Tensor plain = tables[3](thirds[0]);
                     const Rescale larger(5);
                     return joined(
                         GlobalAvgPool1D(), merges(larger(a), larger(b), larger(c)),
                         {Add()({a, plain}), Multiply()({plain, a}), Maximum()({a, plain}),
                          Concatenate()({a, b}), Concatenate()({a, plain}),
                          Concatenate({.axis = 1})({plain, b})});
                   }));
}

TEST_CASE("layers as in Keras: masked steps reach batch norm and the average") {
  check_regression("masked_steps",
                   Sequential{Masking(-1), Dense(14, {.activation = tanh}),
                              BatchNorm({.momentum = 0.7}), LeakyReLU(0.1), Dropout(0), LayerNorm(),
                              PReLU(), GroupNorm(2), Activate(tanh), GlobalAvgPool1D()});
}

TEST_CASE("layers as in Keras: frozen ones pass gradients on, and keep their statistics") {
  check_regression("frozen", Sequential{
                                 Dense(4, {.activation = tanh}),
                                 frozen(Conv1D(3, 2, {.kernel_regularizer = l2(0.1)})),
                                 frozen(BatchNorm({.momentum = 0.5})),
                                 Dense(2, {.activation = tanh}),
                                 BatchNorm({.momentum = 0.5}),
                             });
}

TEST_CASE("layers as in Keras: penalties on each kind of weight, and on a result") {
  const Regularizer sparse = l1(0.02);
  const Regularizer small = l2(0.03);
  check_regression(
      "penalties",
      Sequential{
          Embedding(4, 3, {.embeddings_regularizer = small}),
          LayerNorm({.beta_regularizer = small, .gamma_regularizer = sparse}),
          Conv1D(3, 2, {.kernel_regularizer = l1_l2(0.01, 0.05), .bias_regularizer = sparse}),
          DepthwiseConv1D(2, {.depthwise_regularizer = small}),
          SeparableConv1D(2, 2, {.depthwise_regularizer = sparse, .pointwise_regularizer = small}),
          Conv1DTranspose(3, 2, {.kernel_regularizer = small}),
          PReLU({.alpha_regularizer = small, .name = "prelu"}),
          Dense(2,
                {.activation = tanh, .kernel_regularizer = sparse, .activity_regularizer = small}),
      });
}

}  // namespace weft::testing
