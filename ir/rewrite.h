#pragma once

#include <functional>
#include <memory_resource>

#include "weft/ir/graph.h"

namespace weft::ir {

/// Makes the replacement of `node`, one value per result, from the replacements of its operands.
/// It runs under the node's origin.
using Rule = std::function<Values(const NodePtr& node, Values operands)>;

/// The rule that changes nothing.
Values clone(const NodePtr& node, Values operands);
Values clone_with_region(const NodePtr& node, Values operands, Graph region);
/// The rule that changes only the bodies of loops.
Rule on_loop_bodies(std::function<Graph(const Graph&)> transform);

/// Builds a new graph from an old one, node by node, in whatever valid order the caller picks.
class Rewriter {
 public:
  /// The new graph has inputs like the old one's.
  explicit Rewriter(const Graph& graph);
  /// The old inputs are replaced with `arguments`.
  Rewriter(const Graph& graph, Values arguments);

  const Values& arguments() const { return arguments_; }
  /// The replacement of an old value.
  const Value& operator[](const Value& old) const { return replacements_.at(old); }
  Values operator[](const Values& old) const;

  void replace(const Value& old, Value replacement);
  void apply(const NodePtr& node, const Rule& rule = clone);
  /// Applies `rule` to every node, in order.
  Rewriter& apply_all(const Rule& rule = clone);

  Values outputs() const { return (*this)[graph_.outputs()]; }
  /// The assignments made so far.
  const Values& effects() const { return effects_; }
  Graph finish() const { return {graph_.name(), arguments_, outputs(), effects_}; }

 private:
  const Graph& graph_;
  Values arguments_;
  Values effects_;
  /// Keeps the entries side by side, and out of the heap that the new nodes come from.
  std::unique_ptr<std::pmr::memory_resource> pool_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::pmr::unordered_map<Value, Value, Value::Hash> replacements_;
};

/// `graph` with `rule` applied to every node outside regions.
Graph rewrite(const Graph& graph, const Rule& rule);

/// The outputs of a graph without effects, rebuilt on `arguments`.
Values inline_graph(const Graph& graph, Values arguments);

/// The indices of `dependencies`, each after those that it lists and otherwise in rising order.
std::vector<size_t> topological_order(const std::vector<std::vector<size_t>>& dependencies);

}  // namespace weft::ir
