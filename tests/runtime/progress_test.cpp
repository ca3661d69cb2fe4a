#include "weft/runtime/fit/progress.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <memory>

#include "checks.h"
#include "temp_dir.h"

namespace weft::runtime {
namespace {

using testing::check_contains;
using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr const char* kEraseLine = "\r\x1b[K";

/// A buffered file, of which `text` shows only what has been flushed.
struct Log {
  std::string text() const {
    std::ifstream in(folder / "log");
    return {std::istreambuf_iterator<char>(in), {}};
  }

  testing::TempDir folder;
  File file{std::fopen((folder / "log").c_str(), "w"), std::fclose};
};

/// A pseudo-terminal of this test's own.
struct Terminal {
  explicit Terminal(uint16_t columns) {
    REQUIRE(screen != nullptr);
    REQUIRE(unlockpt(fileno(screen.get())) == 0);
    file.reset(fdopen(open(ptsname(fileno(screen.get())), O_WRONLY | O_NOCTTY), "w"));
    REQUIRE(file != nullptr);
    const winsize size{.ws_row = 24, .ws_col = columns};
    REQUIRE(ioctl(fileno(file.get()), TIOCSWINSZ, &size) == 0);
  }

  /// Ends the line, and returns what stood on it.
  std::string current_line() const {
    std::fputc('\n', file.get());
    std::fflush(file.get());
    std::array<char, 256> line{};
    REQUIRE(std::fgets(line.data(), line.size(), screen.get()) != nullptr);
    return {line.data(), std::strcspn(line.data(), "\r\n")};
  }

  File screen{fdopen(posix_openpt(O_RDWR | O_NOCTTY), "r"), std::fclose};
  File file{nullptr, std::fclose};
};

Metrics after(int64_t samples) { return {samples, {{"loss", 0.25}, {"accuracy", 0.875}}}; }

/// Drives the display as `fit` does.
void run_epoch(ProgressDisplay& display, int64_t epoch) {
  display.begin_epoch(epoch, 6000);
  for (const int64_t samples : {2000, 4000, 6000}) {
    if (display.is_due()) display.draw(after(samples));
  }
  display.end_epoch({.epoch = epoch, .seconds = 2.5, .train = after(6000), .validation = after(9)});
}

TEST_CASE("a file gets one plain line per epoch, as soon as the epoch ends") {
  for (const Progress style : {Progress::automatic, Progress::lines}) {
    const Log log;
    ProgressDisplay display(style, 0, 3, log.file.get());
    for (const int64_t epoch : {1, 2, 3}) {
      run_epoch(display, epoch);
      CHECK(std::ranges::count(log.text(), '\n') == epoch);
    }
    CHECK(log.text().find_first_of("\b\r\x1b") == std::string::npos);
    CHECK(log.text().ends_with(
        "\nepoch 3/3  2.5s  2,400/s  loss 0.2500  accuracy 0.8750  val_loss 0.2500  val_accuracy "
        "0.8750\n"));
  }
}

TEST_CASE("the bar shows the share done, the rate, the time left and the metrics") {
  const Log log;
  ProgressDisplay display(Progress::bar, 0, 3, log.file.get());
  display.begin_epoch(2, 6000);
  REQUIRE(display.is_due());
  display.draw(after(3000));
  check_contains(log.text(), {"epoch 2/3 [======      ] ", "/s  ", "s left", "loss 0.2500"});
  CHECK(log.text().find('\n') == std::string::npos);

  display.end_epoch({.epoch = 2, .seconds = 75, .train = after(6000)});
  CHECK(log.text().ends_with(std::string(kEraseLine) +
                             "epoch 2/3  1m15s  80/s  loss 0.2500  accuracy 0.8750\n"));

  display.end_epoch({.epoch = 2, .seconds = 24'000, .train = after(6000)});
  check_contains(log.text(), {"6h40m  0.25/s"});
}

TEST_CASE("an unfinished bar is erased") {
  const Log log;
  {
    ProgressDisplay display(Progress::bar, 0, 1, log.file.get());
    display.begin_epoch(1, 10);
    display.draw(after(1));
  }
  CHECK(log.text().ends_with(kEraseLine));
}

TEST_CASE("the bar waits for its refresh interval") {
  const Log log;
  ProgressDisplay display(Progress::bar, 3600, 1, log.file.get());
  display.begin_epoch(1, 10);
  CHECK_FALSE(display.is_due());
}

TEST_CASE("a terminal gets a bar that does not wrap, unless it is dumb") {
  const Terminal terminal(30);
  setenv("TERM", "dumb", 1);
  CHECK_FALSE(ProgressDisplay(Progress::automatic, 0, 1, terminal.file.get()).is_due());

  setenv("TERM", "xterm", 1);
  ProgressDisplay display(Progress::automatic, 0, 1, terminal.file.get());
  display.begin_epoch(1, 10);
  REQUIRE(display.is_due());
  display.draw(after(5));
  CHECK(terminal.current_line().size() == 29);
}

TEST_CASE("a quiet display writes nothing") {
  const Log log;
  {
    ProgressDisplay display(Progress::quiet, 0, 1, log.file.get());
    run_epoch(display, 1);
  }
  CHECK(log.text().empty());
}

}  // namespace
}  // namespace weft::runtime
