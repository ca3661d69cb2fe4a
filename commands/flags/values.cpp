#include "weft/commands/flags/values.h"

#include <charconv>
#include <cmath>
#include <optional>

namespace weft::cli {
namespace {

constexpr double kLargest = 1e30;

template <class Number>
std::optional<Number> parsed(std::string_view text, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = error == std::errc{} && end == text.data() + text.size();
  return is_whole && value >= least && value <= most ? std::optional(value) : std::nullopt;
}

template <class Number>
Number or_refused(std::optional<Number> value, const std::string& text, std::string_view kind) {
  if (!value) fail("'{}' is not {}", text, kind);
  return *value;
}

std::optional<double> seconds_in(const std::string& text) {
  if (const std::vector<std::string> parts = split(text, ':'); parts.size() == 3) {
    const auto hours = parsed(parts[0], 0.0, kLargest);
    const auto minutes = parsed(parts[1], 0.0, 60.0);
    const auto seconds = parsed(parts[2], 0.0, 60.0);
    if (!hours || !minutes || !seconds) return std::nullopt;
    return (*hours * 60 + *minutes) * 60 + *seconds;
  }
  for (const auto& [unit, seconds] : {std::pair{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}) {
    if (!text.ends_with(unit)) continue;
    const auto count = parsed(std::string_view(text).substr(0, text.size() - 1), 0.0, kLargest);
    return count ? std::optional(*count * seconds) : std::nullopt;
  }
  return std::nullopt;  // A bare number would be minutes to Slurm, and seconds to `timeout`.
}

}  // namespace

std::function<int64_t(const std::string&)> whole_number(int64_t least, int64_t most) {
  return [=](const std::string& text) {
    return or_refused(parsed(text, least, most), text,
                      fmt::format("a whole number from {} to {}", least, most));
  };
}

double number(const std::string& text) {
  return or_refused(parsed(text, -kLargest, kLargest), text, "a number");
}

double amount(const std::string& text) {
  return or_refused(parsed(text, 0.0, kLargest), text, "a number of 0 or more");
}

double share(const std::string& text) {
  return or_refused(parsed(text, 0.0, 1.0), text, "a number from 0 to 1");
}

double ratio(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) return number(text);
  if (number(parts[1]) == 0) fail("'{}' divides by 0", text);
  const double quotient = number(parts[0]) / number(parts[1]);
  if (std::abs(quotient) > kLargest) fail("'{}' is too large", text);
  return quotient;
}

double duration(const std::string& text) {
  const std::optional<double> seconds = seconds_in(text);
  return or_refused(seconds == 0 ? std::nullopt : seconds, text,
                    "a time above 0, such as 90s, 30m, 12h or 11:30:00");
}

void require_for(bool is_given, std::string_view flag, bool has_use, std::string_view needed) {
  if (is_given && !has_use) fail("{0} needs {1}; give that too, or leave out {0}", flag, needed);
}

}  // namespace weft::cli
