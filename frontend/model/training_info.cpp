#include "weft/frontend/model/training_info.h"

#include "weft/frontend/model/comparisons.h"
#include "weft/frontend/model/measurement.h"
#include "weft/runtime/training.h"

namespace weft::frontend {
namespace {

using namespace ir;

/// What `indices` is, but for its shape and type.
Value source_of(Value indices) {
  while (indices->op == Op::identity || indices->op == Op::reshape ||
         indices->op == Op::transpose || (indices->op == Op::cast && indices.dtype() >= DType::i32))
    indices = Value(indices->operands[0]);
  return indices;
}

runtime::InputInfo input_info(const Value& input, const Graph& forward) {
  runtime::InputInfo info{input->attributes.text("name"), input.type()};
  for (const NodePtr& node : forward.nodes()) {
    if (node->op != Op::gather || source_of(node->operands[1]) != input) continue;
    const int64_t rows = node->operands[0].shape()[0];
    info.limit = info.limit == 0 ? rows : std::min(info.limit, rows);
  }
  return info;
}

runtime::TargetInfo target_info(const std::string& name, const Graph& loss) {
  const Targets kind = targets_of(loss);
  const bool has_classes = kind == Targets::classes || kind == Targets::distributions;
  return {name, loss.inputs()[1].type(), kind, has_classes ? loss.inputs()[0].shape().back() : 0,
          Measurement::weights_shape(loss)};
}

}  // namespace

std::vector<runtime::MetricTerm> metric_terms(const ModelGraphs& graphs) {
  std::vector<runtime::MetricTerm> terms{{ModelGraphs::kLoss, 0}};
  std::vector<runtime::MetricTerm> others;
  std::set<std::string> taken;
  const auto take = [&](const std::string& name) {
    if (!name.starts_with(runtime::names::kReservedPrefix) && taken.insert(name).second &&
        taken.insert("val_" + name).second)
      return;
    fail("the name '{0}' is taken; rename the metric, as in `{{\"my_{0}\", f}}`, or its output",
         name);
  };
  // What a report holds besides metrics.
  for (const char* key : {"epoch", "step", "samples", "seconds", "skipped_steps", "loss_scale",
                          "event", "learning_rate"})
    take(key);
  take(ModelGraphs::kLoss);
  const bool has_several = graphs.output_names.size() > 1;
  int64_t tally = 0;
  for (const Objective& objective : graphs.objectives) {
    const auto report = [&](const Graph& graph) {
      const std::string name =
          (has_several ? graphs.output_names[objective.output] + "_" : "") + graph.name();
      take(name);
      others.push_back({name, tally});
    };
    terms.push_back({ModelGraphs::kLoss, ++tally, objective.weight});
    if (has_several) report(objective.loss);
    for (const Graph& metric : objective.metrics) {
      ++tally;
      report(metric);
    }
  }
  terms.insert(terms.end(), others.begin(), others.end());
  return terms;
}

runtime::TrainingInfo training_info(const ModelGraphs& graphs) {
  runtime::TrainingInfo info{.outputs = graphs.output_names,
                             .metrics = metric_terms(graphs),
                             .has_trainable_weights = !graphs.trained.empty()};
  for (const FrozenPhase& phase : graphs.phases) {
    info.phases.push_back(phase.name);
    info.frozen.emplace_back(phase.frozen.begin(), phase.frozen.end());
  }
  for (const Value& input : graphs.inputs())
    info.inputs.push_back(input_info(input, graphs.forward));
  for (const Objective& objective : graphs.objectives)
    info.targets.push_back(target_info(graphs.output_names[objective.output], objective.loss));
  return info;
}

}  // namespace weft::frontend
