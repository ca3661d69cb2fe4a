#pragma once

#include <functional>
#include <map>
#include <string>

#include "weft/runtime/fit/monitor.h"

namespace weft {

/// The callback that keeps a run in a folder, so that it can be killed at any moment and resumed
/// exactly. It saves at each epoch's end and when the run is interrupted, after all other
/// callbacks. The final model goes to `model.weft`, and the best to `best.weft`.
struct Checkpoint {
  std::string folder;  ///< Made if it is missing. It holds one run, in one process at a time.
  /// Continues the folder's run, if it holds one. Without this, such a folder is refused.
  bool resume = false;
  int64_t every = 0;  ///< If positive, also saves after each such number of steps.
  /// How many of the latest checkpoints stay. All but one are there in case that one is damaged.
  int64_t keep_last = 2;
  /// How many of the best epochs' checkpoints stay. With 0, no best model is tracked.
  int64_t keep_best = 1;
  std::string monitor;  ///< By default "val_loss", or without validation "loss".
  MonitorMode mode = MonitorMode::automatic;
  double min_delta = 0;  ///< By how much an epoch must beat another to rank above it.
  /// More that the result depends on, by name. A resume must repeat them. Names that start
  /// with "weft_" are Weft's.
  std::map<std::string, std::string> settings;
  /// Is told of a damaged checkpoint and the like. By default, standard error is.
  std::function<void(const std::string&)> warn;
};

}  // namespace weft
