#include "weft/runtime/announce.h"

#include <mutex>
#include <utility>

#include "weft/runtime/ranks/ranks.h"
#include "weft/support/message.h"
#include "weft/support/text.h"

namespace weft {

void announce_on_stderr(const Announcement& announcement) {
  static std::mutex mutex;
  static std::string last;
  const std::lock_guard lock(mutex);
  const std::string& text = announcement.text;
  if (this_rank() != 0 || std::exchange(last, text) == text) return;
  for (const std::string& line : split(text, '\n')) print_message(line);
}

}  // namespace weft
