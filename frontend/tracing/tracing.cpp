#include "weft/frontend/tracing/tracing.h"

#include <utility>

#include "weft/ir/build.h"
#include "weft/ir/rewrite.h"

namespace weft::frontend {
namespace {

using namespace ir;

thread_local Ambient current_ambient = Ambient::defaults();
thread_local EffectScope* current_effects = nullptr;

/// Weft's sources and headers, and the standard library's, through which it calls activations. The
/// zoo's models are written as a user's are, and count as such.
bool is_library_file(std::string_view path) {
  constexpr std::string_view kFolder = "frontend/";
  const std::string_view this_file = std::source_location::current().file_name();
  const std::string_view sources = this_file.substr(0, this_file.rfind(kFolder) + kFolder.size());
  if (path.starts_with(sources)) return !path.substr(sources.size()).starts_with("zoo");
  return path.find("/weft/frontend/") != std::string_view::npos ||
         path.find("/c++/") != std::string_view::npos;
}

Origin origin_at(const std::source_location& where) {
  Origin origin = OriginScope::current();
  const std::string_view path = where.file_name();
  if (where.line() == 0 || is_library_file(path)) return origin;
  origin.file = path.substr(path.rfind('/') + 1);
  origin.line = where.line();
  return origin;
}

/// State stays on its own device.
Origin nested(const Node& node, const Origin& outer) {
  Origin origin = node.origin;
  origin.layer = join_path(outer.layer, origin.layer);
  if (!outer.layer.empty()) origin.layer_owner = outer.layer_owner;
  if (origin.file.empty()) std::tie(origin.file, origin.line) = std::tie(outer.file, outer.line);
  if (origin.device.empty() && node.op != Op::read && node.op != Op::assign)
    origin.device = outer.device;
  origin.keeps_f32 = origin.keeps_f32 || outer.keeps_f32;
  return origin;
}

struct Replayer {
  Values operator()(const NodePtr& node, Values operands) const {
    const OriginScope scope(nested(*node, outer));
    if (Value(node) == Ambient::defaults().training) return {current_ambient.training};
    if (Value(node) == Ambient::defaults().iteration) return {current_ambient.iteration};
    if (node->op == Op::row_count && batch != kBatch) return {dimension_size(batch)};
    if (node->region) {
      Values inputs;
      for (const Value& input : node->region->inputs())
        inputs.push_back((*this)(input.node(), {})[0]);
      return clone_with_region(node, std::move(operands),
                               Rewriter(*node->region, inputs).apply_all(*this).finish());
    }
    NodeSpec spec = *node;
    spec.operands = std::move(operands);
    for (TensorType& type : spec.types) type.shape = bind_batch(type.shape, batch);
    return make(std::move(spec));
  }

  Origin outer;
  int64_t batch;
};

}  // namespace

CallSite::CallSite(const std::source_location& where) : OriginScope(origin_at(where)) {}

Origin origin_on(const std::string& device) {
  Origin origin = OriginScope::current();
  origin.device = device;
  return origin;
}

std::string join_path(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "/" + inner;
}

const Ambient& Ambient::defaults() {
  static const Ambient kDefaults = [] {
    const OriginScope nowhere({});
    return Ambient{scalar(0, DType::boolean), scalar(0, DType::i32)};
  }();
  return kDefaults;
}

const Ambient& Ambient::current() { return current_ambient; }

AmbientScope::AmbientScope(Ambient ambient)
    : outer_(std::exchange(current_ambient, std::move(ambient))) {}

AmbientScope::~AmbientScope() { current_ambient = std::move(outer_); }

EffectScope::EffectScope() : outer_(std::exchange(current_effects, this)) {}

EffectScope::~EffectScope() { current_effects = outer_; }

EffectScope* EffectScope::current() { return current_effects; }

Values replay(const Graph& graph, const Values& arguments) {
  const bool has_batch = !arguments.empty() && !batch_axes(graph.inputs()[0].shape()).empty();
  Rewriter rewriter(graph, arguments);
  rewriter.apply_all(
      Replayer{OriginScope::current(), has_batch ? arguments[0].shape()[0] : kBatch});
  if (current_effects != nullptr)
    std::ranges::copy(rewriter.effects(), std::back_inserter(current_effects->assignments));
  return rewriter.outputs();
}

Value add_to_state(const std::string& name, const Value& amount) {
  const Value old = apply_as(amount.type(), Op::read, {}, {{"name", name}});
  return apply_as(amount.type(), Op::assign, {old + amount}, old->attributes);
}

uint64_t serial_now() { return scalar(0)->serial; }

bool needs_arguments(const Value& value) {
  return std::ranges::any_of(nodes_behind({value}), [](const NodePtr& node) {
    return node->op == Op::input || node->op == Op::row_count ||
           !batch_axes(node->types[0].shape).empty();
  });
}

int64_t axis_in(const Tensor& x, int64_t axis, int64_t extra) {
  const int64_t rank = x.rank() + extra;
  if (rank == 0) reject("{} is a single number and has no axis {}", to_string(x.type()), axis);
  if (axis < -rank || axis >= rank)
    reject("axis {} does not fit {}; use {} to {}", axis, to_string(x.type()), -rank, rank - 1);
  return axis < 0 ? axis + rank : axis;
}

Values values_of(const Tensors& tensors) {
  Values values;
  for (const Tensor& tensor : tensors) values.push_back(tensor.value());
  return values;
}

Tensors tensors_of(const Values& values) { return Tensors(values.begin(), values.end()); }

}  // namespace weft::frontend
