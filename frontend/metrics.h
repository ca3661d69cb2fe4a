#pragma once

#include <functional>
#include <optional>
#include <string>

#include "weft/frontend/tensor.h"

namespace weft {

/// What losses and metrics are: a function that gives a value for each sample, step or element, in
/// the shape of the first axes of `predictions`. Weights and masks then apply to those values. One
/// number for the whole batch will do too, but nothing applies to that. The predictions come first,
/// as in PyTorch; Keras has them second.
using Comparison = std::function<Tensor(const Tensor& predictions, const Tensor& targets)>;

/// 1 where the largest prediction is at the label, and elsewhere 0. Labels are class indices, or
/// have the predictions' shape.
Tensor accuracy(const Arg& predictions, const Arg& labels);

/// 1 where fewer than `k` predictions are above the label's.
struct TopKAccuracy {
  int64_t k = 5;

  std::string name() const { return "top_" + std::to_string(k) + "_accuracy"; }
  Tensor operator()(const Arg& predictions, const Arg& labels) const;
};

/// 1 where the predicted probability and the target are on the same side of a half.
struct BinaryAccuracy {
  std::optional<bool> from_logits;  ///< As for BinaryCrossEntropy.

  static std::string name() { return "binary_accuracy"; }
  Tensor operator()(const Arg& predictions, const Arg& targets) const;
};

/// A comparison whose mean is reported: `TopKAccuracy{3}`, any of the losses, or `{"name", f}`.
struct Metric {
  Metric(std::string name, Comparison function)
      : name(std::move(name)), function(std::move(function)) {}
  template <std::convertible_to<Comparison> Function>
    requires requires(const Function& function) { function.name(); }
  Metric(const Function& function) : Metric(function.name(), function) {}

  /// In histories and logs, and for a callback's `monitor`. Those that start with "weft_" are
  /// Weft's.
  std::string name;
  Comparison function;
};

}  // namespace weft
