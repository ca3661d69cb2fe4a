#include "weft/runtime/fit/loop.h"

#include <cmath>

#include "weft/runtime/fit/consensus.h"
#include "weft/runtime/fit/settings.h"
#include "weft/runtime/images/stored_preprocessing.h"
#include "weft/runtime/numerics/numerics_error.h"
#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"

namespace weft::runtime {
namespace {

/// How often the loss is looked at, which waits for the devices.
constexpr int64_t kStepsPerCheck = 16;

void check_limits(const FitOptions& options) {
  if (options.epochs < 0) fail("cannot train for {} epochs; give 0 or more", options.epochs);
  if (!(options.max_seconds >= 0))
    fail("cannot train for {} seconds; give a positive limit, or 0 for none", options.max_seconds);
}

std::vector<std::string> metric_names_of(const TrainingInfo& model, const FitOptions& options) {
  std::vector<std::string> names;
  for (const MetricTerm& term : model.metrics) {
    if (names.empty() || names.back() != term.metric) names.push_back(term.metric);
  }
  if (options.validation.empty() && options.validation_split == 0) return names;
  for (size_t i = 0, count = names.size(); i < count; ++i) names.push_back("val_" + names[i]);
  return names;
}

std::string message_of_failure() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "";
  }
}

}  // namespace

Loop::Loop(Trainer& trainer, LiveModel& model, const Dataset& data, const FitOptions& options)
    : trainer_(trainer),
      model_(model),
      session_(model.session()),
      options_(options),
      callbacks_(options.callbacks),
      optimizer_step_(*session_.state().at(names::kStep)),
      stalled_steps_(find_cell(session_.state(), names::kStalledSteps)),
      pass_(session_, Use::train),
      display_(this_rank() == 0 ? options.progress : Progress::quiet, options.refresh_seconds,
               options.epochs),
      metric_names_(metric_names_of(model.program().training, options)),
      at_{.first_step = std::lround(optimizer_step_.item())} {
  check_limits(options);
  gather_settings(data);
  compare_with_other_ranks();
  std::optional<SavedRun> saved;
  leave_to_rank_0("the opening of the run's folder", [&] { saved = open_folder(); });
  hand_out(saved);
  data_.emplace(model, data, options,
                saved ? stored_preprocessing(saved->model.definition) : model.preprocessing(),
                saved ? saved->record.position.first_step : at_.first_step);
  model.set_preprocessing(data_->preprocessing());
  if (saved) restore(*saved);
}

History Loop::run() {
  if (options_.handle_signals) signals_.emplace();
  begin();
  try {
    agree_with_other_ranks();
    while (has_more() && !is_interrupted()) train_epoch();
    save_checkpoint();
  } catch (...) {
    save_what_is_left(message_of_failure());
    callbacks_.end(*this, Ending::failed);
    throw;
  }
  finish();
  return std::move(at_.history);
}

void Loop::begin() {
  callbacks_.call(&Hooks::on_begin, *this);
  if (!folder_) return;
  folder_->check_room_for(model_.view());
  folder_->begin(at_, monitor_,
                 {.epochs = epochs(),
                  .steps_per_epoch = steps_per_epoch(),
                  .starts = {describe_start(model_.program(), at_.steps_done)},
                  .settings = settings_});
  if (is_resumed_) display_.say("resuming from " + folder_->latest());
}

bool Loop::has_more() const {
  return at_.step_in_epoch > 0 || (!at_.is_stopped && std::ssize(at_.history) < epochs());
}

bool Loop::is_interrupted() {
  if (rank_count() == 1) note_signal();
  return interruption_.has_value();
}

void Loop::note_signal() {
  if (signal_ == 0 && signals_) signal_ = signals_->received();
  if (signal_ != 0) interrupt("it got " + signal_name(signal_));
}

void Loop::agree_with_other_ranks() {
  if (rank_count() == 1) return;
  note_signal();
  const Requests all = requests_of_all(
      {at_.is_stopped ? std::optional(at_.stop_reason) : std::nullopt, interruption_, signal_},
      *this, session_.phase());
  if (all.stop) stop(*all.stop);
  if (all.interruption) interrupt(*all.interruption);
  signal_ = all.signal;
}

void Loop::check_time() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began_;
  if (options_.max_seconds > 0 && elapsed.count() >= options_.max_seconds)
    interrupt("it reached its time limit");
}

void Loop::train_epoch() {
  epoch_ = std::ssize(at_.history) + 1;
  display_.begin_epoch(epoch_, data_->samples(), at_.epoch_seconds);
  Loader& batches = data_->train(epoch_, at_.step_in_epoch);
  const int64_t every = callbacks_.checkpoint() != nullptr ? callbacks_.checkpoint()->every : 0;
  const auto has_steps = [&] { return !at_.is_stopped && at_.step_in_epoch < steps_per_epoch(); };
  while (has_steps()) {
    take_step(*next_batch(session_, batches));
    // After an epoch's last step, both can wait for its end.
    if (has_steps()) check_time();
    agree_with_other_ranks();
    if (has_steps() && every > 0 && at_.steps_done % every == 0) save_checkpoint();
    if (is_interrupted()) return;
  }
  end_epoch();
  check_time();
  agree_with_other_ranks();
}

void Loop::take_step(const Batch& batch) {
  standing_ = Standing::unsettled;
  callbacks_.call(&Hooks::before_step, *this);
  at_.learning_rate = learning_rate();
  try {
    pass_.run_step(batch);
  } catch (const NumericsError& error) {
    ++at_.steps_done;
    fail_diverged(error.what());
  }
  ++at_.steps_done;
  ++at_.step_in_epoch;
  at_.epoch_seconds = display_.epoch_seconds();
  if (at_.steps_done % kStepsPerCheck == 0) check_progress();
  callbacks_.call(&Hooks::after_step, *this);
  standing_ = Standing::resumable;
  if (display_.is_due()) display_.draw(metrics());
}

void Loop::end_epoch() {
  check_progress();
  Epoch ended{
      .epoch = epoch_, .step = step(), .train = metrics(), .learning_rate = at_.learning_rate};
  require_finite(ended.train.loss());
  if (data_->has_validation()) {
    const StageScope scope(session_.profiler(), Stage::validation);
    try {
      ended.validation = evaluate_all(session_, data_->validation(epoch_), [&] {
        agree_with_other_ranks();
        return is_interrupted();
      });
    } catch (const NumericsError& error) {
      fail_diverged(fmt::format("in the validation, {}", error.what()));
    }
    if (!ended.validation) return;
    require_finite(ended.validation->loss(), Use::evaluate);
  }
  ended.seconds = display_.epoch_seconds();
  display_.end_epoch(ended);

  standing_ = Standing::unsettled;
  at_.history.push_back(ended);
  callbacks_.call(&Hooks::on_epoch_end, *this, ended);
  agree_with_other_ranks();
  at_.step_in_epoch = 0;
  at_.epoch_seconds = 0;
  pass_.restart();
  standing_ = Standing::resumable;
  save_checkpoint();
}

void Loop::finish() {
  History& history = at_.history;
  if (has_more()) {
    history.ending = Ending::interrupted;
    history.reason = *interruption_;
  } else if (at_.is_stopped) {
    history.ending = Ending::stopped;
    history.reason = at_.stop_reason;
  }
  if (history.ending != Ending::finished) {
    display_.say(fmt::format("{} after step {}: {}", to_string(history.ending), at_.steps_done,
                             history.reason));
  }

  const std::exception_ptr failure = callbacks_.end(*this, history.ending);
  if (callbacks_.checkpoint() != nullptr) {
    const StageScope scope(session_.profiler(), Stage::saving);
    if (history.ending != Ending::interrupted) {
      const ModelView model = finite_model();
      if (folder_) folder_->save_final(model);
    }
    if (folder_) folder_->end(history.ending, history.reason);
  }
  if (failure) std::rethrow_exception(failure);
  note_signal();
  agree_with_other_ranks();  // So that no rank returns before the files are written.
  history.signal = signal_;
}

int64_t Loop::step() {
  return stalled_steps_ != nullptr ? std::lround(optimizer_step_.item())
                                   : at_.first_step + at_.steps_done;
}

void Loop::stop(std::string reason) {
  if (!std::exchange(at_.is_stopped, true)) at_.stop_reason = std::move(reason);
}

void Loop::interrupt(std::string reason) {
  if (!interruption_) interruption_ = std::move(reason);
}

}  // namespace weft::runtime
