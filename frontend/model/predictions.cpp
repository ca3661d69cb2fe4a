#include "weft/frontend/model/predictions.h"

#include "weft/frontend/ops.h"
#include "weft/frontend/tracing/tracing.h"

namespace weft::frontend {
namespace {

constexpr double kLeastProbability = 1e-7;

Tensor log_of(const Tensor& probabilities) {
  return log(maximum(probabilities, kLeastProbability));
}

Tensor log_odds_of(const Tensor& probabilities) {
  const Tensor p = clip(probabilities, kLeastProbability, 1 - kLeastProbability);
  return log(p) - log(1 - p);
}

bool gives_probabilities(const ir::Node& node) {
  return node.op == ir::Op::softmax || node.op == ir::Op::sigmoid ||
         node.attributes.flag("probabilities");
}

/// The op that gives probabilities and leads to `value` with no layer of weights between, or null.
const ir::Node* squashing_behind(const ir::Value& value) {
  ir::ValueMap<const ir::Node*> found;
  for (const ir::NodePtr& node : ir::nodes_behind({value})) {
    const ir::Node* source = gives_probabilities(*node) ? node.get() : nullptr;
    if (!node->has(ir::kContraction) && node->op != ir::Op::log) {
      const size_t used = node->op == ir::Op::identity ? 1 : node->operands.size();
      for (size_t i = 0; i < used && source == nullptr; ++i) source = found[node->operands[i]];
    }
    // A sigmoid that multiplies other values is a gate, as in an LSTM or in SiLU.
    const auto is_gated = [&](const ir::Value& x) {
      return found[x] == nullptr && x->op != ir::Op::constant;
    };
    if (source != nullptr && source->op != ir::Op::softmax && node->op == ir::Op::mul &&
        std::ranges::any_of(node->operands, is_gated))
      source = nullptr;
    for (const ir::Value& result : results_of(node)) {
      found[result] = node->op == ir::Op::loop
                          ? squashing_behind(node->region->outputs()[result.index()])
                          : source;
    }
  }
  return found[value];
}

/// The op that computes the elements of `predictions`.
ir::Value last_op(const Tensor& predictions) {
  ir::Value value = predictions.value();
  while ((value->op == ir::Op::identity || value->op == ir::Op::reshape) &&
         !gives_probabilities(*value.node()))
    value = ir::Value(value->operands[0]);
  return value;
}

}  // namespace

const Squashing kSoftmax{ir::Op::softmax, "CrossEntropy", log_of};
const Squashing kSigmoid{ir::Op::sigmoid, "BinaryCrossEntropy", log_odds_of};

Tensor matched(const Tensor& targets, const Shape& wanted, const Tensor& predictions) {
  const auto extended = [](Shape shape) {
    shape.push_back(1);
    return shape;
  };
  const Shape& given = targets.shape();
  if (given == wanted || given == extended(wanted) || extended(given) == wanted)
    return reshape(targets, wanted);
  reject(
      "the predictions {} need targets of shape {}, not {}; targets are never broadcast, so "
      "reshape them",
      to_string(predictions.type()), to_string(wanted), to_string(given));
}

Shape label_shape(const Tensor& predictions) {
  if (predictions.rank() == 1 && predictions.dtype() == DType::i32)
    reject("the predictions {} look like labels; give the predictions first, and then the targets",
           to_string(predictions.type()));
  if (predictions.rank() == 0 || predictions.dim(-1) < 2) {
    reject(
        "the predictions {} need a last axis with one entry for each of 2 or more classes; widen "
        "the last layer, or use another loss, such as BinaryCrossEntropy",
        to_string(predictions.type()));
  }
  return {predictions.shape().begin(), predictions.shape().end() - 1};
}

Tensor class_labels(const Tensor& labels, const Tensor& predictions) {
  return matched(labels, label_shape(predictions), predictions);
}

bool are_distributions(const Tensor& labels, const Tensor& predictions) {
  label_shape(predictions);
  return labels.shape() == predictions.shape();
}

Tensor is_class_at(const Tensor& classes, const Tensor& predictions) {
  return expand_dims(classes, -1) == arange(predictions.dim(-1));
}

Tensor Squashing::logits_behind(const Tensor& predictions) const {
  const ir::Value value = last_op(predictions);
  if (value->op != op) return {};
  const bool keeps_classes =
      op != ir::Op::softmax ||
      (value->attributes.integer("axis") == value.rank() - 1 && predictions.rank() > 0 &&
       predictions.dim(-1) == value.shape().back());
  return keeps_classes ? reshape(Tensor(value->operands[0]), predictions.shape()) : Tensor();
}

Tensor Squashing::logits_for(const Tensor& predictions, std::optional<bool> from_logits) const {
  if (from_logits == true) return predictions;
  if (Tensor logits = logits_behind(predictions); !logits.empty()) return logits;
  if (from_logits == false || gives_probabilities(*last_op(predictions).node()))
    return inverse(predictions);
  const ir::Node* squashing = squashing_behind(predictions.value());
  if (squashing == nullptr) return predictions;
  reject(
      "other ops follow the {0} behind {1}, so these may be probabilities or logits; say which, as "
      "in `{2}{{.from_logits = false}}`, or end with the {0}",
      squashing->op == ir::Op::softmax ? "softmax" : "sigmoid", to_string(predictions.type()),
      loss);
}

}  // namespace weft::frontend
