#include "weft/frontend/runner.h"

#include <numeric>
#include <set>

#include "weft/frontend/compiler/compiler.h"
#include "weft/frontend/model/stored_model.h"
#include "weft/frontend/model/traced_job.h"
#include "weft/runner/file/executable.h"
#include "weft/runner/file/runner_file.h"
#include "weft/runner/file/stored_fit.h"
#include "weft/runtime/devices/device_list.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/training.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft {
namespace {

using namespace frontend;
using namespace runtime;

constexpr int64_t kMostDevices = 1024;

std::vector<int64_t> without_repeats(const std::vector<int64_t>& numbers) {
  std::set<int64_t> seen;
  std::vector<int64_t> first;
  std::ranges::copy_if(numbers, std::back_inserter(first),
                       [&](int64_t number) { return seen.insert(number).second; });
  return first;
}

std::string first_devices(std::string_view kind, int64_t count) {
  if (count < 1 || count > kMostDevices)
    fail("cannot compile for {} devices; give counts from 1 to {}", count, kMostDevices);
  std::vector<int64_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return join(indices, ",", [&](int64_t index) { return fmt::format("{}:{}", kind, index); });
}

std::vector<std::string> device_lists(const TrainOptions& options, const RunnerOptions& wish) {
  std::vector<std::string> lists;
  for (const int64_t count : without_repeats(wish.gpu_counts))
    lists.push_back(first_devices("gpu", count));
  for (const int64_t count : without_repeats(wish.cpu_counts))
    lists.push_back(first_devices("cpu", count));
  if (lists.empty()) return {options.devices};
  if (!options.devices.empty()) {
    fail(
        "both devices ('{}') and their counts are given; leave out the devices, which a runner "
        "chooses when it runs",
        options.devices);
  }
  return lists;
}

int64_t architecture_here() {
  try {
    return choose_devices({.list = "gpu"}).architecture;
  } catch (const Error& error) {
    fail("name the GPUs' architecture, as with --gpu-arch sm_80, since none here tells it: {}",
         error.what());
  }
}

bool wants_gpus(const std::string& list) {
  const std::vector<DeviceTerm> terms = parse_device_terms(list);
  return std::ranges::count(terms, DeviceTerm::Kind::cpu, &DeviceTerm::kind) < std::ssize(terms);
}

/// One for each program.
std::vector<Compilation> compilations_for(const TrainOptions& options, const RunnerOptions& wish) {
  std::vector<int64_t> architectures = without_repeats(wish.gpu_architectures);
  if (architectures.empty() && options.gpu.architecture != 0)
    architectures = {options.gpu.architecture};
  std::vector<std::string> lists = device_lists(options, wish);
  if (lists[0].empty() && !architectures.empty()) lists[0] = "gpu:0";
  if (!architectures.empty() && !wants_gpus(lists[0]))
    fail("a GPU architecture is given, but only CPU devices; leave it out, or ask for GPUs too");
  if (architectures.empty()) architectures = {wish.gpu_counts.empty() ? 0 : architecture_here()};

  std::vector<Compilation> all;
  for (const std::string& list : lists) {
    for (const int64_t architecture : wants_gpus(list) ? architectures : std::vector<int64_t>{0}) {
      Compilation& one = all.emplace_back(Compilation::of(options, options.batch));
      one.devices = list;
      one.gpu = {architecture};
    }
  }
  return all;
}

/// Checkpoints pass between a runner's programs, so all must have one batch.
void settle_batch(std::vector<Compilation>& compilations, const ir::Module& module) {
  if (compilations.size() == 1 || compilations[0].batch != kLargestBatch) return;
  int64_t batch = kLargestBatch;
  for (Compilation unwatched : compilations) {
    unwatched.debug.dump_ir.clear();
    unwatched.debug.log_placement = {};
    batch = std::min(batch, unwatched.plan(module).batch);
  }
  for (Compilation& compilation : compilations) compilation.batch = batch;
}

}  // namespace

void write_runner(const nn::Module& model, const TrainOptions& options, const std::string& path,
                  const RunnerOptions& wish) {
  check_writable(path);
  runner::Content content{.has_weights = wish.embed_weights, .fit = runner::encode_fit(wish.fit)};
  std::vector<Compilation> compilations = compilations_for(options, wish);
  TracedJob job = trace_job(model, options);
  settle_batch(compilations, job.entry_points);
  for (const Compilation& compilation : compilations)
    content.programs.push_back(compilation.build_ahead(job.entry_points));

  content.training = std::move(job.training);
  store_batch(content.programs[0].batch, content.training.model);
  content.state = std::move(job.state);
  content.state[names::kSeed] = seed_cell(options.seed);
  if (options.inference_only) {
    std::erase_if(content.state, [&](const auto& entry) {
      return entry.first.starts_with(names::kOptimizerPrefix) &&
             std::ranges::count(content.programs[0].state, entry.first, &Port::name) == 0;
    });
  }
  runner::write_runner_file(path, runner::executable(), content);
}

void write_runner(const Trainer& trainer, const std::string& path, const RunnerOptions& wish) {
  auto [model, options] = recipe_of(trainer);
  if (!wish.gpu_counts.empty() || !wish.cpu_counts.empty() ||
      (!wish.gpu_architectures.empty() && !wants_gpus(options.devices)))
    options.devices.clear();
  write_runner(model, options, path, wish);
}

}  // namespace weft
