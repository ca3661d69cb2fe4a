#include "weft/passes/support/block_loops.h"

#include "weft/ir/build.h"
#include "weft/runtime/program.h"

namespace weft::passes {
namespace {

using namespace ir;

/// So few shares are added one by one, which fuses into whatever uses the total.
constexpr int64_t kMostSlicedShares = 4;

Value combined(Reduction reduction, const Value& a, const Value& b) {
  if (reduction == Reduction::sum) return a + b;
  return apply(reduction == Reduction::max ? Op::max : Op::min, {a, b});
}

/// `x` with its first `count` axes replaced by those of `front`.
Value with_front(const Value& x, int64_t count, Shape front) {
  front.insert(front.end(), x.shape().begin() + count, x.shape().end());
  return reshape(x, front);
}

Value total_of(const Value& stack, Reduction reduction) {
  const int64_t shares = stack.shape()[0];
  if (shares > kMostSlicedShares) return reduce(stack, reduction, {0});
  const auto share = [&](int64_t i) { return with_front(slice(stack, 0, i, 1), 1, {}); };
  Value total = share(0);
  for (int64_t i = 1; i < shares; ++i) total = combined(reduction, total, share(i));
  return total;
}

}  // namespace

bool runs_in_parallel(const Node& node, const std::string& device, int64_t depth) {
  // A device takes part in one exchange at a time.
  return Loop(node).is_parallel && !runtime::is_gpu(device) && depth == 0 &&
         !node.region->contains(Op::all_reduce);
}

BlockLoops::BlockLoops(int64_t shares, int64_t turns)
    : shares_(shares, /*reverse=*/false), turns_(turns, /*reverse=*/false) {
  shares_.is_parallel = true;
}

Value BlockLoops::invariant(Value value) {
  for (Loop* loop : {&shares_, &turns_}) {
    if (loop->count > 1) value = loop->add_invariant(value);
  }
  return value;
}

Value BlockLoops::block_of(const Value& stack) {
  if (shares_.count == 1) return turns_.add_sequence(stack);
  if (turns_.count == 1) return shares_.add_sequence(stack);
  return turns_.add_sequence(
      shares_.add_sequence(with_front(stack, 1, {shares_.count, turns_.count})));
}

void BlockLoops::gather(const Value& value, std::optional<Reduction> reduction) {
  wishes_.push_back({value, reduction});
}

Values BlockLoops::build() {
  if (turns_.count > 1) build_turns();
  if (shares_.count > 1) build_shares();
  Values results;
  for (const Wish& wish : wishes_) results.push_back(wish.value);
  return results;
}

void BlockLoops::build_turns() {
  for (const auto& [value, reduction] : wishes_) {
    if (!reduction) {
      turns_.emitted.push_back(value);
      continue;
    }
    const OriginScope scope(value->origin);
    const Value total =
        turns_.add_carry(full(value.type(), neutral_element(*reduction, value.dtype())));
    turns_.carries.back().next = combined(*reduction, total, value);
  }
  const Values results = turns_.build();
  auto next_total = results.begin();
  auto next_stack = results.begin() + std::ssize(turns_.carries);
  for (Wish& wish : wishes_) wish.value = wish.reduction ? *next_total++ : *next_stack++;
}

void BlockLoops::build_shares() {
  for (const Wish& wish : wishes_) shares_.emitted.push_back(wish.value);
  const Values stacks = shares_.build();
  for (size_t i = 0; i < wishes_.size(); ++i) {
    auto& [value, reduction] = wishes_[i];
    const OriginScope scope(value->origin);
    value = reduction
                ? total_of(stacks[i], *reduction)
                : with_front(stacks[i], turns_.count > 1 ? 2 : 1, {shares_.count * turns_.count});
  }
}

}  // namespace weft::passes
