// Describes each device's nodes as a Workload, and rebuilds the graph in the order that fits. Only
// kernels of the forward pass run again, and as they are the same kernels on the same operands,
// they give the same bits. State is assigned from the first run alone.
#include <utility>

#include "weft/ir/build.h"
#include "weft/ir/ops/loop.h"
#include "weft/ir/rewrite.h"
#include "weft/passes/lower/step_writer.h"
#include "weft/passes/passes.h"
#include "weft/passes/support/block_loops.h"
#include "weft/passes/support/eviction.h"
#include "weft/runtime/profile/step_time.h"
#include "weft/support/math.h"

namespace weft::passes {
namespace {

using namespace ir;

constexpr int64_t kSmallValuesShare = 100;

int64_t bytes_of(const Value& value) { return round_up(value.type().bytes(), runtime::kAlignment); }

/// A graph's nodes as the tasks of one device.
class Tasks {
 public:
  /// The graph is inside `depth` loops, and `is_serial` if one of those is parallel.
  Tasks(const Graph& graph, const Job& job, size_t device, int64_t depth = 0,
        bool is_serial = false)
      : graph_(graph), job_(job), device_(device), depth_(depth), is_serial_(is_serial) {
    for (const Value& output : graph.outputs()) lasting_.insert(behind_reshapes(output));
    for (const NodePtr& node : graph.nodes()) {
      if (node->op == Op::assign) lasting_.insert(behind_reshapes(node->operands[0]));
      if (node->op != Op::reshape) nodes_.push_back(node);
    }
    for (const NodePtr& node : nodes_) workload_.tasks.push_back(task_for(node));
    whole_peak_ = workload_.peak_bytes();
    set_small_values_aside();
  }

  const Workload& workload() const { return workload_; }
  int64_t peak_bytes() const { return whole_peak_; }

  /// The graph with its tasks in that order.
  Graph in_order(const std::vector<size_t>& order) const {
    Rewriter rewriter(graph_);
    size_t done = 0;
    for (const size_t index : order) {
      const NodePtr& node = nodes_[index];
      for (const Value& operand : node->operands) renew_view(operand, rewriter);
      if (index == done) {
        rewriter.apply(node);
        ++done;
        continue;
      }
      const OriginScope scope(node->origin);
      const Values again = clone(node, rewriter[node->operands]);
      for (const size_t number : workload_.tasks[index].results)
        rewriter.replace(values_[number], again[values_[number].index()]);
    }
    for (const Value& output : graph_.outputs()) renew_view(output, rewriter);
    return rewriter.finish();
  }

 private:
  /// Makes a view show the latest run of what is behind it.
  static void renew_view(const Value& value, Rewriter& rewriter) {
    if (value->op != Op::reshape) return;
    renew_view(value->operands[0], rewriter);
    rewriter.apply(value.node());
  }

  bool is_here(const Node& node) const {
    return job_.replicas > 1 || node.origin.device == job_.devices[device_];
  }

  bool is_in_arena(const Value& value) const {
    const bool is_source = value->operands.empty() && !needs_kernel(*value.node());
    return is_here(*value.node()) && !is_source && !value->has(kEffect) &&
           (!lasting_.contains(value) || !needs_kernel(*value.node()));
  }

  Workload::Task task_for(const NodePtr& node) {
    Workload::Task task;
    for (const Value& operand : node->operands) {
      const auto found = numbers_.find(behind_reshapes(operand));
      if (found != numbers_.end() && std::ranges::count(task.operands, found->second) == 0)
        task.operands.push_back(found->second);
    }
    for (const Value& result : results_of(node)) {
      if (!is_in_arena(result)) continue;
      task.results.push_back(numbers_[result] = values_.size());
      values_.push_back(result);
      workload_.bytes.push_back(bytes_of(result));
      for (const size_t operand : task.operands) {
        if (may_take_place_of(result, values_[operand]))
          task.overwrites.push_back({task.results.back(), operand});
      }
    }
    if (is_here(*node) && (needs_kernel(*node) || node->op == Op::loop)) {
      node->op == Op::loop ? describe_loop(*node, task) : describe_kernel(node, task);
      task.is_repeatable = node->origin.stage == Stage::forward;
    }
    return task;
  }

  static bool may_take_place_of(const Value& result, const Value& operand) {
    const bool goes_on_from_operand =
        result->op == Op::all_reduce ||
        (result->op == Op::loop &&
         std::cmp_less(result.index(), result->attributes.integer("carries")));
    return goes_on_from_operand ? behind_reshapes(result->operands[result.index()]) == operand
                                : may_overwrite(result, operand);
  }

  void describe_kernel(const NodePtr& node, Workload::Task& task) const {
    const Region region = kernel_region(node);
    Target& target = *job_.targets.at(device_);
    const Target::Kernel kernel =
        is_serial_ ? target.plan_serial_kernel(region) : target.plan_kernel(region);
    task.scratch_bytes = round_up(kernel.workspace_bytes, runtime::kAlignment);
    task.time =
        expected_time(charge_of(*node, *region, kernel), runtime::is_gpu(job_.devices[device_]));
  }

  void describe_loop(const Node& node, Workload::Task& task) const {
    const Loop loop(node);
    const bool is_parallel = runs_in_parallel(node, job_.devices[device_], depth_);
    const Tasks body(*node.region, job_, device_, depth_ + 1, is_serial_ || is_parallel);
    task.scratch_bytes = body.peak_bytes() * (is_parallel ? loop.count : 1);
    task.time = static_cast<double>(loop.count) * body.workload_.time();
    if (!runtime::is_gpu(job_.devices[device_])) return;  // It reads its sequences in place.
    for (const Loop::Binding& sequence : loop.sequences)
      task.scratch_bytes += bytes_of(sequence.inside);
  }

  /// The smallest values, such as a batch norm's statistics, are not worth making again, and much
  /// could not be made again without them. So they are always at hand.
  void set_small_values_aside() {
    const int64_t least = least_size_beyond(whole_peak_ / kSmallValuesShare);
    const auto is_small = [&](size_t value) { return workload_.bytes[value] < least; };
    std::vector<size_t> last_use(values_.size());
    for (size_t index = 0; index < nodes_.size(); ++index) {
      for (const size_t value : workload_.tasks[index].results) last_use[value] = index;
      for (const size_t value : workload_.tasks[index].operands) last_use[value] = index;
    }
    std::vector<int64_t> freed_after(nodes_.size());
    int64_t held = 0;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      Workload::Task& task = workload_.tasks[index];
      for (const size_t value : task.results) {
        if (!is_small(value)) continue;
        held += workload_.bytes[value];
        freed_after[last_use[value]] += workload_.bytes[value];
      }
      task.other_bytes = std::exchange(held, held - freed_after[index]);
      std::erase_if(task.results, is_small);
      std::erase_if(task.operands, is_small);
      std::erase_if(task.overwrites, [&](const auto& pair) { return is_small(pair.result); });
    }
  }

  /// The size below which all values together take at most `total`.
  int64_t least_size_beyond(int64_t total) const {
    std::vector<int64_t> sizes = workload_.bytes;
    std::ranges::sort(sizes);
    const auto first =
        std::ranges::find_if(sizes, [&](int64_t size) { return (total -= size) < 0; });
    return first == sizes.end() ? 0 : *first;
  }

  const Graph& graph_;
  const Job& job_;
  size_t device_;
  int64_t depth_;
  bool is_serial_;
  ValueSet lasting_;            ///< Outputs and new state, which kernels write to their places.
  std::vector<NodePtr> nodes_;  ///< Of the tasks: all but the views.
  Values values_;
  ValueMap<size_t> numbers_;
  Workload workload_;
  int64_t whole_peak_ = 0;
};

Graph within(const Graph& graph, const Job& job, size_t device, int64_t budget);

/// Fits the body of a loop that takes most of the `peak`, as that over micro-batches does.
Graph with_lean_bodies(const Graph& graph, const Job& job, size_t device, int64_t budget,
                       int64_t peak) {
  return rewrite(graph, on_loop_bodies([&](const Graph& body) {
                   const int64_t own = Tasks(body, job, device).peak_bytes();
                   return 2 * own > peak ? within(body, job, device, budget - (peak - own)) : body;
                 }));
}

Graph within(const Graph& graph, const Job& job, size_t device, int64_t budget) {
  const auto fitted = [&](const Tasks& tasks) {
    return tasks.in_order(order_within(tasks.workload(), std::max<int64_t>(budget, 0)));
  };
  const Tasks tasks(graph, job, device);
  if (tasks.peak_bytes() <= budget || tasks.workload().tasks.empty()) return graph;
  if (!graph.contains(Op::loop)) return fitted(tasks);
  const Graph lean = with_lean_bodies(graph, job, device, budget, tasks.peak_bytes());
  return fitted(Tasks(lean, job, device));
}

}  // namespace

Graph recompute(const Graph& graph, const Job& job) {
  Graph result = graph;
  const size_t devices =
      std::min<size_t>(job.arena_bytes.size(), job.replicas > 1 ? 1 : job.devices.size());
  for (size_t device = 0; device < devices; ++device)
    result = within(result, job, device, job.arena_bytes[device]);
  return result;
}

}  // namespace weft::passes
