#pragma once

#include "weft/runtime/fit/live_model.h"
#include "weft/runtime/fit/options.h"
#include "weft/runtime/fit/record.h"

namespace weft::runtime {

/// What the result of this `fit` depends on, but for its callbacks and its graphs. Checkpoints hold
/// these texts, so they never change, nor do the `to_string`s that make them. A setting that is
/// added must be empty at its default, and have `names::kReservedPrefix`.
Settings settings_of(const LiveModel& model, const Dataset& data, const FitOptions& options);
/// Of the labels and a few samples, for the training data and any validation data.
Settings checksums_of(const Dataset& data, const FitOptions& options);

/// A run's settings with checksums of its data and graphs, for ranks to compare.
Settings in_brief(const RunRecord& run, const ModelDefinition& definition);
/// The size of the data, and a checksum of its labels and of so many samples.
std::string data_fingerprint(const Dataset& data, int64_t samples);

/// This process, at this moment.
RunStart describe_start(const Program& program, int64_t steps_done);

}  // namespace weft::runtime
