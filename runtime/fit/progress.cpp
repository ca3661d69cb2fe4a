#include "weft/runtime/fit/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>

#include "weft/support/environment.h"
#include "weft/support/text.h"
#include "weft/support/write_signals.h"

namespace weft::runtime {
namespace {

constexpr int64_t kBarWidth = 12;

bool can_redraw(std::FILE* out) {
  return isatty(fileno(out)) != 0 && environment_variable("TERM") != "dumb";
}

/// A line that wraps could not be redrawn.
size_t usable_columns(std::FILE* out) {
  winsize size{};
  return ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1
                                                                       : std::string::npos;
}

std::string duration_text(double seconds) {
  if (seconds < 60) return fmt::format("{:.1f}s", seconds);
  const int64_t whole = std::lround(seconds);
  return whole < 3600 ? fmt::format("{}m{:02}s", whole / 60, whole % 60)
                      : fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string rate_text(int64_t samples, double seconds) {
  const double rate = samples / seconds;
  return (rate < 10 ? fmt::format("{:.2g}", rate) : format_count(std::lround(rate))) + "/s";
}

}  // namespace

ProgressDisplay::ProgressDisplay(Progress style, double refresh_seconds, int64_t epochs,
                                 std::FILE* out)
    : out_(out), style_(style), refresh_(refresh_seconds), epochs_(epochs) {
  if (style_ == Progress::automatic) style_ = can_redraw(out) ? Progress::bar : Progress::lines;
}

ProgressDisplay::~ProgressDisplay() { replace_bar(""); }

void ProgressDisplay::begin_epoch(int64_t epoch, int64_t samples, double seconds) {
  heading_ = fmt::format("epoch {}/{}", epoch, epochs_);
  samples_ = samples;
  drawn_ = Clock::now();
  began_ = drawn_ - std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
}

bool ProgressDisplay::is_due() const {
  return style_ == Progress::bar && Clock::now() - drawn_ >= refresh_;
}

void ProgressDisplay::draw(const Metrics& so_far) {
  const double seconds = epoch_seconds();
  const int64_t done = so_far.samples;
  const std::string line = fmt::format(
      "{} [{:<{}}] {}  {} left  {}", heading_, std::string(kBarWidth * done / samples_, '='),
      kBarWidth, rate_text(done, seconds), duration_text(seconds * (samples_ - done) / done),
      to_string(so_far));
  replace_bar(line.substr(0, usable_columns(out_)));
  is_bar_showing_ = true;
  drawn_ = Clock::now();
}

void ProgressDisplay::end_epoch(const Epoch& epoch) {
  if (style_ == Progress::quiet) return;
  say(fmt::format("{}  {}  {}  {}", heading_, duration_text(epoch.seconds),
                  rate_text(epoch.train.samples, epoch.seconds), to_string(epoch)));
}

void ProgressDisplay::say(const std::string& line) {
  if (style_ != Progress::quiet) replace_bar(line + '\n');
}

double ProgressDisplay::epoch_seconds() const {
  return std::chrono::duration<double>(Clock::now() - began_).count();
}

// A run goes on if nobody is reading.
void ProgressDisplay::replace_bar(const std::string& text) {
  const WriteSignalsMuted muted;
  if (is_bar_showing_) std::fputs("\r\x1b[K", out_);
  is_bar_showing_ = false;
  std::fputs(text.c_str(), out_);
  std::fflush(out_);
}

}  // namespace weft::runtime
