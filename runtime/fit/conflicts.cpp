#include "weft/runtime/fit/conflicts.h"

#include <algorithm>

#include "weft/runtime/fit/graph_outline.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::runtime {
namespace {

/// One line for each.
using Conflicts = std::vector<std::string>;

std::string change_text(const std::string& name, const std::string& before,
                        const std::string& now) {
  return fmt::format("{}: was {}, is now {}", name, before, now);
}

/// What is missing equals what is empty, so that a later release may add a setting.
std::string value_in(const Settings& settings, const std::string& name) {
  return settings.contains(name) && !settings.at(name).empty() ? settings.at(name) : "none";
}

Conflicts changed_settings(const Settings& recorded, const Settings& given) {
  Settings all = recorded;
  all.insert(given.begin(), given.end());
  Conflicts conflicts;
  for (const auto& [name, unused] : all) {
    const std::string before = value_in(recorded, name);
    const std::string now = value_in(given, name);
    if (before != now) conflicts.push_back(change_text(name, before, now));
  }
  return conflicts;
}

Conflicts changed_state(const ModelFile& recorded, const ModelView& given) {
  constexpr size_t kShown = 4;
  Settings before;
  Settings now;
  for (const auto& [name, value] : recorded.weights) before[name] = to_string(value.type());
  for (const auto& [name, value] : given.weights) now[name] = to_string(value.type);
  Conflicts conflicts = changed_settings(before, now);
  if (const size_t count = conflicts.size(); count > kShown) {
    conflicts.resize(kShown);
    conflicts.push_back(fmt::format("and {} more of the weights and their state", count - kShown));
  }
  return conflicts;
}

/// Keeps the start, with the op, and the end, with the layer.
std::string statement_text(std::string line) {
  constexpr size_t kEach = 60;
  line.erase(0, line.find_first_not_of(' '));
  if (line.size() > 2 * kEach) line.replace(kEach, line.size() - 2 * kEach, " ... ");
  return "`" + line + "`";
}

Conflicts changed_graphs(const ModelDefinition& recorded, const ModelDefinition& given) {
  const std::map<std::string, GraphOutline> outlines = outlines_of(recorded);
  Conflicts conflicts;
  for (const auto& [name, outline] : outlines_of(given)) {
    const std::string before = outlines.at(name).first_missing_from(outline);
    const std::string now = outline.first_missing_from(outlines.at(name));
    if (!before.empty() || !now.empty())
      conflicts.push_back(change_text(name, statement_text(before), statement_text(now)));
  }
  return conflicts;
}

/// Another size is among the settings.
Conflicts changed_samples(const RunRecord& recorded, const RunRecord& given) {
  Conflicts conflicts;
  for (const auto& [name, checksum] : given.checksums) {
    if (value_in(recorded.settings, name) == value_in(given.settings, name) &&
        value_in(recorded.checksums, name) != checksum)
      conflicts.push_back(name + ": has other samples or labels, or another order");
  }
  return conflicts;
}

}  // namespace

std::optional<std::string> check_resume(const SavedRun& saved, const RunRecord& given,
                                        const ModelView& model, const std::string& folder) {
  Conflicts conflicts = changed_settings(saved.record.settings, given.settings);
  std::ranges::move(changed_state(saved.model, model), std::back_inserter(conflicts));
  Conflicts derived = changed_graphs(saved.model.definition, model.definition);
  std::ranges::move(changed_samples(saved.record, given), std::back_inserter(derived));
  if (saved.record.release == given.release)
    std::ranges::copy(derived, std::back_inserter(conflicts));
  if (!conflicts.empty()) {
    fail(
        "cannot resume the run in {} with other settings; give its own, or use another folder:\n  "
        "{}",
        folder, join(conflicts, "\n  "));
  }
  if (derived.empty()) return std::nullopt;
  return fmt::format(
      "the run in {} was saved by Weft {}, and goes on in Weft {}; check that these changes are "
      "not yours:\n  {}",
      folder, saved.record.release, given.release, join(derived, "\n  "));
}

}  // namespace weft::runtime
