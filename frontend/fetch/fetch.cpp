#include "weft/frontend/fetch.h"

#include "weft/frontend/compiler/compiler.h"
#include "weft/frontend/fetch/probe.h"
#include "weft/frontend/model/training_info.h"
#include "weft/ir/build.h"
#include "weft/runtime/data/loader.h"
#include "weft/runtime/training.h"

namespace weft {
namespace {

using namespace frontend;
using namespace runtime;

ModelGraphs traced_for_inference(const nn::Module& model, TrainOptions options) {
  options.inference_only = true;
  return trace_model(model, options);
}

/// One tensor of all the samples, gathered from those of the batches.
class Collector {
 public:
  Collector(const TensorType& type, int64_t samples, bool is_gradient)
      : samples_(static_cast<double>(samples)),
        is_gradient_(is_gradient),
        whole_(TensorType{type.dtype, bind_batch(type.shape, samples)}),
        sums_(batch_axes(type.shape).empty() ? whole_.size() : 0) {}

  void add(Array part, int64_t rows) {
    for (int64_t i = 0; i < std::ssize(sums_); ++i) sums_[i] += part.at(i) * rows;
    if (!sums_.empty()) return;
    if (is_gradient_) {
      for (float& slope : part.values<float>()) slope *= rows / samples_;
    }
    std::ranges::copy(part.bytes(), whole_.bytes().begin() + filled_);
    filled_ += std::ssize(part.bytes());
  }

  Array finish() {
    for (int64_t i = 0; i < std::ssize(sums_); ++i) whole_.set(i, sums_[i] / samples_);
    return whole_;
  }

 private:
  double samples_;
  bool is_gradient_;
  Array whole_;
  std::vector<double> sums_;  ///< If it has no rows.
  int64_t filled_ = 0;        ///< In bytes, if it has.
};

}  // namespace

Tensor named(const Arg& x, const std::string& name) {
  const CallSite site(x.where);
  check_name(name);
  return Tensor(ir::apply(ir::Op::identity, {x.value()}, {{kTensorName, name}}));
}

Tensor fetch(const Arg& result, const std::string& name) {
  const CallSite site(result.where);
  const ir::Graph graph("", {}, {result.value()});
  VariableTable variables;
  variables.add(graph.nodes());
  const NamedValues values(graph, variables);
  const NamedValue& found = values.at(name);
  if (!found.iterations.empty())
    reject("'{}' is inside a loop; make it one of the outputs of that `scan`", name);
  return Tensor(found.value);
}

std::map<std::string, Array> fetch(const nn::Module& model, const TrainOptions& options,
                                   const Dataset& data, const std::vector<std::string>& names,
                                   const FetchOptions& how) {
  if (names.empty()) fail("there is nothing to fetch; give one name or more");
  const ModelGraphs graphs = traced_for_inference(model, options);
  const Probe probe(graphs, options, how);
  const ir::Graph graph = probe.graph_for(names);
  Executable executable = Compilation::of(options, options.batch).build({graph});
  executable.program.training = training_info(graphs);
  const bool needs_targets = graph.inputs().size() > graphs.inputs().size();
  Loader loader(data, executable.program, options.preprocessing,
                {.use = needs_targets ? Use::evaluate : Use::predict, .workers = how.workers});

  graphs.variables.seed(options.seed);
  StateCells cells = graphs.variables.cells();
  const auto runs = std::make_shared<StateCell>(TensorType{DType::i32, {}});
  cells[names::kRunCount] = runs;
  const std::shared_ptr<Session> session = std::move(executable).start(cells, options.seed);
  const Entry& entry = session->entry(graph.name());

  std::vector<Collector> collectors;
  for (size_t i = 0; i < names.size(); ++i)
    collectors.emplace_back(entry.outputs[i].type, loader.samples(), probe.is_gradient(names[i]));
  loader.begin_epoch();
  while (const Batch* batch = loader.next()) {
    session->set_rows(batch->size);
    batch->write(*session, entry, 0, batch->size);
    session->run(entry);
    for (size_t i = 0; i < names.size(); ++i)
      collectors[i].add(session->read(entry.outputs[i]), batch->size);
    runs->set_item(runs->item() + 1);  // Each batch has random numbers of its own.
  }
  std::map<std::string, Array> tensors;
  for (size_t i = 0; i < names.size(); ++i) tensors[names[i]] = collectors[i].finish();
  return tensors;
}

std::map<std::string, Array> fetch(const Trainer& trainer, const Dataset& data,
                                   const std::vector<std::string>& names, const FetchOptions& how) {
  const auto [model, options] = recipe_of(trainer);
  return fetch(model, options, data, names, how);
}

std::vector<TensorName> tensor_names(const nn::Module& model, const TrainOptions& options) {
  return Probe(traced_for_inference(model, options), options, {}).names();
}

}  // namespace weft
