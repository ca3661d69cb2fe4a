#include "weft/frontend/metrics.h"

#include "weft/frontend/model/predictions.h"
#include "weft/frontend/ops.h"
#include "weft/frontend/tracing/tracing.h"

namespace weft {
namespace {

using namespace frontend;

Tensor classes_of(const Tensor& labels, const Tensor& predictions) {
  return class_labels(are_distributions(labels, predictions) ? argmax(labels, -1) : labels,
                      predictions);
}

}  // namespace

Tensor accuracy(const Arg& predictions, const Arg& labels) {
  const CallSite site(predictions.where);
  const Tensor classes = classes_of(labels, predictions);
  return cast(equal(argmax(predictions, -1), classes), DType::f32);
}

Tensor TopKAccuracy::operator()(const Arg& predictions, const Arg& labels) const {
  const CallSite site(predictions.where);
  if (k < 1) reject("there is no top {} of the classes; give a k of 1 or more", k);
  const Tensor is_label = is_class_at(classes_of(labels, predictions), predictions);
  const Tensor own = sum(where(is_label, predictions, 0), -1, /*keepdims=*/true);
  return cast(sum(!(predictions <= own), -1) < k, DType::f32);
}

Tensor BinaryAccuracy::operator()(const Arg& predictions, const Arg& targets) const {
  const CallSite site(predictions.where);
  const Tensor is_yes = matched(targets, predictions.shape(), predictions) > 0.5;
  return cast(equal(kSigmoid.logits_for(predictions, from_logits) > 0, is_yes), DType::f32);
}

}  // namespace weft
