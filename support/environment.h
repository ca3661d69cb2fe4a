#pragma once

#include <cstdlib>
#include <string>

#include "weft/support/fail.h"

namespace weft {

/// Empty if it is not set.
inline std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Off if it is not set. Throws for anything but 0 and 1, rather than guess what "false" means.
inline bool is_switched_on(const char* name) {
  const std::string value = environment_variable(name);
  if (!value.empty() && value != "0" && value != "1")
    fail("{} is '{}'; set it to 0 or 1", name, value);
  return value == "1";
}

}  // namespace weft
