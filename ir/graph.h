#pragma once

#include <string>
#include <vector>

#include "weft/ir/node.h"

namespace weft::ir {

/// A function in SSA form: the nodes that its outputs and effects need, in the order they were
/// made. So a graph never holds dead nodes, and is always in a valid order.
class Graph {
 public:
  Graph() = default;
  /// `inputs` are results of `input` nodes. `effects` are further roots, such as assignments.
  Graph(std::string name, Values inputs, Values outputs, const Values& effects = {});

  const std::string& name() const { return name_; }
  const Values& inputs() const { return inputs_; }
  const Values& outputs() const { return outputs_; }
  /// Without the inputs.
  const std::vector<NodePtr>& nodes() const { return nodes_; }

  /// The nodes that use a value, in order, once for each operand that it is.
  const std::vector<NodePtr>& users(const Value& value) const;
  bool is_output(const Value& value) const;
  /// Uses by nodes and as an output.
  int64_t use_count(const Value& value) const;
  /// Whether a node of this op stands here or in a region.
  bool contains(Op op) const;

 private:
  struct Users;

  std::string name_;
  Values inputs_;
  Values outputs_;
  std::vector<NodePtr> nodes_;
  std::shared_ptr<Users> users_;  ///< Copies share it, and the first to ask fills it.
};

/// The graphs of one program, which share their state by name.
using Module = std::vector<Graph>;

Region make_region(Values inputs, Values outputs);

/// The nodes that `roots` depend on, in the order they were made. Does not look at or beyond
/// nodes made before the serial `first`.
std::vector<NodePtr> nodes_behind(const Values& roots, uint64_t first = 0);

}  // namespace weft::ir
