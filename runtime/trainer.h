#pragma once

#include <functional>
#include <memory>
#include <string>

#include "weft/runtime/fit/options.h"
#include "weft/runtime/images/preprocessing.h"
#include "weft/runtime/memory/memory_plan.h"
#include "weft/runtime/profile/profile.h"

namespace weft {

namespace runtime {
struct Program;
class LiveModel;
class Session;
}  // namespace runtime

/// How `evaluate` and `predict` read their data.
struct InferenceOptions {
  std::optional<int64_t> workers;  ///< As in FitOptions.
};

/// A compiled model on its devices, from `compile`. Training changes the weights of the model it
/// came from. Copies are the same trainer, and the last one frees the devices. Use it from one
/// thread at a time.
class Trainer {
 public:
  /// Trains for `options.epochs` more epochs, or until a resumed run has that many. The data is
  /// checked before the first update.
  History fit(const Dataset& data, const FitOptions& options = {});
  /// One optimizer step on at most a batch of samples, or as many batches as are accumulated.
  Metrics train_step(const Dataset& batch);
  /// The loss and the metrics over all samples. It changes no weight.
  Metrics evaluate(const Dataset& data, const InferenceOptions& options = {});
  /// One row per sample, in order. Throws for a model with several outputs.
  Array predict(const Array& x, const InferenceOptions& options = {});
  Array predict(const Dataset& inputs, const InferenceOptions& options = {});
  /// Likewise, for each output by its name.
  std::map<std::string, Array> predict_all(const Dataset& inputs,
                                           const InferenceOptions& options = {});

  /// Throws what `evaluate` would for this data or, if the model has no loss, what `predict` would.
  void check(const Dataset& data) const;

  /// The seconds that each training step takes on a random batch that is already on the devices.
  /// Changes the weights. `keep_going` is asked after each step, with its time.
  void time_steps(const std::function<bool(double seconds)>& keep_going);

  /// Measures all that the trainer does from now until `finish_profile`.
  void start_profile();
  /// Throws if none was started.
  Profile finish_profile();

  /// The optimizer's, before any `decay`.
  double learning_rate() const;
  /// From the next step on. Compiles nothing.
  void set_learning_rate(double rate);
  /// The name of the fine-tuning phase. Empty if the model was compiled without any.
  std::string phase() const;
  /// From the next step on. Compiles nothing. Throws unless it is one of `TrainOptions::phases`.
  void set_phase(const std::string& name);
  /// How data becomes the model's input. The first `fit` adds statistics and names.
  const Preprocessing& preprocessing() const;

  /// A copy of a weight or a piece of optimizer state, such as "dense/kernel". Throws if there is
  /// none.
  Array state(const std::string& name) const;
  /// Copies of the model's own state, trainable or not, by name. The optimizer's is left out.
  std::map<std::string, Array> weights() const;
  /// Replaces those that are named. Sets none unless all have the names and types of `weights`.
  void set_weights(const std::map<std::string, Array>& weights);
  /// Writes a `.weft` file with the model, its loss, its optimizer and their state. Weights that
  /// are not finite never replace a file. Other formats' names are refused: see `export_model`.
  void save(const std::string& path) const;

  /// Gives the arena back to the system while the trainer is idle. Weights and optimizer state
  /// stay on the devices, and can still be read, set and saved.
  void release_arena();
  /// Whatever runs the model does this if it must. Throws a RunError if a GPU has no room, and may
  /// then be tried again.
  void reclaim_arena();

  /// The memory that it has taken, and what was done to fit it.
  MemoryPlan plan() const;
  /// For each device, the memory taken beyond the plan: a GPU's context and libraries.
  std::vector<int64_t> overhead_bytes();

  // For Weft itself.

  /// The session's program must have the entry points of runtime/training.h.
  explicit Trainer(std::shared_ptr<runtime::Session> session);
  runtime::LiveModel& live_model() const { return *model_; }
  const runtime::Program& program() const;
  runtime::Session& session() const;

 private:
  std::shared_ptr<runtime::LiveModel> model_;
};

}  // namespace weft
