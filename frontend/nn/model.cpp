#include "weft/frontend/nn/model.h"

#include "weft/frontend/nn/layer_names.h"
#include "weft/frontend/tracing/variable_table.h"
#include "weft/ir/build.h"
#include "weft/support/text.h"

namespace weft::nn {
namespace {

using namespace frontend;

bool ends_a_layer(const ir::Node& node) {
  return node.op == ir::Op::identity && node.attributes.entries().contains("layer");
}

/// The name of the layer whose result `value` is, or nothing.
std::string returning_layer(ir::Value value) {
  while (value->op == ir::Op::identity && !ends_a_layer(*value.node()))
    value = ir::Value(value->operands[0]);
  const std::string& path = value->origin.layer;
  return value->op == ir::Op::identity ? path.substr(path.rfind('/') + 1) : "";
}

}  // namespace

Tensor input(const Shape& sample, DType dtype, const std::string& name, Here where) {
  const CallSite site(where);
  if (!name.empty()) check_name(name);
  if (std::ranges::any_of(sample, [](int64_t dim) { return dim < 1; })) {
    reject("a sample cannot have the shape {}; give sizes of 1 or more, and leave out the batch",
           to_string(sample));
  }
  Shape shape = sample;
  shape.insert(shape.begin(), kBatch);
  return Tensor(ir::input({dtype, shape}, name));
}

Model::Model(const TensorList& inputs, const TensorList& outputs, Here where)
    : Module("", where),
      graph_(std::make_shared<ir::Graph>("forward", values_of(inputs), values_of(outputs))) {
  const CallSite site(where);
  if (inputs.empty() || outputs.empty()) reject("a Model needs at least one input and one output");
  ir::ValueSet seen;
  for (const ir::Value& x : graph_->inputs()) {
    if (x->op != ir::Op::input || batch_axes(x.shape()) != Axes{0})
      reject("a Model's input must come straight from nn::input");
    if (!seen.insert(x).second) reject("the input {} is listed twice", to_string(x.type()));
  }
  std::set<std::string> names;
  for (const Input& x : Model::inputs()) {
    if (!names.insert(x.name).second) reject("two inputs are named '{}'; rename one", x.name);
  }
  for (const ir::NodePtr& node : graph_->nodes()) {
    if (node->op != ir::Op::input) continue;
    reject("the output depends on another input, {}, than the Model's; list it among them",
           to_string(node->types[0]));
  }
  graph_ = std::make_shared<ir::Graph>(with_settled_names(*graph_));
  call_as_root(*this, inputs);  // Lists the variables.
}

Model::Model(const Module& module, const Shape& sample, DType dtype)
    : Model(of(module, {{sample, dtype}})) {}

Model Model::of(const Module& module, const std::vector<Input>& inputs) {
  const AmbientScope undecided(Ambient::defaults());
  Tensors tensors;
  for (const Input& x : inputs) tensors.push_back(input(x.shape, x.dtype, x.name));
  return {tensors, call_as_root(module, tensors)};
}

Model Model::up_to(const std::string& path) const {
  Tensors results;
  std::vector<std::string> paths;
  for (const ir::NodePtr& node : graph_->nodes()) {
    if (!ends_a_layer(*node)) continue;
    paths.push_back(node->origin.layer);
    if (paths.back() == path) results.emplace_back(ir::Value(node));
  }
  if (results.empty()) fail("there is no layer '{}'; this model has: {}", path, join(paths, ", "));
  return {tensors_of(graph_->inputs()), results};
}

std::vector<Input> Model::inputs() const {
  std::vector<Input> inputs;
  for (const ir::Value& x : graph_->inputs()) {
    std::string name = x->attributes.text("name");
    if (name.empty()) name = graph_->inputs().size() == 1 ? "x" : fmt::format("x{}", inputs.size());
    inputs.push_back({{x.shape().begin() + 1, x.shape().end()}, x.dtype(), name});
  }
  return inputs;
}

std::vector<TensorType> Model::output_types() const { return types_of(graph_->outputs()); }

std::vector<std::string> Model::output_names() const {
  TakenNames taken;
  for (const Input& x : inputs()) taken.try_emplace(x.name);
  if (graph_->outputs().size() == 1) return {take_name("y", taken)};
  std::vector<std::string> names;
  for (const ir::Value& output : graph_->outputs()) {
    const std::string layer = returning_layer(output);
    names.push_back(take_name(layer.empty() ? fmt::format("y{}", names.size()) : layer, taken));
  }
  return names;
}

Tensors Model::forward_all(const Tensors& inputs) const {
  if (inputs.size() != graph_->inputs().size())
    reject("this model takes {} inputs, not {}", graph_->inputs().size(), inputs.size());
  ir::Values arguments;
  for (const Tensor& x : inputs) {
    const TensorType& wanted = graph_->inputs()[arguments.size()].type();
    if (x.rank() == 0 || x.shape() != bind_batch(wanted.shape, inputs[0].dim(0)) ||
        x.dtype() > wanted.dtype) {
      reject("this model takes {}, not {}; reshape or cast the input", to_string(wanted),
             to_string(x.type()));
    }
    if (!mask_of(x).empty()) {
      reject(
          "the input has a mask, but this Model was traced without one; call its layers "
          "themselves, or take the mask off with `nn::with_mask(x, {{}})`");
    }
    arguments.push_back(ir::cast(x.value(), wanted.dtype));
  }
  return tensors_of(replay(*graph_, arguments));
}

}  // namespace weft::nn
