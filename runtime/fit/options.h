#pragma once

#include <map>
#include <optional>
#include <vector>

#include "weft/runtime/data/dataset.h"
#include "weft/runtime/fit/callback.h"
#include "weft/runtime/fit/checkpoint.h"
#include "weft/runtime/images/augmentation.h"

namespace weft {

/// How `fit` shows how far it has come.
enum class Progress : uint8_t {
  automatic,  ///< A bar on a terminal, and otherwise lines.
  bar,        ///< Redrawn in place, with the rate and the time left.
  lines,      ///< One plain line per epoch.
  quiet,
};

/// How `Trainer::fit` trains.
struct FitOptions {
  int64_t epochs = 1;  ///< On resume, the total.
  Dataset validation;  ///< Evaluated after each epoch, if it has samples.
  /// Instead, this share of the samples is held out: drawn by the job's seed as in
  /// `Dataset::split`, where Keras takes the last ones.
  double validation_split = 0;
  bool shuffle = true;     ///< Anew for each epoch, by the job's seed.
  bool drop_last = false;  ///< Skips a last step that is short of samples.
  /// Factors of the training loss, by class. Other classes weigh 1. Not for validation.
  std::map<int64_t, double> class_weights;
  Augmentation augmentation;  ///< Of training batches only.
  /// Threads that prepare batches ahead, which changes no result. By default, as the data needs.
  std::optional<int64_t> workers;
  std::vector<Callback> callbacks;  ///< Called in this order.
  /// If positive, interrupts the run once this call has taken so long.
  double max_seconds = 0;
  /// While `fit` runs, SIGINT, SIGTERM, SIGUSR1 and SIGHUP (unless it is ignored) interrupt it.
  bool handle_signals = false;
  Progress progress = Progress::automatic;  ///< On standard error.
  double refresh_seconds = 0.1;             ///< Between redraws of the bar.
};

}  // namespace weft
