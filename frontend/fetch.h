#pragma once

#include "weft/frontend/train.h"

// Any tensor of a model, by its name.
//
//   "x", "dense/kernel"   An input, or a weight.
//   "block/dense"         A layer's result. Its further ones are "lstm:1", "lstm:2" and so on.
//   "dense#2"             That of a shared layer's second call.
//   "block/gate"          What the layer "block" has `named` "gate".
//   "loss"
//   "%dense.2"            A value of the forward pass, as `00-trace.wir` in a dump calls it.
//   "grad:dense/kernel"   The gradient of the loss for any of these.
namespace weft {

/// `x`, which can be fetched as `name` under the current layer's path if the result is used.
[[nodiscard]] Tensor named(const Arg& x, const std::string& name);

/// The tensor of that name among those that `result` was computed from. A compiled function can
/// return it, and a Model can have it as an output.
Tensor fetch(const Arg& result, const std::string& name);

struct FetchOptions {
  bool training = false;           ///< Runs layers such as Dropout and BatchNorm as training does.
  std::optional<int64_t> workers;  ///< As in FitOptions.
};

/// Compiles the model for just these tensors, and runs it on `data`. It changes no state, and needs
/// labels only for the loss and for gradients.
///
/// A tensor with a batch axis comes with that axis first, for all samples. One inside a loop has an
/// axis for the iterations next. Any other is the mean over the batches, weighted by their sizes.
/// Gradients are those of that mean of the loss.
std::map<std::string, Array> fetch(const nn::Module& model, const TrainOptions& options,
                                   const Dataset& data, const std::vector<std::string>& names,
                                   const FetchOptions& how = {});
/// From `recipe_of(trainer)`, so with the class names and statistics that `fit` found.
std::map<std::string, Array> fetch(const Trainer& trainer, const Dataset& data,
                                   const std::vector<std::string>& names,
                                   const FetchOptions& how = {});

/// Something that `fetch` can give.
struct TensorName {
  std::string name;
  TensorType type;            ///< As it is fetched.
  bool has_gradient = false;  ///< Whether "grad:" may go before its name.
};

/// All that can be fetched but a dump's values, in the order that it is computed.
std::vector<TensorName> tensor_names(const nn::Module& model, const TrainOptions& options);

}  // namespace weft
