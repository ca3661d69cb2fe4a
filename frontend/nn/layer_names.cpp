#include "weft/frontend/nn/layer_names.h"

#include <mutex>
#include <utility>

#include "weft/frontend/tracing/variable_table.h"
#include "weft/ir/rewrite.h"

namespace weft::frontend {
namespace {

using namespace ir;

size_t outermost_length(const std::string& path) { return std::min(path.find('/'), path.size()); }

class NameSettler {
 public:
  explicit NameSettler(const Graph& graph) {
    collect(graph);
    // Names that the user may already rely on go first.
    for (const LayerName* layer : layers_) {
      if (layer->base.empty() && taken_.try_emplace(layer->text).second)
        names_[layer] = layer->text;
    }
    taken_.merge(unowned_);
    for (LayerName* layer : layers_) {
      if (!layer->base.empty()) {
        *layer = {take_name(layer->base, taken_)};
        names_[layer] = layer->text;
      }
      if (names_[layer].empty()) names_[layer] = take_name(layer->text, taken_);
    }
  }

  bool has_work() const { return !layers_.empty(); }

  Graph renamed(const Graph& graph, Values inputs) const {
    return Rewriter(graph, std::move(inputs))
        .apply_all([this](const NodePtr& node, Values operands) {
          return renamed(node, std::move(operands));
        })
        .finish();
  }

 private:
  void collect(const Graph& graph) {
    for (const NodePtr& node : graph.nodes()) {
      const std::string& path = node->origin.layer;
      auto* layer = static_cast<LayerName*>(node->origin.layer_owner.get());
      if (layer == nullptr) unowned_.try_emplace(path.substr(0, outermost_length(path)));
      if (layer != nullptr && names_.try_emplace(layer).second) layers_.push_back(layer);
      if (node->region) collect(*node->region);
    }
  }

  Values renamed(const NodePtr& node, Values operands) const {
    const Ambient& ambient = Ambient::defaults();
    if (Value(node) == ambient.training || Value(node) == ambient.iteration) return {Value(node)};
    Origin origin = node->origin;
    if (const auto layer = names_.find(std::exchange(origin.layer_owner, nullptr).get());
        layer != names_.end())
      origin.layer.replace(0, outermost_length(origin.layer), layer->second);
    const OriginScope scope(origin);
    if (!node->region) return clone(node, std::move(operands));
    Values inputs;
    for (const Value& input : node->region->inputs())
      inputs.push_back(renamed(input.node(), {})[0]);
    return clone_with_region(node, std::move(operands), renamed(*node->region, inputs));
  }

  std::vector<LayerName*> layers_;  ///< In the order of their first calls.
  std::map<const void*, std::string> names_;
  TakenNames unowned_;  ///< Of nodes that an importer has put under a layer's name.
  TakenNames taken_;
};

}  // namespace

void LayerName::make_provisional(const std::string& by_class) {
  static std::mutex mutex;
  static TakenNames taken;
  const std::lock_guard lock(mutex);
  base = by_class;
  text = take_name(by_class, taken);
}

Graph with_settled_names(const Graph& graph) {
  const NameSettler settler(graph);
  return settler.has_work() ? settler.renamed(graph, graph.inputs()) : graph;
}

}  // namespace weft::frontend
