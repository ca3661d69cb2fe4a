// When batches are accumulated, a step first counts what its losses are means over. Each batch then
// knows its exact share of the step's loss, so the gradients only need adding up, and in f16 they
// have the size that they would have in one large batch.
#include "weft/frontend/model/entry_points.h"

#include <ranges>

#include "weft/frontend/grad.h"
#include "weft/frontend/model/batch_trace.h"
#include "weft/frontend/model/divergence.h"
#include "weft/frontend/model/loss_scaling.h"
#include "weft/frontend/model/phases.h"
#include "weft/frontend/ops.h"
#include "weft/ir/rewrite.h"
#include "weft/runtime/training.h"

namespace weft::frontend {
namespace {

namespace names = runtime::names;

constexpr int64_t kMostAccumulated = 1 << 20;

/// The batches of this step that are done.
State batches_done() { return {"run/batches_done", {DType::i32, {}}}; }

ir::Origin in_optimizer() { return {.keeps_f32 = true, .stage = Stage::optimizer}; }

/// False only if that is sure: all ways to the weights pass an integer or a `stop_gradient`.
bool may_have_gradients(const ir::Value& loss, const Variables& weights) {
  std::set<const void*> owners;
  for (const Variable& weight : weights) owners.insert(weight.state().get());
  std::set<const ir::Node*> reached{loss.node().get()};
  const std::vector<ir::NodePtr> nodes = ir::nodes_behind({loss});
  for (const ir::NodePtr& node : std::views::reverse(nodes)) {
    if (!reached.contains(node.get()) || node->op == ir::Op::stop_gradient) continue;
    if (node->op == ir::Op::read && owners.contains(node->owner.get())) return true;
    for (const ir::Value& operand : node->operands) {
      if (is_float(operand.dtype())) reached.insert(operand.node().get());
    }
  }
  return false;
}

class EntryPoints {
 public:
  EntryPoints(const ModelGraphs& graphs, const TrainOptions& options, int64_t phase)
      : graphs_(graphs),
        accumulate_(options.accumulate),
        scales_(scales_loss(options)),
        phase_(phase) {}

  ir::Graph train() const {
    const EffectScope effects;
    Snapshot before;
    for (const State& state : changed_by_batches()) before.emplace_back(state, state.read());
    BatchTrace batch(graphs_, /*is_training=*/true);
    const BatchTallies tallies = batch.measure();
    apply(results_of(tallies, tallies.counts()), before);
    return finish(names::kTrain, batch.inputs());
  }

  ir::Graph count() const {
    const EffectScope effects;
    const BatchTrace batch = [&] {
      const EffectScope only_masks;
      return BatchTrace(graphs_, /*is_training=*/false);
    }();
    const Tensors counts = batch.counts();
    for (size_t i = 0; i < counts.size(); ++i) step_counts()[i].add(counts[i]);
    for (const State& state : changed_by_batches()) backup_of(state).assign(state.read());
    return finish(names::kCount, batch.has_masked_loss() ? batch.inputs() : ir::Values{});
  }

  ir::Graph accumulate() const {
    const EffectScope effects;
    BatchTrace batch(graphs_, /*is_training=*/true);
    Tensors counts;
    for (const State& count : step_counts()) counts.push_back(count.read());
    const Tensors results = results_of(batch.measure(), counts);
    const ir::OriginScope scope(in_optimizer());
    const std::vector<State> states = accumulators();
    for (size_t i = 0; i < states.size(); ++i) states[i].add(results[i]);
    batches_done().add(1);
    return finish(names::kTrain, batch.inputs());
  }

  ir::Graph update() const {
    const ir::OriginScope scope(in_optimizer());
    const EffectScope effects;
    Tensors results;
    for (const State& accumulator : accumulators()) results.push_back(accumulator.take());
    for (const State& count : step_counts()) count.take();
    batches_done().take();
    Snapshot before;
    for (const State& state : changed_by_batches())
      before.emplace_back(state, backup_of(state).read());
    apply(results, before);
    return finish(names::kUpdate, {});
  }

  ir::Graph evaluate() const {
    const EffectScope effects;
    BatchTrace batch(graphs_, /*is_training=*/false);
    batch.measure().record();
    return finish_inference(names::kEvaluate, batch.inputs());
  }

  ir::Graph predict() const {
    const EffectScope effects;
    const BatchTrace batch(graphs_, /*is_training=*/false);
    return finish_inference(names::kPredict, batch.inputs(), batch.predictions());
  }

 private:
  /// Records the tallies. Returns the gradients, and then the loss.
  Tensors results_of(const BatchTallies& tallies, const Tensors& counts) const {
    const Tensor loss = tallies.loss(counts);
    tallies.record(scales_ ? all_finite({loss}) : true);
    const Variables& weights = graphs_.trained;
    if (!may_have_gradients(loss.value(), weights)) {
      fail(
          "the loss has no gradient for any weight, so nothing would be learned; compute it from "
          "the predictions without `stop_gradient`, `argmax` or a comparison on the way");
    }
    Tensors results = scales_ ? scaled_gradients(loss, weights) : gradients(loss, weights);
    results.push_back(loss);
    return results;
  }

  /// The optimizer's step. `before` has what the step's batches have changed.
  void apply(const Tensors& results, const Snapshot& before) const {
    const ir::OriginScope scope(in_optimizer());
    const ir::Values gradients = values_of({results.begin(), results.end() - 1});
    if (!scales_) return update_unless(has_diverged(graphs_), graphs_.update, gradients);
    Snapshot all;
    for (const State& state : State::assigned_by({graphs_.update}))
      all.emplace_back(state, state.read());
    all.insert(all.end(), before.begin(), before.end());
    replay(graphs_.update, gradients);
    settle_step(all_finite(results), all);
  }

  /// What a skipped step must put back, such as a batch norm's statistics.
  std::vector<State> changed_by_batches() const {
    if (!scales_) return {};
    std::vector<ir::Graph> traced{graphs_.forward};
    for (const Objective& objective : graphs_.objectives) {
      traced.push_back(objective.loss);
      traced.insert(traced.end(), objective.metrics.begin(), objective.metrics.end());
    }
    return State::assigned_by(traced);
  }

  static State backup_of(const State& state) { return state.companion("before"); }

  /// For `results_of`. The loss is needed only to see whether it is finite.
  std::vector<State> accumulators() const {
    std::vector<State> states;
    for (const Variable& weight : graphs_.trained) {
      const State state{graphs_.variables.name_of(weight), weight.type(), weight.state()->device};
      states.push_back(state.companion("gradient"));
    }
    states.push_back({"run/step_loss", {DType::f32, {}}});
    return states;
  }

  /// For each term of the loss.
  std::vector<State> step_counts() const {
    std::vector<State> states;
    for (size_t i = 0; i <= graphs_.objectives.size(); ++i)
      states.push_back({fmt::format("run/step_count_{}", i), {DType::f32, {}}});
    return states;
  }

  /// What random ops count their runs by. A skipped step does not count, as it leaves no trace.
  Tensor batch_number() const {
    const Tensor steps = State{names::kStep, {DType::i32, {}}}.read();
    return accumulate_ == 1 ? steps : steps * accumulate_ + batches_done().read();
  }

  /// Counts its runs downwards, so that its random numbers are new each time, and not training's.
  ir::Graph finish_inference(const char* name, const ir::Values& inputs,
                             const Tensors& outputs = {}) const {
    const auto traced = [&] {
      return ir::Graph(runtime::in_phase(name, phase_), inputs, values_of(outputs),
                       EffectScope::current()->assignments);
    };
    if (traced().contains(ir::Op::random)) State{names::kRunCount, {DType::i32, {}}}.add(-1);
    return traced();
  }

  ir::Graph finish(const char* name, const ir::Values& inputs) const {
    const ir::Graph graph(runtime::in_phase(name, phase_), inputs, {},
                          EffectScope::current()->assignments);
    return rewrite(graph, [&](const ir::NodePtr& node, ir::Values operands) {
      if (node->op != ir::Op::read || node->attributes.text("name") != names::kRunCount)
        return clone(node, std::move(operands));
      return ir::Values{batch_number().value()};
    });
  }

  const ModelGraphs& graphs_;
  int64_t accumulate_;
  bool scales_;
  int64_t phase_;
};

}  // namespace

ir::Module entry_points(const ModelGraphs& graphs, const TrainOptions& options) {
  if (options.accumulate < 1 || options.accumulate > kMostAccumulated) {
    fail("cannot accumulate {} batches for a step; give 1 to {}", options.accumulate,
         kMostAccumulated);
  }
  // All but the model's own ops stay in f32.
  const ir::OriginScope exact({.keeps_f32 = true});
  ir::Module module;
  const auto add_phase = [&](const ModelGraphs& in_phase, int64_t phase) {
    const EntryPoints entries(in_phase, options, phase);
    if (!options.inference_only && !graphs.trained.empty()) {
      if (options.accumulate == 1) {
        module.push_back(entries.train());
      } else {
        module.insert(module.end(), {entries.accumulate(), entries.count(), entries.update()});
      }
    }
    // The loss leaves out the penalties of frozen weights here too.
    if (!graphs.objectives.empty()) module.push_back(entries.evaluate());
  };
  if (graphs.phases.empty()) add_phase(graphs, 0);
  for (int64_t i = 0; i < std::ssize(graphs.phases); ++i)
    add_phase(graphs_in(graphs.phases[i], graphs), i);
  module.push_back(EntryPoints(graphs, options, 0).predict());
  return module;
}

}  // namespace weft::frontend
