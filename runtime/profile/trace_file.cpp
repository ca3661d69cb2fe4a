// Chrome's trace event format: one process, whose threads are the tracks.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "weft/runtime/files/io.h"
#include "weft/runtime/profile/profile.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/stage_names.h"

namespace weft {
namespace {

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Rounds both ends to nanoseconds, so that bars which touch or nest still do.
std::string bar(const Profile::Event& event) {
  const double begin = std::round(1e9 * event.begin);
  const double end = std::round(1e9 * (event.begin + event.seconds));
  return fmt::format(
      R"({{"ph":"X","pid":1,"tid":{},"name":{},"cat":"{}","ts":{:.3f},"dur":{:.3f}}})",
      event.track + 1, json_string(event.name), name_of(event.stage), begin / 1e3,
      (end - begin) / 1e3);
}

}  // namespace

void save_trace(const std::string& path, const Profile& profile) {
  if (this_rank() != 0) return;
  std::string text =
      R"({"traceEvents":[{"ph":"M","pid":1,"name":"process_name","args":{"name":"weft"}})";
  std::set<int64_t> named;
  for (const Profile::Event& event : profile.events) {
    if (named.insert(event.track).second) {
      text +=
          ",\n" +
          fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                      event.track + 1, json_string(profile.tracks.at(event.track)));
    }
    text += ",\n" + bar(event);
  }
  runtime::write_file(path, text += "]}\n");
}

}  // namespace weft
