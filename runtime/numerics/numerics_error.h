#pragma once

#include <string>

#include "weft/support/error.h"

namespace weft {

/// Names the op, the input or the weight that NaN or infinity came from.
class NumericsError : public RunError {
 public:
  // For Weft itself.

  NumericsError(const std::string& message, bool is_from_state)
      : RunError(message), is_from_state(is_from_state) {}

  bool is_from_state;  ///< It was there before this run, so an earlier one may have made it.
};

}  // namespace weft
