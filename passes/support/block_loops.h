#pragma once

#include "weft/ir/ops/loop.h"
#include "weft/support/reduction.h"

namespace weft::passes {

/// The layer that such loops are charged to.
inline constexpr const char* kBlocksLayer = "micro_batches";

/// Whether the iterations of the loop `node` run at once, inside `depth` other loops on `device`.
bool runs_in_parallel(const ir::Node& node, const std::string& device, int64_t depth);

/// Runs one body for each of `shares * turns` blocks: a parallel loop over the shares, around a
/// loop over a share's turns. A loop that would run once is left out.
class BlockLoops {
 public:
  BlockLoops(int64_t shares, int64_t turns);

  // Each of these returns what the body sees of an outside value.
  ir::Value invariant(ir::Value value);
  /// `stack` has an entry for each block.
  ir::Value block_of(const ir::Value& stack);

  /// Asks for a value of the body: combined over all blocks, or else stacked.
  void gather(const ir::Value& value, std::optional<Reduction> reduction);
  /// Returns what was asked for, in that order.
  ir::Values build();

 private:
  struct Wish {
    ir::Value value;
    std::optional<Reduction> reduction;
  };

  void build_turns();
  void build_shares();

  ir::Loop shares_;
  ir::Loop turns_;
  std::vector<Wish> wishes_;
};

}  // namespace weft::passes
