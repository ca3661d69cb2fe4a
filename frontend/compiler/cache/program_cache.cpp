#include "weft/frontend/compiler/cache/program_cache.h"

#include "weft/frontend/compiler/cache/build_identity.h"
#include "weft/runtime/files/program_file.h"

namespace weft::frontend {
namespace {

using namespace ir;

/// Covers more than the text form, which lacks the stages and the inputs' origins, and is quicker.
/// The structured bindings fail to compile if a field is left out.
class GraphDigest {
 public:
  explicit GraphDigest(Digest& digest) : digest_(digest) {}

  void add(const Graph& graph) {
    digest_.add(graph.name(), graph.inputs().size(), graph.nodes().size());
    for (const Value& input : graph.inputs()) add(*input.node());
    for (const NodePtr& node : graph.nodes()) add(*node);
    add(graph.outputs());
  }

 private:
  void add(const Node& node) {
    const auto& [op, operands, attributes, types, region, owner] =
        static_cast<const NodeSpec&>(node);
    const auto& [layer, file, line, device, keeps_f32, stage, layer_owner] = node.origin;
    digest_.add(op, layer, file, line, device, keeps_f32, stage);
    add(operands);
    digest_.add(attributes.entries().size(), types.size(), region != nullptr);
    for (const auto& [name, attribute] : attributes.entries()) {
      digest_.add(name, attribute.index());
      std::visit([&](const auto& value) { add_attribute(value); }, attribute);
    }
    for (const TensorType& type : types) digest_.add(type.dtype, type.shape);
    if (region) GraphDigest(digest_).add(*region);
    numbers_.emplace(&node, numbers_.size());
  }

  void add(const Values& values) {
    digest_.add(values.size());
    for (const Value& value : values) digest_.add(numbers_.at(value.node().get()), value.index());
  }

  void add_attribute(const auto& value) { digest_.add(value); }
  void add_attribute(const Array& array) {
    const std::span<const std::byte> bytes = array.bytes();
    digest_.add(array.dtype(), array.shape(),
                std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
  }

  Digest& digest_;
  std::unordered_map<const Node*, size_t> numbers_;
};

/// A graph without inputs, such as that of `Tensor::eval`, has its data in its constants. Keeping
/// each of those would only push out the models.
bool is_worth_keeping(const Module& module) {
  return std::ranges::any_of(module, [](const Graph& graph) { return !graph.inputs().empty(); });
}

}  // namespace

ProgramCache::ProgramCache(const Module& module) {
  if (!build_identity().empty() && is_worth_keeping(module))
    folder_ = CacheFolder::from_environment();
  if (!folder_) return;
  Digest digest;
  for (const Graph& graph : module) GraphDigest(digest).add(graph);
  module_digest_ = digest.hex();
}

runtime::Program ProgramCache::get(Digest settings,
                                   const std::function<runtime::Program()>& compile) const {
  if (!folder_) return compile();
  const std::string key = settings.add(module_digest_, build_identity()).hex();
  if (const std::optional<std::string> stored = folder_->find(key))
    return runtime::decode_program(*stored, folder_->path() / key);
  runtime::Program program = compile();
  folder_->store(key, runtime::encode_program(program));
  return program;
}

}  // namespace weft::frontend
