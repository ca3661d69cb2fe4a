// StepWriter's part for loops. Kernels read and write a stack's slices where they lie, unless a
// GPU needs copies of them.
#include <map>
#include <utility>

#include "weft/ir/build.h"
#include "weft/ir/ops/loop.h"
#include "weft/passes/lower/step_writer.h"
#include "weft/passes/passes.h"
#include "weft/passes/support/block_loops.h"

namespace weft::passes {
namespace {

using namespace ir;
using namespace runtime;

/// The part of `stack` that belongs to an iteration.
Slice slice_per_iteration(const Loop& loop, Slice stack) {
  stack.bytes /= loop.count;
  if (loop.reverse) stack.offset += (loop.count - 1) * stack.bytes;
  (loop.is_parallel ? stack.share_step : stack.step) = loop.reverse ? -stack.bytes : stack.bytes;
  return stack;
}

/// A GPU's kernels and libraries count on aligned addresses.
bool needs_copy(const Node& loop, const Value& inside) {
  return is_gpu(loop.origin.device) && (inside.type().bytes() % kAlignment != 0 ||
                                        loop.attributes.integer("count") > kMostUnrolledIterations);
}

/// The body's node after which a carry can take its next value, so that the two need not both last
/// to the end. Null if there is none.
const Node* last_to_need(const Graph& body, const Loop::Carry& carry) {
  if (behind_reshapes(carry.next)->op == Op::input) return nullptr;
  const Node* last = carry.next.node().get();
  for (Values views{carry.inside}; !views.empty();) {
    const Value view = std::move(views.back());
    views.pop_back();
    if (body.is_output(view)) return nullptr;
    for (const NodePtr& user : body.users(view)) {
      if (user->op == Op::reshape) views.emplace_back(user);
      if (user->serial > last->serial) last = user.get();
    }
  }
  return last;
}

}  // namespace

/// A carry's first value is computed straight into it, unless something else needs that.
void StepWriter::reserve_loop(const Graph& graph, const NodePtr& node) {
  const Loop loop(*node);
  for (const Value& result : results_of(node)) {
    const bool is_carry = result.index() < loop.carries.size();
    const Value first = is_carry ? loop.carries[result.index()].outside : Value{};
    const bool is_own = first && needs_kernel(*first.node()) && graph.use_count(first) == 1;
    const auto wish = preferred_.find(result);
    // A share's slot is nothing else's, and stays put while this loop runs.
    const bool is_granted = wish != preferred_.end() && is_in_parallel_loop_ && depth_ == 1;
    const Value& namesake = is_own     ? first
                            : is_carry ? result
                                       : loop.emitted[result.index() - loop.carries.size()];
    bind(result,
         is_granted ? wish->second : allocate(device_of(*node), result.type(), namesake->origin));
    if (is_own) prefer(first, slices_.at(result));
  }
}

/// A slice follows only its innermost loop, so one that follows an outer loop is copied.
Slice StepWriter::fixed_slice_of(const Value& value, const Node& loop) {
  const Slice slice = slice_of(value);
  if (slice.step == 0) return slice;
  const Slice fixed = allocate(device_of(loop), value.type(), loop.origin);
  copy(device_of(loop), {slice, fixed}, loop.origin, label_of(loop));
  return fixed;
}

void StepWriter::write_loop(const NodePtr& node) {
  Loop loop(*node);
  const int64_t device = device_of(*node);
  loop.is_parallel = runs_in_parallel(*node, devices_[device], depth_);
  const std::string label = label_of(*node);
  const Values results = results_of(node);
  for (size_t i = 0; i < loop.carries.size(); ++i) {
    bind(loop.carries[i].inside, slices_.at(results[i]));
    copy(device, {slice_of(loop.carries[i].outside), slices_.at(results[i])}, node->origin, label);
  }
  for (const auto& [outside, inside] : loop.invariants)
    bind(inside, fixed_slice_of(outside, *node));
  for (const auto& [outside, inside] : loop.sequences)
    bind(inside, slice_per_iteration(loop, fixed_slice_of(outside, *node)));

  const size_t head = lists_[device].steps.size();
  lists_[device].steps.push_back(
      {Repeat{.count = loop.count, .is_parallel = loop.is_parallel}, Stream::compute, label});
  for (const auto& [outside, inside] : loop.sequences) {
    if (!needs_copy(*node, inside)) continue;
    const Slice own = allocate(device, inside.type(), node->origin);
    copy(device, {std::exchange(slices_.at(inside), own), own}, node->origin, label);
  }
  const bool was_parallel =
      std::exchange(is_in_parallel_loop_, is_in_parallel_loop_ || loop.is_parallel);
  ++depth_;
  write_body(*node, loop, results);
  --depth_;
  is_in_parallel_loop_ = was_parallel;
  std::get<Repeat>(lists_[device].steps[head].action).length =
      std::ssize(lists_[device].steps) - head - 1;
}

void StepWriter::write_body(const Node& node, const Loop& loop, const Values& results) {
  const Graph& body = *node.region;
  const int64_t device = device_of(node);
  const std::string label = label_of(node);
  // A loop that is recomputed has the same body as its first run, but other results.
  for (const NodePtr& inner : body.nodes()) {
    for (const Value& value : results_of(inner)) preferred_.erase(value);
  }
  std::vector<Move> late_moves;
  std::multimap<const Node*, Move> early_moves;
  for (size_t i = 0; i < loop.carries.size(); ++i) {
    const Loop::Carry& carry = loop.carries[i];
    const Move update{carry.next, device, slices_.at(results[i])};
    if (can_replace(body, behind_reshapes(carry.next), carry.inside)) prefer(carry.next, update.to);
    if (const Node* last = last_to_need(body, carry)) {
      early_moves.emplace(last, update);
    } else {
      late_moves.push_back(update);
    }
  }
  std::vector<Move> emissions;
  for (size_t i = 0; i < loop.emitted.size(); ++i) {
    const Slice slot = slice_per_iteration(loop, slices_.at(results[loop.carries.size() + i]));
    if (!needs_copy(node, loop.emitted[i])) prefer(loop.emitted[i], slot);
    emissions.push_back({loop.emitted[i], device, slot});
  }

  reserve(body);
  for (const NodePtr& inner : body.nodes()) {
    write_node(inner);
    for (auto [due, end] = early_moves.equal_range(inner.get()); due != end; ++due)
      copy_all_at_once({due->second}, label);
  }
  copy_all_at_once(emissions, label);
  copy_all_at_once(late_moves, label);
}

}  // namespace weft::passes
