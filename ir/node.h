#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "weft/ir/attributes.h"
#include "weft/ir/op.h"
#include "weft/support/stage.h"

namespace weft::ir {

class Graph;

using NodePtr = std::shared_ptr<const Node>;
using Region = std::shared_ptr<const Graph>;

/// One result of a node, which it keeps alive. Empty by default.
class Value {
 public:
  Value() = default;
  explicit Value(NodePtr node, size_t index = 0) : node_(std::move(node)), index_(index) {}

  const NodePtr& node() const { return node_; }
  size_t index() const { return index_; }
  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return type().rank(); }

  /// The node that computes this value.
  const Node* operator->() const { return node_.get(); }
  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Value&) const = default;

  struct Hash {
    size_t operator()(const Value& value) const;
  };

 private:
  friend struct Node;

  NodePtr node_;
  size_t index_ = 0;
};

using Values = std::vector<Value>;
using ValueSet = std::unordered_set<Value, Value::Hash>;
template <class T>
using ValueMap = std::unordered_map<Value, T, Value::Hash>;

/// Where a node comes from and how it runs. Whatever a pass derives from a node inherits this.
struct Origin {
  std::string layer;  ///< A path such as "block/dense_1".
  std::string file;   ///< The user's source file, without its folders.
  int64_t line = 0;
  std::string device;            ///< Empty until a scope or the placement pass decides.
  bool keeps_f32 = false;        ///< Mixed precision leaves the node as it is.
  Stage stage = Stage::forward;  ///< For profiles. Not in the text form.
  /// The front end's object behind the start of `layer`, while that may yet be renamed.
  std::shared_ptr<void> layer_owner;

  bool operator==(const Origin&) const = default;
};

/// "net.cpp:27: dense_1: ", or as much of that as is known: the start of an error message.
std::string message_prefix(const Origin& origin);

/// Gives its origin to the nodes that this thread makes while it lives.
class OriginScope {
 public:
  explicit OriginScope(Origin origin);
  ~OriginScope();
  OriginScope(const OriginScope&) = delete;
  OriginScope& operator=(const OriginScope&) = delete;

  static const Origin& current();

 private:
  Origin outer_;
};

/// What a node is made from.
struct NodeSpec {
  Op op = Op::input;
  Values operands;
  Attributes attributes;
  std::vector<TensorType> types;  ///< Inferred, unless the op has kDeclaredType.
  Region region;
  std::shared_ptr<void> owner;  ///< The front end's object behind this node. Not in the text form.
};

/// An application of an op. Nodes never change and are always well typed: passes build new ones.
struct Node : NodeSpec {
  explicit Node(NodeSpec spec);
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  const OpDef& def() const { return definition(op); }
  bool has(Trait trait) const { return (def().traits & trait) != 0; }
  /// Whether the op's sharding rule combines the batch axis of this operand.
  bool combines_rows_of(size_t operand) const;

  Origin origin;
  uint64_t serial;  ///< Grows with every node made. A graph runs its nodes in this order.
};

inline const TensorType& Value::type() const { return node_->types[index_]; }

// By serial, so that a walk through a large graph is one through neighbouring buckets.
inline size_t Value::Hash::operator()(const Value& value) const {
  return (value ? value->serial : 0) + (value.index_ << 32);
}

/// Checks and makes a node; returns its results. An error names the op, the layer and the line.
Values make(NodeSpec spec);
Values results_of(const NodePtr& node);
std::vector<TensorType> types_of(const Values& values);

}  // namespace weft::ir
