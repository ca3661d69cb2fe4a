#include "weft/runtime/fit/live_model.h"

#include <cmath>
#include <set>

#include "weft/runtime/images/stored_preprocessing.h"
#include "weft/runtime/training.h"
#include "weft/support/fail.h"

namespace weft::runtime {

LiveModel::LiveModel(std::shared_ptr<Session> session)
    : session_(std::move(session)),
      preprocessing_(stored_preprocessing(program().training.model)),
      learning_rate_(find_cell(session_->state(), names::kLearningRate)),
      given_learning_rate_(learning_rate()) {}

Session& LiveModel::session() const {
  if (!session_) fail_run("this trainer lost its devices as it resumed a run; compile it again");
  return *session_;
}

void LiveModel::adopt(const Arithmetic& arithmetic) {
  if (!refit || program().arithmetic() == arithmetic) return;
  const bool is_profiling = session().profiler() != nullptr;
  refit(session_, arithmetic);
  if (is_profiling) session().set_profiler(std::make_unique<Profiler>(program()));
  if (!definition_) return;
  definition_ = program().training.model;
  store_preprocessing(preprocessing_, *definition_);
}

void LiveModel::set_preprocessing(Preprocessing preprocessing) {
  if (preprocessing == preprocessing_) return;
  ModelDefinition definition = program().training.model;
  store_preprocessing(preprocessing, definition);
  definition_ = std::move(definition);
  preprocessing_ = std::move(preprocessing);
}

double LiveModel::learning_rate() const {
  return learning_rate_ != nullptr ? learning_rate_->item() : 0;
}

void LiveModel::set_learning_rate(double rate) {
  check_learning_rate(rate);
  if (static_cast<float>(rate) != learning_rate()) learning_rate_->set_item(rate);
  if (!is_fitting) given_learning_rate_ = learning_rate();
}

ModelView LiveModel::view() const {
  ModelView file{definition_ ? *definition_ : program().training.model};
  for (const auto& [name, cell] : session_->state()) {
    if (!name.starts_with(names::kRunPrefix)) file.weights.emplace(name, *cell);
  }
  return file;
}

std::optional<std::string> LiveModel::find_non_finite() const {
  // A constant, such as a mask, may well hold infinities.
  std::set<std::string_view> trained;
  for (const Entry& entry : program().entries)
    trained.insert(entry.updates.begin(), entry.updates.end());
  for (const auto& [name, weight] : view().weights) {
    if (weight.type.dtype != DType::f32 || !trained.contains(name)) continue;
    bool is_finite = true;
    weight.elements.for_each_piece([&](std::span<const std::byte> piece) {
      const std::span values(reinterpret_cast<const float*>(piece.data()),
                             piece.size() / sizeof(float));
      is_finite = is_finite &&
                  std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
    });
    if (!is_finite) return name;
  }
  return std::nullopt;
}

}  // namespace weft::runtime
