#pragma once

#include "weft/frontend/train.h"
#include "weft/ir/graph.h"
#include "weft/runtime/state_cell.h"
#include "weft/runtime/training_info.h"

namespace weft::frontend {

/// All of a trainer that is the same on any devices.
struct TracedJob {
  ir::Module entry_points;
  runtime::TrainingInfo training;  ///< Its model lacks the batch size.
  runtime::StateCells state;  ///< The model's own weights, and a copy of the optimizer's state.
  runtime::ModelDefinition pinned_graphs;  ///< See `pinned_graphs_of`.
};

TracedJob trace_job(const nn::Module& model, const TrainOptions& options);

}  // namespace weft::frontend
