#pragma once

#include "weft/runtime/fit/callback.h"
#include "weft/runtime/fit/monitor.h"

namespace weft {

/// Stops the run once a metric has not improved for `patience` epochs in a row.
struct EarlyStopping {
  std::string monitor;  ///< By default "val_loss", or without validation "loss".
  MonitorMode mode = MonitorMode::automatic;
  double min_delta = 0;    ///< A smaller gain on the best value is no improvement.
  int64_t patience = 0;    ///< As in Keras, 0 acts as 1.
  int64_t from_epoch = 1;  ///< The first to be judged: Keras's `start_from_epoch` plus 1.
  /// Ends with the best epoch's weights, also after the last epoch, but not when interrupted. In
  /// Keras it is off by default.
  bool restore_best_weights = true;

  operator Callback() const;
};

}  // namespace weft
