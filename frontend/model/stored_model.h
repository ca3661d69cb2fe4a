#pragma once

#include "weft/frontend/model/graphs.h"
#include "weft/runtime/training_info.h"

namespace weft::frontend {

/// The members of a `.weft` file besides its weights. `load_model` reads them back. Device scopes
/// are left out, so that the file runs on any machine. Throws if the preprocessing does not suit
/// the model.
runtime::ModelDefinition definition_of(const ModelGraphs& graphs, const TrainOptions& options);
/// Those of its members that have device scopes, with the scopes left in.
runtime::ModelDefinition pinned_graphs_of(const ModelGraphs& graphs);
/// Adds the batch size, which is not known until the model has been fitted to its memory.
void store_batch(int64_t batch, runtime::ModelDefinition& definition);

/// The model of a definition, with copies of these weights.
nn::Model model_of(runtime::ModelDefinition definition, std::map<std::string, Array> weights);
/// Likewise with the way to train it, for which `state` must have the optimizer's too.
Recipe recipe_in(runtime::ModelDefinition definition, std::map<std::string, Array> state);

}  // namespace weft::frontend
