#pragma once

#include <string>
#include <string_view>

#include "weft/runtime/program.h"
#include "weft/runtime/state_cell.h"

// What a compiled model and the training loop agree on.
namespace weft::runtime {
namespace names {

// The entry points. Their ports are named as TrainingInfo says, and `Dataset::weights_name`.

/// (inputs, targets and weights): one optimizer step, which also adds to the tallies. When batches
/// are accumulated, it only adds to the gradients, and a step is kCount for each batch, then kTrain
/// for each, then kUpdate.
inline constexpr const char* kTrain = "train";
/// (inputs, or nothing if no loss is masked): counts what the step's losses are means over.
inline constexpr const char* kCount = "count";
inline constexpr const char* kUpdate = "update";
/// (inputs, targets and weights): adds to the tallies.
inline constexpr const char* kEvaluate = "evaluate";
/// (inputs) -> outputs
inline constexpr const char* kPredict = "predict";

/// No metric or setting of a user's starts so, which leaves a later release free to add its own.
inline constexpr std::string_view kReservedPrefix = "weft_";

inline constexpr std::string_view kOptimizerPrefix = "optimizer/";
/// i32: the steps taken so far.
inline constexpr const char* kStep = "optimizer/step";
inline constexpr const char* kLearningRate = "optimizer/learning_rate";
/// f32. Only a program that scales its loss has it.
inline constexpr const char* kLossScale = "optimizer/loss_scale";

/// State that belongs to one run and is not saved with the model.
inline constexpr std::string_view kRunPrefix = "run/";
/// Followed by a weight's name: the sum of its gradients over the batches of a step.
inline constexpr std::string_view kGradientPrefix = "run/gradient/";
inline constexpr const char* kSeed = "run/seed";
/// i32: what random ops count their runs by. In training, a count of batches takes its place.
inline constexpr const char* kRunCount = "run/count";
/// f32: the total and the count of each tally since the loop last cleared them. The first counts
/// samples.
inline constexpr const char* kTallies = "run/tallies";
/// i32: the steps that overflowed, and so were skipped.
inline constexpr const char* kSkippedSteps = "run/skipped_steps";
/// i32: how many of the latest steps were all skipped at the smallest loss scale.
inline constexpr const char* kStalledSteps = "run/stalled_steps";

}  // namespace names

/// Whether the state of this name is the model's own, and not the optimizer's or the run's.
inline bool is_weight(std::string_view name) {
  return !name.starts_with(names::kOptimizerPrefix) && !name.starts_with(names::kRunPrefix);
}

/// Throws unless `rate` is finite and not negative.
void check_learning_rate(double rate);

/// That of the run. 0 if it has none.
uint32_t seed_of(const StateCells& state);

/// Null if there is no state of this name.
StateCell* find_cell(const StateCells& state, const std::string& name);

}  // namespace weft::runtime
