#pragma once

#include <stdexcept>

namespace weft {

/// All that Weft throws: unless it is a RunError, a mistake that the user can fix. The message
/// gives the cause, the values and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A failure that is no mistake of the caller's: a device, the disk, or a bug in Weft.
class RunError : public Error {
 public:
  using Error::Error;
};

}  // namespace weft
