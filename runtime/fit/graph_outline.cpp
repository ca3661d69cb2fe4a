#include "weft/runtime/fit/graph_outline.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "weft/support/text.h"

namespace weft::runtime {
namespace {

/// Leaves out each ` at "FILE":LINE`.
std::string without_places(std::string_view text) {
  std::string rest;
  for (size_t place = 0; (place = text.find(" at \"")) != std::string_view::npos;) {
    rest += text.substr(0, place);
    const size_t line = std::min(text.find("\":", place), text.size() - 2) + 2;
    text.remove_prefix(std::min(text.find_first_not_of("0123456789", line), text.size()));
  }
  return rest.append(text);
}

/// Whether the words from the op on are a bare `identity`, as each loading wraps a model in one.
bool is_wrapper(std::span<const std::string> words) {
  return words.size() >= 2 && words[0] == "identity" &&
         std::ranges::none_of(words, [](const std::string& word) { return word.starts_with('{'); });
}

std::vector<std::string> words_of(const std::string& line) {
  std::vector<std::string> words = split(line, ' ');
  std::erase(words, "");
  for (std::string& word : words) {
    if (word.starts_with('%') && word.ends_with(',')) word.pop_back();
  }
  return words;
}

}  // namespace

GraphOutline::GraphOutline(std::string_view text) {
  // What each value means, for each region that is open.
  std::vector<std::map<std::string, std::string>> regions(1);
  const auto meaning_of = [&](const std::string& word) {
    return regions.back().contains(word) ? regions.back().at(word) : word;
  };
  for (const std::string& line : split(without_places(text), '\n')) {
    const std::vector<std::string> words = words_of(line);
    const auto equals = std::ranges::find(words, "=");
    const bool has_results = equals != words.end() && words[0].starts_with('%');
    const std::span rest(has_results ? equals + 1 : words.begin(), words.end());
    if (has_results && is_wrapper(rest)) {
      regions.back()[words[0]] = meaning_of(rest[1]);
      continue;
    }
    const size_t meaning = std::hash<std::string>()(join(rest, " ", meaning_of));
    statements_.push_back({line, meaning});
    for (auto result = words.begin(); has_results && result != equals; ++result)
      regions.back()[*result] = fmt::format("{}.{}", meaning, result - words.begin());
    if (line.ends_with('{')) regions.emplace_back();
    if (words.size() == 1 && words[0] == "}" && regions.size() > 1) regions.pop_back();
  }
  for (const Statement& statement : statements_) meanings_.insert(statement.meaning);
}

std::string GraphOutline::first_missing_from(const GraphOutline& other) const {
  const auto found = std::ranges::find_if(
      statements_, [&](const Statement& own) { return !other.meanings_.contains(own.meaning); });
  return found == statements_.end() ? "" : found->text;
}

std::string GraphOutline::fingerprint() const {
  return fmt::format("#{:016x}", std::accumulate(meanings_.begin(), meanings_.end(), size_t{0}));
}

std::map<std::string, GraphOutline> outlines_of(const ModelDefinition& definition) {
  std::map<std::string, GraphOutline> outlines;
  for (const auto& [name, member] : {std::pair{"model", "forward.wir"},
                                     {"loss and metrics", "loss.wir"},
                                     {"optimizer", "update.wir"}})
    outlines.emplace(name, definition.contains(member) ? definition.at(member) : "");
  return outlines;
}

}  // namespace weft::runtime
