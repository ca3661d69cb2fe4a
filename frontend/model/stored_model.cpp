#include "weft/frontend/model/stored_model.h"

#include <charconv>

#include "weft/frontend/model/comparisons.h"
#include "weft/frontend/model/loss_scaling.h"
#include "weft/frontend/model/saved_optimizer.h"
#include "weft/frontend/model/training_info.h"
#include "weft/ir/build.h"
#include "weft/ir/rewrite.h"
#include "weft/ir/text.h"
#include "weft/runtime/files/model_file.h"
#include "weft/runtime/images/preparer.h"
#include "weft/runtime/images/stored_preprocessing.h"
#include "weft/runtime/images/suitability.h"
#include "weft/runtime/training.h"

namespace weft {
namespace frontend {
namespace {

namespace names = runtime::names;
using namespace ir;

constexpr const char* kForward = "forward.wir";
constexpr const char* kLoss = "loss.wir";
constexpr const char* kUpdate = "update.wir";
constexpr const char* kBatchSize = "batch.txt";
constexpr const char* kAccumulate = "accumulate.txt";

Values assignments_of(const Graph& graph) {
  Values assignments;
  for (const NodePtr& node : graph.nodes()) {
    if (node->has(kEffect)) assignments.emplace_back(node);
  }
  return assignments;
}

bool is_pinned(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const NodePtr& node) {
    return !node->origin.device.empty() || (node->region && is_pinned(*node->region));
  });
}

Graph unpinned(const Graph& graph) {
  return rewrite(graph, [](const NodePtr& node, Values operands) {
    const OriginScope scope(origin_on(""));
    return node->region ? clone_with_region(node, std::move(operands), unpinned(*node->region))
                        : clone(node, std::move(operands));
  });
}

/// The graphs "OUTPUT/loss", which also returns the loss's weight, and "OUTPUT/METRIC".
Module objectives_of(const ModelGraphs& graphs) {
  const OriginScope nowhere({});
  Module module;
  for (const Objective& objective : graphs.objectives) {
    const auto add = [&](const Graph& graph, const Values& outputs) {
      module.emplace_back(join_path(graphs.output_names[objective.output], graph.name()),
                          graph.inputs(), outputs, assignments_of(graph));
    };
    add(objective.loss, {objective.loss.outputs()[0], scalar(objective.weight)});
    for (const Graph& metric : objective.metrics) add(metric, metric.outputs());
  }
  return module;
}

/// By their members' names.
std::map<std::string, Module> stored_graphs_of(const ModelGraphs& graphs) {
  std::map<std::string, Module> modules{{kForward, {graphs.forward}}, {kUpdate, {graphs.update}}};
  if (!graphs.objectives.empty()) modules[kLoss] = objectives_of(graphs);
  return modules;
}

Preprocessing checked(Preprocessing preprocessing, const ModelGraphs& graphs) {
  preprocessing.check();
  if (preprocessing.is_active() || !preprocessing.input.empty()) {
    const runtime::TrainingInfo model = training_info(graphs);
    runtime::check_suits(preprocessing, runtime::prepared_input(preprocessing, model.inputs));
  }
  return preprocessing;
}

Comparison comparison_of(const Graph& stored) {
  return [stored](const Tensor& predictions, const Tensor& targets) {
    const OriginScope as_stored({.keeps_f32 = OriginScope::current().keeps_f32});
    return replay_comparison(stored, predictions, targets);
  };
}

/// Turns a file's graphs back into traced ones, whose state is Variables.
class ModelReader {
 public:
  explicit ModelReader(runtime::OpenModelFile file)
      : file_(std::move(file.rest)), unread_(std::move(file.unread)) {}

  Recipe read() {
    Recipe recipe{model()};
    TrainOptions& options = recipe.options;
    options.batch = count(kBatchSize);
    options.accumulate = count(kAccumulate);
    if (file_.definition.contains(kLoss)) options.outputs = objectives();
    if (recipe.model.output_names().size() == 1 && options.outputs.size() == 1 &&
        options.outputs.begin()->second.weight == 1) {
      const OutputOptions only = options.outputs.extract(options.outputs.begin()).mapped();
      options.loss = only.loss;
      options.metrics = only.metrics;
    }
    options.optimizer = optimizer();
    options.loss_scaling = stored_loss_scaling(file_.weights);
    options.preprocessing = runtime::stored_preprocessing(file_.definition);
    return recipe;
  }

  nn::Model model() {
    const Graph forward = with_variables(parsed(kForward)[0]);
    const Values& inputs = forward.inputs();
    const auto is_batch_of_samples = [](const Value& x) {
      return x.rank() > 0 && x.shape()[0] == kBatch;
    };
    require_signature(inputs.size() >= 2 &&
                          inputs.back().type() == TensorType{DType::boolean, {}} &&
                          std::all_of(inputs.begin(), inputs.end() - 1, is_batch_of_samples),
                      kForward);
    const EffectScope only_building;
    Values arguments;
    for (const Value& x : inputs) arguments.push_back(input(x.type(), x->attributes.text("name")));
    arguments.back() = Ambient::defaults().training;
    const Values outputs = replay(forward, arguments);
    arguments.pop_back();
    return {tensors_of(arguments), tensors_of(outputs)};
  }

 private:
  const std::string& member(const std::string& name) const {
    if (!file_.definition.contains(name)) fail("it has no {}", name);
    return file_.definition.at(name);
  }

  int64_t count(const std::string& name) const {
    const std::string& text = member(name);
    int64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    if (number < 1 || number > INT32_MAX)
      fail("its {} holds no number from 1 to {}", name, INT32_MAX);
    return number;
  }

  std::optional<Variable> take_weight(const std::string& name, const VariableOptions& options) {
    if (const auto stored = file_.weights.extract(name)) return Variable(stored.mapped(), options);
    const auto unread = unread_.extract(name);
    if (!unread) return std::nullopt;
    Variable made(unread.mapped().shape, Initializer{}, options);
    made.state()->cell->set_initial(unread.mapped().read);
    return made;
  }

  const Variable& variable(const Node& use) {
    const std::string& name = use.attributes.text("name");
    if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
    const size_t slash = name.rfind('/');
    const auto stored =
        take_weight(name, {name.substr(slash + 1), use.attributes.flag("trainable")});
    if (!stored || (use.op != Op::is_frozen && stored->type() != use.types[0]))
      fail("it has no weight '{}' of type {}", name, to_string(use.types[0]));

    const Variable& made = *stored;
    made.set_frozen(use.attributes.flag("frozen"));
    if (name.starts_with(names::kOptimizerPrefix)) {
      made.state()->belongs_to_optimizer = true;
      const std::string weight = name.substr(0, slash).erase(0, names::kOptimizerPrefix.size());
      if (variables_.contains(weight)) made.state()->weight = variables_.at(weight).state();
    }
    return variables_.emplace(name, made).first->second;
  }

  Module parsed(const std::string& name) const { return parse(member(name), name); }

  static void require_signature(bool is_right, const std::string& name) {
    if (!is_right) fail("its {} has the wrong inputs or outputs", name);
  }

  Graph with_variables(const Graph& graph) {
    return rewrite(graph, [&](const NodePtr& node, Values operands) {
      NodeSpec spec = *node;
      spec.operands = std::move(operands);
      const bool is_state =
          node->op == Op::read || node->op == Op::assign || node->op == Op::is_frozen;
      if (is_state && !node->attributes.text("name").starts_with(names::kRunPrefix))
        spec.owner = variable(*node).state();
      return make(std::move(spec));
    });
  }

  std::map<std::string, OutputOptions> objectives() {
    std::map<std::string, OutputOptions> outputs;
    for (const Graph& graph : parsed(kLoss)) {
      const size_t slash = graph.name().find('/');
      const std::string name = graph.name().substr(slash + 1);
      const bool is_loss = name == ModelGraphs::kLoss;
      require_signature(graph.inputs().size() >= 2 && graph.outputs().size() == (is_loss ? 2 : 1),
                        kLoss);
      OutputOptions& output = outputs[graph.name().substr(0, slash)];
      const Comparison function = comparison_of(with_variables(graph));
      if (is_loss) {
        output.loss = {function, targets_of(graph)};
        output.weight = graph.outputs()[1]->attributes.array("value").item();
      } else if (name == ModelGraphs::kAccuracy && output.loss.accuracy()) {
        output.loss = {output.loss.function(), output.loss.targets(), function};
      } else {
        output.metrics.emplace_back(name, function);
      }
    }
    return outputs;
  }

  Optimizer optimizer() {
    const Graph update = with_variables(parsed(kUpdate)[0]);
    const auto known = [&](const std::string& name) {
      if (!variables_.contains(name)) fail("its graphs do not use '{}'", name);
      return variables_.at(name);
    };
    Variables weights;
    for (const Value& gradient : update.inputs())
      weights.push_back(known(gradient->attributes.text("name")));
    // A model with nothing to train has never read its learning rate.
    if (weights.empty()) return Adam{};
    return {SavedOptimizer{update, weights}, known(names::kLearningRate)};
  }

  runtime::ModelFile file_;
  std::map<std::string, runtime::OpenModelFile::Unread> unread_;
  std::map<std::string, Variable> variables_;
};

Recipe read_model(runtime::OpenModelFile file, const std::string& path) {
  ModelReader reader(std::move(file));
  const OriginScope nowhere({});
  try {
    return reader.read();
  } catch (const Error& error) {
    fail("cannot load {}: {}; upgrade Weft if a later one wrote it, or else use a good copy", path,
         error.what());
  }
}

}  // namespace

runtime::ModelDefinition pinned_graphs_of(const ModelGraphs& graphs) {
  runtime::ModelDefinition texts;
  for (const auto& [member, module] : stored_graphs_of(graphs)) {
    if (std::ranges::any_of(module, is_pinned)) texts[member] = to_string(module);
  }
  return texts;
}

runtime::ModelDefinition definition_of(const ModelGraphs& graphs, const TrainOptions& options) {
  runtime::ModelDefinition definition{{kAccumulate, fmt::format("{}\n", options.accumulate)}};
  for (auto& [member, module] : stored_graphs_of(graphs)) {
    std::ranges::transform(module, module.begin(), unpinned);
    definition[member] = to_string(module);
  }
  runtime::store_preprocessing(checked(options.preprocessing, graphs), definition);
  return definition;
}

void store_batch(int64_t batch, runtime::ModelDefinition& definition) {
  definition[kBatchSize] = fmt::format("{}\n", batch);
}

nn::Model model_of(runtime::ModelDefinition definition, std::map<std::string, Array> weights) {
  const OriginScope nowhere({});
  return ModelReader(runtime::OpenModelFile{{std::move(definition), std::move(weights)}}).model();
}

Recipe recipe_in(runtime::ModelDefinition definition, std::map<std::string, Array> state) {
  const OriginScope nowhere({});
  return ModelReader(runtime::OpenModelFile{{std::move(definition), std::move(state)}}).read();
}

}  // namespace frontend

Recipe load_model(const std::string& path) {
  return frontend::read_model({runtime::load_model_file(path)}, path);
}

Recipe open_model(const std::string& path) {
  return frontend::read_model(runtime::open_model_file(path), path);
}

}  // namespace weft
