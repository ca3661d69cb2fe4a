#include "weft/ir/graph.h"

#include <algorithm>
#include <mutex>
#include <queue>

namespace weft::ir {

struct Graph::Users {
  std::once_flag is_filled;
  ValueMap<std::vector<NodePtr>> of;
};

Graph::Graph(std::string name, Values inputs, Values outputs, const Values& effects)
    : name_(std::move(name)),
      inputs_(std::move(inputs)),
      outputs_(std::move(outputs)),
      users_(std::make_shared<Users>()) {
  Values roots = outputs_;
  roots.insert(roots.end(), effects.begin(), effects.end());
  nodes_ = nodes_behind(roots);
  const ValueSet own_inputs(inputs_.begin(), inputs_.end());
  std::erase_if(nodes_, [&](const NodePtr& node) { return own_inputs.contains(Value(node)); });
}

const std::vector<NodePtr>& Graph::users(const Value& value) const {
  static const std::vector<NodePtr> kNone;
  if (nodes_.empty()) return kNone;
  std::call_once(users_->is_filled, [this] {
    users_->of.reserve(nodes_.size());
    for (const NodePtr& node : nodes_) {
      for (const Value& operand : node->operands) users_->of[operand].push_back(node);
    }
  });
  const auto found = users_->of.find(value);
  return found == users_->of.end() ? kNone : found->second;
}

bool Graph::is_output(const Value& value) const { return std::ranges::count(outputs_, value) > 0; }

int64_t Graph::use_count(const Value& value) const {
  return std::ssize(users(value)) + std::ranges::count(outputs_, value);
}

bool Graph::contains(Op op) const {
  return std::ranges::any_of(nodes_, [op](const NodePtr& node) {
    return node->op == op || (node->region && node->region->contains(op));
  });
}

Region make_region(Values inputs, Values outputs) {
  return std::make_shared<Graph>("", std::move(inputs), std::move(outputs));
}

std::vector<NodePtr> nodes_behind(const Values& roots, uint64_t first) {
  // A node is newer than its operands. So if the newest goes first, all its visits come in a row.
  std::priority_queue<std::pair<uint64_t, const NodePtr*>> pending;
  const auto visit = [&](const Value& value) {
    if (value->serial >= first) pending.emplace(value->serial, &value.node());
  };
  std::ranges::for_each(roots, visit);
  std::vector<NodePtr> nodes;
  while (!pending.empty()) {
    const NodePtr& node = *pending.top().second;
    pending.pop();
    if (!nodes.empty() && nodes.back() == node) continue;
    nodes.push_back(node);
    std::ranges::for_each(node->operands, visit);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

}  // namespace weft::ir
