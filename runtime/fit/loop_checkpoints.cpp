// What of a Loop goes into its checkpoints, and how it resumes from one.
#include "weft/runtime/fit/conflicts.h"
#include "weft/runtime/fit/loop.h"
#include "weft/runtime/fit/settings.h"
#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/runtime/ranks/start.h"
#include "weft/runtime/training.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"
#include "weft/support/version.h"

namespace weft::runtime {
namespace {

/// The rest of a run's own state holds nothing between steps, or belongs to the MetricPass.
bool is_run_counter(const std::string& name, const StateCell& cell) {
  return name.starts_with(names::kRunPrefix) && cell.type() == TensorType{DType::i32, {}};
}

/// For work after a failure, whose own failure would hide the cause.
bool succeeds(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

void Loop::gather_settings(const Dataset& data) {
  const Checkpoint* checkpoint = callbacks_.checkpoint();
  if (checkpoint == nullptr && rank_count() == 1) return;
  settings_ = settings_of(model_, data, options_);
  checksums_ = checksums_of(data, options_);
  settings_["metrics"] = join(metric_names_, ", ");
  settings_["callbacks"] = callbacks_.settings();
  if (checkpoint == nullptr) return;
  if (checkpoint->keep_best > 0 || !checkpoint->monitor.empty())
    monitor_ = {*this, "Checkpoint", checkpoint->monitor, checkpoint->mode, checkpoint->min_delta};
  settings_["best model"] = checkpoint->keep_best > 0 ? monitor_.settings() : "";
  for (const auto& [name, value] : checkpoint->settings) {
    if (name.starts_with(names::kReservedPrefix) || !settings_.emplace(name, value).second)
      fail("a run keeps '{}' for its own settings; give your setting another name", name);
  }
}

void Loop::compare_with_other_ranks() const {
  if (rank_count() == 1) return;
  Settings all = in_brief({version(), settings_, checksums_}, model_.program().training.model);
  all["epochs"] = std::to_string(options_.epochs);
  if (const Checkpoint* checkpoint = callbacks_.checkpoint())
    all["steps between checkpoints"] = std::to_string(checkpoint->every);
  require_agreement("the start of `fit`", all);
}

std::optional<SavedRun> Loop::open_folder() {
  const Checkpoint* checkpoint = callbacks_.checkpoint();
  if (checkpoint == nullptr) return std::nullopt;
  folder_.emplace(*checkpoint);
  std::optional<SavedRun> saved = folder_->find_latest();
  if (!saved) return saved;
  if (const auto warning = check_resume(*saved, {version(), settings_, checksums_}, model_.view(),
                                        checkpoint->folder))
    folder_->warn(*warning);
  const Position& position = saved->record.position;
  const int64_t reached = std::ssize(position.history) + (position.step_in_epoch > 0 ? 1 : 0);
  if (options_.epochs < reached) {
    fail(
        "the run in {0} has reached epoch {1}, so it cannot end after {2}; the epochs are the "
        "total, so give {1} or more",
        checkpoint->folder, reached, options_.epochs);
  }
  const Program& program = model_.program();
  if (saved->record.replicas == program.replicas &&
      saved->record.arithmetic != program.arithmetic()) {
    folder_->warn(
        "this run cannot be fitted to its memory as it was before, so from here on its sums are "
        "rounded differently; for the same bits, grant the memory that it had");
  }
  return saved;
}

void Loop::restore(const SavedRun& saved) {
  const RunRecord& record = saved.record;
  callbacks_.load(record.callbacks);
  for (const auto& [name, cell] : session_.state()) {
    if (saved.model.weights.contains(name)) cell->set(saved.model.weights.at(name));
  }
  take_state_of_rank_0(model_.program(), session_.state());
  for (const auto& [name, cell] : session_.state()) {
    if (record.counters.contains(name)) cell->set_item(record.counters.at(name));
  }
  session_.set_phase(record.phase);
  pass_.restore(record.sums);
  at_ = record.position;
  epoch_ = std::ssize(at_.history) + 1;
  is_resumed_ = true;
  standing_ = Standing::saved;
}

ModelView Loop::model_midway() {
  ModelView model = finite_model();
  model.weights.at(names::kLearningRate) = ArraySource(Array::scalar(model_.given_learning_rate()));
  return model;
}

void Loop::save_checkpoint() {
  if (callbacks_.checkpoint() == nullptr || standing_ != Standing::resumable) return;
  const StageScope scope(session_.profiler(), Stage::saving);
  require_finite(pass_.loss());
  ModelView model = model_midway();  // All ranks, so that all see if it has diverged.
  RunRecord record{.release = version(),
                   .settings = settings_,
                   .checksums = checksums_,
                   .arithmetic = model_.program().arithmetic(),
                   .replicas = model_.program().replicas,
                   .position = at_,
                   .phase = session_.phase(),
                   .sums = pass_.sums(),
                   .callbacks = callbacks_.save()};
  for (const auto& [name, cell] : session_.state()) {
    if (is_run_counter(name, *cell)) record.counters[name] = cell->item();
  }
  record.counters[names::kLearningRate] = learning_rate();
  if (folder_) folder_->save(std::move(model), std::move(record));
  standing_ = Standing::saved;
}

void Loop::save_what_is_left(const std::string& reason) noexcept {
  if (!folder_) return;
  has_failed_ = true;
  succeeds([&] { save_checkpoint(); });
  if (standing_ != Standing::saved && standing_ != Standing::diverged)
    succeeds([&] { folder_->save_rescued(model_midway()); });
  succeeds([&] { folder_->end(Ending::failed, reason); });
}

}  // namespace weft::runtime
