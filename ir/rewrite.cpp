#include "weft/ir/rewrite.h"

#include <set>

#include "weft/support/fail.h"

namespace weft::ir {
namespace {

Values clone_inputs(const Graph& graph) {
  Values inputs;
  for (const Value& input : graph.inputs()) {
    const OriginScope scope(input->origin);
    inputs.push_back(clone(input.node(), {})[0]);
  }
  return inputs;
}

}  // namespace

Values clone(const NodePtr& node, Values operands) {
  return make(
      {node->op, std::move(operands), node->attributes, node->types, node->region, node->owner});
}

Values clone_with_region(const NodePtr& node, Values operands, Graph region) {
  return make({node->op,
               std::move(operands),
               node->attributes,
               {},
               std::make_shared<Graph>(std::move(region))});
}

Rule on_loop_bodies(std::function<Graph(const Graph&)> transform) {
  return [transform = std::move(transform)](const NodePtr& node, Values operands) {
    if (node->op != Op::loop) return clone(node, std::move(operands));
    return clone_with_region(node, std::move(operands), transform(*node->region));
  };
}

Rewriter::Rewriter(const Graph& graph) : Rewriter(graph, clone_inputs(graph)) {}

Rewriter::Rewriter(const Graph& graph, Values arguments)
    : graph_(graph),
      arguments_(std::move(arguments)),
      replacements_(graph.nodes().size(), pool_.get()) {
  for (size_t i = 0; i < graph.inputs().size(); ++i) replace(graph.inputs()[i], arguments_.at(i));
}

Values Rewriter::operator[](const Values& old) const {
  Values replaced;
  replaced.reserve(old.size());
  for (const Value& value : old) replaced.push_back((*this)[value]);
  return replaced;
}

void Rewriter::replace(const Value& old, Value replacement) {
  replacements_[old] = std::move(replacement);
}

void Rewriter::apply(const NodePtr& node, const Rule& rule) {
  const OriginScope scope(node->origin);
  const Values results = rule(node, (*this)[node->operands]);
  for (size_t i = 0; i < node->types.size(); ++i) replace(Value(node, i), results.at(i));
  if (node->has(kEffect) && results[0]->has(kEffect)) effects_.push_back(results[0]);
}

Rewriter& Rewriter::apply_all(const Rule& rule) {
  for (const NodePtr& node : graph_.nodes()) apply(node, rule);
  return *this;
}

Graph rewrite(const Graph& graph, const Rule& rule) {
  return Rewriter(graph).apply_all(rule).finish();
}

Values inline_graph(const Graph& graph, Values arguments) {
  return Rewriter(graph, std::move(arguments)).apply_all().outputs();
}

std::vector<size_t> topological_order(const std::vector<std::vector<size_t>>& dependencies) {
  std::vector<std::vector<size_t>> dependents(dependencies.size());
  std::vector<size_t> waiting;
  std::set<size_t> ready;
  for (size_t i = 0; i < dependencies.size(); ++i) {
    for (const size_t dependency : dependencies[i]) dependents[dependency].push_back(i);
    waiting.push_back(dependencies[i].size());
    if (waiting[i] == 0) ready.insert(i);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const size_t dependent : dependents[order.back()]) {
      if (--waiting[dependent] == 0) ready.insert(dependent);
    }
  }
  if (order.size() != dependencies.size()) bug("a pass made a cycle");
  return order;
}

}  // namespace weft::ir
