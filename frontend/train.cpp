#include "weft/frontend/train.h"

#include "weft/frontend/compiler/compiler.h"
#include "weft/frontend/model/entry_points.h"
#include "weft/frontend/model/plan_program.h"
#include "weft/frontend/model/stored_model.h"
#include "weft/frontend/model/traced_job.h"
#include "weft/runtime/fit/live_model.h"
#include "weft/runtime/ranks/ranks.h"

namespace weft {

using namespace frontend;

namespace {

/// What a trainer was compiled from, but does not save.
struct Unsaved {
  TrainOptions options;
  runtime::ModelDefinition pinned_graphs;
};

/// `options` with those settings of `given` that a `.weft` file does not hold, but for debugging's.
TrainOptions with_unsaved(TrainOptions options, const TrainOptions& given) {
  options.phases = given.phases;
  options.devices = given.devices;
  options.memory = given.memory;
  options.precision = given.precision;
  options.loss_scaling.enabled = given.loss_scaling.enabled;
  options.seed = given.seed;
  options.inference_only = given.inference_only;
  options.host = given.host;
  options.gpu = given.gpu;
  options.announce = given.announce;
  return options;
}

}  // namespace

Trainer compile(const nn::Module& model, const TrainOptions& options) {
  auto [graphs, info, cells, pinned_graphs] = trace_job(model, options);
  Executable executable = Compilation::of(options, options.batch, rank_count()).build(graphs);
  store_batch(executable.program.batch, info.model);
  executable.program.training = std::move(info);
  const auto compiler = executable.compiler;
  Trainer trainer(std::move(executable).start(std::move(cells), options.seed));
  runtime::LiveModel& live = trainer.live_model();
  live.refit = [compiler](auto& session, const auto& arithmetic) {
    refit(*compiler, session, arithmetic);
  };
  live.checked_copy = [compiler](auto& session) { return checked_copy(*compiler, session); };
  live.unsaved = Unsaved{with_unsaved({}, options), std::move(pinned_graphs)};
  return trainer;
}

Recipe recipe_of(const Trainer& trainer) {
  const runtime::LiveModel& live = trainer.live_model();
  runtime::ModelView view = live.view();
  std::map<std::string, Array> state;
  for (const auto& [name, source] : view.weights) state[name] = trainer.state(name);
  const auto& unsaved = std::any_cast<const Unsaved&>(live.unsaved);
  for (const auto& [member, text] : unsaved.pinned_graphs) view.definition[member] = text;
  Recipe recipe = recipe_in(std::move(view.definition), std::move(state));
  recipe.options = with_unsaved(recipe.options, unsaved.options);
  return recipe;
}

MemoryPlan plan(const nn::Module& model, const TrainOptions& options) {
  return MemoryPlan(plan_program(model, options));
}

runtime::Program frontend::plan_program(const nn::Module& model, const TrainOptions& options) {
  runtime::Program program = Compilation::of(options, options.batch, rank_count())
                                 .plan(entry_points(trace_model(model, options), options));
  program.training.accumulate = options.accumulate;
  return program;
}

}  // namespace weft
