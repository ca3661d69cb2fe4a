#include "weft/commands/report.h"

#include <cstdio>

#include "weft/commands/json.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::cli {
namespace {

void add(Json& object, const Metrics& metrics, const std::string& prefix = "") {
  object[prefix + "samples"] = metrics.samples;
  for (const auto& [name, value] : metrics.values) object[prefix + name] = value;
  if (metrics.loss_scale == 0) return;
  object[prefix + "skipped_steps"] = metrics.skipped_steps;
  object[prefix + "loss_scale"] = metrics.loss_scale;
}

}  // namespace

void print(std::string_view text) {
  if (this_rank() != 0) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    runtime::fail_io("write", "standard output", errno);
}

void print_aside(std::string_view text) {
  if (this_rank() == 0) std::fwrite(text.data(), 1, text.size(), stderr);
}

void report(const Epoch& epoch, bool as_json) {
  if (!as_json) {
    return print(to_string(epoch.train) +
                 (epoch.validation ? "  " + to_string(*epoch.validation, "val_") : "") + "\n");
  }
  Json object{{"epoch", epoch.epoch}, {"step", epoch.step}};
  add(object, epoch.train);
  if (epoch.validation) add(object, *epoch.validation, "val_");
  object["learning_rate"] = epoch.learning_rate;
  object["seconds"] = epoch.seconds;
  print_json(object);
}

void report(const Metrics& metrics, bool as_json, const std::string& prefix) {
  if (!as_json)
    return print(
        fmt::format("{}samples {}  {}\n", prefix, metrics.samples, to_string(metrics, prefix)));
  Json object;
  add(object, metrics, prefix);
  print_json(object);
}

void report(const Timing& timing, bool as_json) {
  std::string text = fmt::format(
      "step {:.2f} ms (fastest {:.2f})  first step after {:.2f} s  peak memory {:.0f} MiB",
      timing.step_ms, timing.min_step_ms, timing.first_step_s, timing.peak_rss_mib);
  Json object{{"step_ms", timing.step_ms},
              {"min_step_ms", timing.min_step_ms},
              {"first_step_s", timing.first_step_s},
              {"peak_rss_mib", timing.peak_rss_mib}};
  if (timing.gpu_overhead_mib) {
    text += fmt::format("  GPU memory beyond the plan {:.0f} MiB", *timing.gpu_overhead_mib);
    object["gpu_overhead_mib"] = *timing.gpu_overhead_mib;
  }
  as_json ? print_json(object) : print(text + "\n");
}

}  // namespace weft::cli
