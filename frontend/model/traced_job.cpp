#include "weft/frontend/model/traced_job.h"

#include "weft/frontend/compiler/precision_names.h"
#include "weft/frontend/model/entry_points.h"
#include "weft/frontend/model/graph_description.h"
#include "weft/frontend/model/loss_scaling.h"
#include "weft/frontend/model/stored_model.h"
#include "weft/frontend/model/training_info.h"

namespace weft::frontend {

TracedJob trace_job(const nn::Module& model, const TrainOptions& options) {
  const ModelGraphs graphs = trace_model(model, options);
  runtime::TrainingInfo info = training_info(graphs);
  info.accumulate = options.accumulate;
  info.precision = kPrecisions[static_cast<size_t>(options.precision)];
  info.graph = describe_graph(graphs);
  info.model = definition_of(graphs, options);

  graphs.variables.seed(options.seed);
  runtime::StateCells cells = graphs.variables.cells();
  for (const auto& [name, variable] : graphs.variables.entries()) {
    if (variable.state()->belongs_to_optimizer) cells[name] = cells[name]->clone();
  }
  if (scales_loss(options)) cells.merge(loss_scale_cells(options.loss_scaling));
  return {entry_points(graphs, options), std::move(info), std::move(cells),
          pinned_graphs_of(graphs)};
}

}  // namespace weft::frontend
