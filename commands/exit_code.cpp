#include "weft/commands/exit_code.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/error.h"
#include "weft/support/message.h"

namespace weft::cli {
namespace {

enum ExitCode { kDone = 0, kRunFailed = 1, kUserCanFix = 2, kSignalBase = 128 };

int exit_with(ExitCode code, const char* message) {
  if (const auto text = runtime::share_failure(message, code == kUserCanFix)) print_message(*text);
  return code;
}

/// Makes a write that nothing takes fail with an error. Otherwise it would end the process or, if
/// its stream was closed from the start, land in whichever file got that number.
void guard_outputs() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

int exit_code_of(const std::function<void()>& run) {
  guard_outputs();
  try {
    this_rank();  // It can refuse the environment, and reporting any other failure needs it.
  } catch (const Error& error) {
    print_message(error.what());
    return kUserCanFix;
  }
  try {
    run();
    return kDone;
  } catch (const Signalled& stop) {
    return kSignalBase + stop.signal;
  } catch (const RunError& error) {
    return exit_with(kRunFailed, error.what());
  } catch (const Error& error) {
    return exit_with(kUserCanFix, error.what());
  } catch (const std::bad_alloc&) {
    return exit_with(kRunFailed, "out of memory; use less data or a smaller batch");
  } catch (const std::exception& error) {
    return exit_with(kRunFailed, error.what());
  }
}

}  // namespace weft::cli
