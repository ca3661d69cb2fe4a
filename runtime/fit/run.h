#pragma once

#include <string>
#include <vector>

#include "weft/runtime/fit/history.h"

namespace weft {

class Trainer;

/// What a callback sees of the `fit` that calls it. Unless it says so, nothing here waits for the
/// devices or allocates. Only Weft derives from it, as it may gain members.
class Run {
 public:
  /// For the weights, `evaluate`, `predict` and `save`, none of which disturbs the run, and for
  /// `set_phase`, which holds from the next step on and which checkpoints keep.
  virtual Trainer& trainer() = 0;

  /// The epoch that is under way or has just ended, from 1. In `on_begin`, the first to be trained.
  virtual int64_t epoch() const = 0;
  /// All that were asked for.
  virtual int64_t epochs() const = 0;
  /// With a last short step, unless that is dropped.
  virtual int64_t steps_per_epoch() const = 0;
  /// The steps of this epoch that are done, skipped ones included.
  virtual int64_t step_in_epoch() const = 0;
  /// Likewise of the whole run, before and after any resume.
  virtual int64_t steps_done() const = 0;
  /// The optimizer's count, as in `Epoch::step`. A skipped step does not advance it, so under loss
  /// scaling this waits for the devices.
  virtual int64_t step() = 0;
  /// What `step` was when the run began, before any resume: 0, unless the model was trained before.
  virtual int64_t first_step() const = 0;
  /// Whether the run continues from a checkpoint.
  virtual bool is_resumed() const = 0;

  /// The names that an epoch of this run has values for: "loss", and with validation "val_loss".
  virtual const std::vector<std::string>& metric_names() const = 0;
  /// The means over this epoch's steps so far. Waits for the devices, and allocates.
  virtual Metrics metrics() = 0;
  /// The epochs that have ended, before and after any resume.
  virtual const History& history() const = 0;

  /// The optimizer's, as the schedules have left it.
  virtual double learning_rate() const = 0;
  /// From the next step on. Checkpoints keep it.
  virtual void set_learning_rate(double rate) = 0;
  /// Ends the run for good: a resume trains no further. A step that is under way is finished, and
  /// its epoch ends there, with validation.
  virtual void stop(std::string reason = "a callback stopped it") = 0;
  /// Ends the run after this step as a signal does, so that it can be resumed.
  virtual void interrupt(std::string reason = "a callback interrupted it") = 0;

 protected:
  ~Run() = default;
};

}  // namespace weft
