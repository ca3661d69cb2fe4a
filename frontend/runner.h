#pragma once

#include "weft/frontend/train.h"

namespace weft {

/// What a runner can run on, and what it does unless its flags say otherwise.
struct RunnerOptions {
  /// The defaults of the runner's `train`: epochs, augmentation, schedules and the other built-in
  /// callbacks. Its flags override them.
  FitOptions fit;
  /// The numbers of devices that it can run on. With neither, those of `TrainOptions::devices`.
  std::vector<int64_t> gpu_counts;
  std::vector<int64_t> cpu_counts;
  /// Such as 80 and 90. Code for one also runs on later ones. By default, that of the GPUs here.
  std::vector<int64_t> gpu_architectures;
  bool embed_weights = true;  ///< Or else it needs `--weights`.
};

/// Writes one executable that trains, evaluates, predicts and benchmarks as `weft` does, and needs
/// neither Weft nor a compiler. With `options.inference_only` it holds no training step.
void write_runner(const nn::Module& model, const TrainOptions& options, const std::string& path,
                  const RunnerOptions& wish = {});
/// Of `recipe_of(trainer)`. Use this one after `fit`, so that the runner knows the classes' names
/// and the data's statistics.
void write_runner(const Trainer& trainer, const std::string& path, const RunnerOptions& wish = {});

}  // namespace weft
