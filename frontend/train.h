#pragma once

#include "weft/frontend/losses.h"
#include "weft/frontend/nn/model.h"
#include "weft/frontend/optimizers.h"
#include "weft/frontend/options.h"
#include "weft/runtime/images/preprocessing.h"
#include "weft/runtime/trainer.h"

namespace weft {

/// How one of several outputs is trained.
struct OutputOptions {
  Loss loss;                    ///< By default, the model's.
  double weight = 1;            ///< Of that loss in the total.
  std::vector<Metric> metrics;  ///< Besides the model's.
};

/// Multiplies the loss by a scale, so that small gradients survive in f16. A step whose gradients
/// overflow is skipped, and halves the scale, down to 1. The defaults are those of Keras.
struct LossScaling {
  std::optional<bool> enabled;  ///< By default, in f16.
  double scale = 32768;         ///< At the start.
  int64_t growth_steps = 2000;  ///< This many steps without an overflow double it.
  int64_t finite_steps = 0;     ///< How many of those are done, as in a loaded model.
};

/// A stretch of fine-tuning, by the layers that it leaves alone. Paths are those of
/// `Module::set_frozen`, and what that has frozen stays frozen in every phase.
struct TrainingPhase {
  std::string name;                 ///< For `Trainer::set_phase`. By default its number, from "1".
  std::vector<std::string> freeze;  ///< Layers or weights.
  std::vector<std::string> freeze_all_but;  ///< If not empty, all else is frozen too.
};

/// All that is fixed when a model is compiled. Designated initializers must come in this order.
struct TrainOptions {
  Shape input;  ///< Of one sample. An nn::Model knows its own.
  /// Data is converted to this, if no value changes. u8 keeps images small. By default, an
  /// nn::Model's own, or else f32.
  std::optional<DType> input_dtype;
  Preprocessing preprocessing;  ///< Adapts data to the model, and is saved with it.
  int64_t batch = 32;           ///< Rows that are run at once, on all devices; or kLargestBatch.
  /// With kLargestBatch, the most rows to take, such as the number of samples.
  int64_t batch_limit = kLargestBatch;
  /// This many batches make one optimizer step, as if they were one large batch.
  int64_t accumulate = 1;
  Loss loss;  ///< For each output. One that is left without a loss needs no targets.
  std::vector<Metric> metrics;  ///< For each output with a loss, besides a classifier's accuracy.
  std::map<std::string, OutputOptions> outputs;  ///< By the outputs' names.
  Optimizer optimizer = Adam{};                  ///< A trainer starts from a copy of its state.
  /// Each gets a training step of its own, in the same memory. A trainer starts in the first.
  std::vector<TrainingPhase> phases;
  std::string devices;  ///< Such as "gpu:0,1" or "cpu". By default the freest GPU, if any.
  /// The most to take on each device, as "2GiB", "512MiB", "40%" or bytes. By default, what is
  /// free.
  std::string memory;
  Precision precision = Precision::f32;
  LossScaling loss_scaling;
  uint32_t seed = 0;  ///< Of new weights, the order of samples, augmentation and dropout.
  /// Leaves out the training step, with its memory and its compile time. With no loss either, the
  /// trainer can only predict.
  bool inference_only = false;
  HostOptions host;
  GpuOptions gpu;
  DebugOptions debug;
  Announce announce = announce_on_stderr;  ///< `{}` keeps the job silent.
};

/// Compiles the training step, evaluation and prediction, and takes their memory on the devices.
/// Throws an Error if the job cannot be made to fit.
Trainer compile(const nn::Module& model, const TrainOptions& options);

/// The memory that `compile` would take on each device. Takes none of it, and with
/// `options.gpu.architecture` needs no GPU. It heeds a cap, but not what is free now.
MemoryPlan plan(const nn::Module& model, const TrainOptions& options);

/// A model with the way to train it: `auto [model, options] = load_model("run/model.weft");`
struct Recipe {
  nn::Model model;
  TrainOptions options;
};

/// Reads what `Trainer::save` wrote: the graphs and weights, the losses and metrics, the optimizer
/// with its state, the loss scale, and the batch size. Custom layers need not be linked in. The
/// seed, the devices and the precision are not saved.
Recipe load_model(const std::string& path);
/// As `load_model`, but each large weight stays in the file, which is kept open, until its value is
/// needed. Damage to it shows only then. `plan` needs none, and `compile` takes one at a time.
Recipe open_model(const std::string& path);
/// A copy of all that the trainer would save now, so with what `fit` learned of the data, such as
/// class names. It keeps the device scopes and all options but `debug`, and starts in the first
/// phase.
Recipe recipe_of(const Trainer& trainer);

}  // namespace weft
