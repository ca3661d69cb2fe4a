#include "weft/runtime/ranks/resources.h"

#include <sched.h>

#include <set>

#include "weft/runtime/devices/device_list.h"
#include "weft/runtime/devices/gpu_problems.h"
#include "weft/runtime/devices/gpu_survey.h"
#include "weft/runtime/host/cpu.h"
#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::runtime {
namespace {

/// The ranks on this machine that have the same thing as this one.
struct Sharers {
  int64_t count;
  int64_t before;  ///< Those with a lower rank.
};

Sharers sharers_of(std::string_view occasion, const std::string& thing) {
  const std::vector<std::string> all = gather(occasion, sites()[this_rank()].machine + thing);
  return {std::ranges::count(all, all[this_rank()]),
          std::count(all.begin(), all.begin() + this_rank(), all[this_rank()])};
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string count_devices(const DeviceChoice& choice) {
  return counted(std::ssize(choice.names), is_gpu(choice.names[0]) ? "GPU" : "CPU device");
}

}  // namespace

std::string devices_of_rank(const std::string& list) {
  const std::vector<DeviceTerm> terms = parse_device_terms(list);
  const bool takes_all = terms.size() == 1 && terms[0].kind == DeviceTerm::Kind::all_gpus;
  std::vector<Gpu> gpus;
  if (takes_all || terms.empty()) gpus = survey_gpus().gpus;
  std::erase_if(gpus, [](const Gpu& gpu) { return !gpu.cuda_index || !gpu.problem.empty(); });
  const Sharers sharers = sharers_of("the choice of devices", join(gpus, ",", &Gpu::uuid));
  // The usual choice says what is wrong, or falls back to the CPU.
  if (gpus.empty() || (terms.empty() && !gpu_library_problem().empty())) return list;

  if (std::ssize(gpus) < sharers.count) {
    fail("{} ranks on {} share {}; start at most one rank for each GPU, or choose the device 'cpu'",
         sharers.count, sites()[this_rank()].host, counted(std::ssize(gpus), "usable GPU"));
  }
  const int64_t each = takes_all ? std::ssize(gpus) / sharers.count : 1;
  return join(std::span(gpus).subspan(sharers.before * each, each), ",",
              [](const Gpu& gpu) { return fmt::format("gpu:{}", *gpu.cuda_index); });
}

int64_t threads_of_rank(int64_t asked) {
  constexpr std::string_view kOccasion = "the choice of threads";
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const int64_t own =
      available_threads() /
      sharers_of(kOccasion, std::string(reinterpret_cast<const char*>(&cores), sizeof cores)).count;
  const int64_t fewest = std::ranges::min(gather_values(kOccasion, own));
  return asked != 0 ? asked : std::max<int64_t>(fewest, 1);
}

int64_t ranks_on_this_machine() {
  if (rank_count() == 1) return 1;
  return std::ranges::count(sites(), sites()[this_rank()].machine, &Site::machine);
}

void agree_on(DeviceChoice& choice) {
  constexpr std::string_view kOccasion = "the comparison of devices";
  require_agreement(kOccasion, {{"devices", count_devices(choice)}});
  choice.architecture = std::ranges::min(gather_values(kOccasion, choice.architecture));
}

void describe_ranks(DeviceChoice& choice, int64_t threads) {
  std::set<std::string> networks;
  for (const Site& site : sites()) networks.insert(site.network);
  std::string line = fmt::format("using {} ranks on {}, each with {}", rank_count(),
                                 counted(std::ssize(networks), "host"), count_devices(choice));
  if (!is_gpu(choice.names[0])) line += " and " + counted(threads, "thread");
  choice.description = choice.description.empty() ? line : line + "\n" + choice.description;
}

void agree_on(Grants& grants) {
  for (Grant& grant : grants) {
    if (grant.overhead > 0)
      grant.overhead = std::max(grant.overhead, estimated_gpu_overhead(/*has_peers=*/true));
    grant = std::ranges::min(gather_values("the comparison of memory", grant), {}, &Grant::room);
  }
}

}  // namespace weft::runtime
