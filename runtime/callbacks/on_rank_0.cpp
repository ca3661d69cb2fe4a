#include "weft/runtime/callbacks/on_rank_0.h"

#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"

namespace weft {

Callback on_rank_0(const Callback& callback) {
  const std::unique_ptr<detail::Hooks> hooks = rank_count() > 1 ? callback.start() : nullptr;
  if (!hooks) return callback;
  if (const std::string settings = hooks->settings(); !settings.empty()) {
    fail("{} changes the run's result, so every rank must have it; leave out `on_rank_0`",
         settings);
  }
  return this_rank() == 0 ? callback : Callback([](const Epoch& /*epoch*/) {});
}

}  // namespace weft
