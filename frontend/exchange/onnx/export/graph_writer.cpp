#include "weft/frontend/exchange/onnx/export/graph_writer.h"

#include <utility>

#include "weft/frontend/exchange/onnx/folding.h"
#include "weft/ir/build.h"
#include "weft/support/narrow_float.h"
#include "weft/support/text.h"

namespace weft::onnx {
namespace {

using frontend::take_name;

constexpr const char* kBatchSymbol = "batch";

DType held_as(DType dtype) { return is_narrow(dtype) ? DType::f32 : dtype; }

Constant constant_of(const Array& values) {
  return {.element = element_for(held_as(values.dtype())),
          .values = values.astype(held_as(values.dtype()))};
}

}  // namespace

Graph GraphWriter::write(const ir::Graph& graph, const Names& output_names) {
  root_.name = "weft";
  for (const std::string& name : output_names) names_.try_emplace(name);
  for (const ir::Value& input : graph.inputs()) {
    const std::string& name = names_.try_emplace(input->attributes.text("name")).first->first;
    root_.inputs.push_back(port(name, input.type()));
    written_[input] = {{name, ir::all_axes(input.rank())}};
  }
  write_nodes(graph);
  for (size_t i = 0; i < output_names.size(); ++i) {
    const ir::Value& output = graph.outputs()[i];
    root_.nodes.push_back(
        {"Identity", {plain(output)}, {output_names[i]}, {}, "/" + output_names[i]});
    root_.outputs.push_back(port(output_names[i], output.type()));
  }
  return std::move(root_);
}

std::shared_ptr<const Graph> GraphWriter::write_body(const ir::Graph& body,
                                                     const ir::Values& invariants) {
  const auto graph = std::make_shared<Graph>(take_name("body", names_));
  const size_t own = body.inputs().size() - invariants.size();
  for (size_t i = 0; i < body.inputs().size(); ++i) {
    const ir::Value& input = body.inputs()[i];
    const std::string name =
        i < own ? take_name(graph->name + "/input", names_) : plain(invariants[i - own]);
    if (i < own) graph->inputs.push_back(port(name, input.type()));
    written_[input] = {{name, ir::all_axes(input.rank())}};
  }
  Graph* const outer = std::exchange(current_, graph.get());
  write_nodes(body);
  for (const ir::Value& output : body.outputs())
    graph->outputs.push_back(port(emit("Identity", {plain(output)}), output.type()));
  current_ = outer;
  return graph;
}

void GraphWriter::write_nodes(const ir::Graph& graph) {
  for (const ir::NodePtr& node : graph.nodes()) {
    if (!is_stored(ir::Value(node))) any(ir::Value(node));
  }
}

Written GraphWriter::any(const ir::Value& value) {
  if (is_stored(value)) return {plain(value), ir::all_axes(value.rank())};
  if (!written_.contains(value)) {
    const ir::OriginScope scope(value->origin);
    const std::vector<Written> results = write_op(*value.node(), *this);
    if (value.index() >= results.size()) {
      fail("{}Weft cannot write {} as ONNX; export a model without it, or without its gradients",
           message_prefix(value->origin), value->def().name);
    }
    for (size_t i = 0; i < results.size(); ++i) written_[ir::Value(value.node(), i)] = {results[i]};
  }
  return written_.at(value)[0];
}

std::string GraphWriter::ordered(const ir::Value& value, const Axes& order) {
  const Written source = is_stored(value) ? Written{} : any(value);
  std::vector<Written>& forms = written_[value];
  if (const auto found = std::ranges::find(forms, order, &Written::order); found != forms.end())
    return found->name;
  if (is_stored(value)) return forms.emplace_back(store(ir::transpose(value, order)), order).name;
  Axes moves;
  Shape shape;
  for (const int64_t axis : order) {
    moves.push_back(source.position(axis));
    shape.push_back(value.shape()[axis]);
  }
  const auto without_ones = [&](Axes axes) {
    std::erase_if(axes, [&](int64_t axis) { return value.shape()[axis] == 1; });
    return axes;
  };
  const std::string name = without_ones(order) == without_ones(source.order)
                               ? reshaped(source.name, shape)
                               : emit("Transpose", {source.name}, {{"perm", moves}});
  return forms.emplace_back(name, order).name;
}

std::string GraphWriter::reshaped(const std::string& name, Shape shape) {
  if (const Axes batch = batch_axes(shape); batch.size() == 1) shape[batch[0]] = -1;
  return shape.empty() ? emit("Squeeze", {name}) : emit("Reshape", {name, integers(shape)});
}

std::string GraphWriter::plain(const ir::Value& value) {
  return ordered(value, ir::all_axes(value.rank()));
}

bool GraphWriter::is_stored(const ir::Value& value) {
  if (!stored_.contains(value)) {
    const bool is_source = value->op == ir::Op::constant ||
                           (value->op == ir::Op::iota && batch_axes(value.shape()).empty());
    const bool is_derived =
        rearranges(*value.node()) &&
        std::ranges::all_of(value->operands, [&](const ir::Value& x) { return is_stored(x); });
    stored_[value] = is_source || is_derived;
  }
  return stored_.at(value);
}

/// Only weights are initializers, which is how other tools tell what to train.
std::string GraphWriter::store(const ir::Value& value) {
  for (const ir::NodePtr& node : ir::nodes_behind({value})) {
    if (!node->attributes.flag("trainable")) continue;
    Constant& weight = root_.initializers.emplace_back(constant_of(fold(value)));
    return weight.name = take_name(join(split(node->attributes.text("name"), '/'), "."), names_);
  }
  return constant(fold(value));
}

std::string GraphWriter::emit(const std::string& op, Names inputs, Attributes attributes) {
  return emit(op, std::move(inputs), std::move(attributes), 1)[0];
}

// Named as PyTorch names them, by the layer's path.
Names GraphWriter::emit(const std::string& op, Names inputs, Attributes attributes,
                        size_t outputs) {
  const std::string name =
      take_name("/" + frontend::join_path(ir::OriginScope::current().layer, op), names_);
  Node& node =
      current_->nodes.emplace_back(op, std::move(inputs), Names{}, std::move(attributes), name);
  while (node.outputs.size() < outputs) node.outputs.push_back(take_name(name + "_output", names_));
  return node.outputs;
}

std::string GraphWriter::constant(const Array& values) {
  return emit("Constant", {}, {{"value", constant_of(values)}});
}

std::string GraphWriter::integers(const Integers& values) {
  const Shape sizes = bind_batch(values, 1);
  std::string fixed = emit("Constant", {}, {{"value_ints", sizes}});
  if (sizes == values) return fixed;
  Array is_batch_size(TensorType{DType::boolean, {std::ssize(values)}});
  for (const int64_t axis : batch_axes(values)) is_batch_size.set(axis, 1);
  return emit("Where", {constant(is_batch_size), emit("Mul", {fixed, batch_size()}), fixed});
}

std::string GraphWriter::batch_size() {
  if (!batch_size_.empty()) return batch_size_;
  Graph* const inner = std::exchange(current_, &root_);
  batch_size_ = emit("Shape", {root_.inputs[0].name}, {{"end", 1}});
  current_ = inner;
  return batch_size_;
}

Port GraphWriter::port(const std::string& name, const TensorType& type) {
  Port port{name, element_for(held_as(type.dtype)), std::vector<Dimension>{}};
  for (const int64_t size : type.shape) {
    const int64_t factor = bind_batch(size, 1);
    const std::string symbol =
        factor == 1 ? kBatchSymbol : fmt::format("{}*{}", factor, kBatchSymbol);
    port.shape->push_back(is_batch(size) ? Dimension{{}, symbol} : Dimension{size});
  }
  return port;
}

}  // namespace weft::onnx
