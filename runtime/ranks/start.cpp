#include "weft/runtime/ranks/start.h"

#include <zlib.h>

#include "weft/runtime/devices/gpu_survey.h"
#include "weft/runtime/files/program_file.h"
#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/courier.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/runtime/training.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::runtime {
namespace {

/// With the code, as ranks that round differently would drift apart. Without what follows from the
/// devices' names.
std::string fingerprint_of(Program program) {
  for (DevicePlan& device : program.devices) {
    device.name = is_gpu(device.name) ? "gpu" : "cpu";
    device.overhead_bytes = 0;
  }
  program.gpu.fold_ptx.clear();
  program.fitting.summary.clear();
  const std::string bytes = encode_program(program);
  return fmt::format("#{:08x}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// NCCL would refuse them too, but without saying who they are.
void refuse_shared_cards(const Program& program) {
  const char* pretended_host = std::getenv("NCCL_HOSTID");
  std::vector<std::string> cards;
  for (const Gpu& gpu : survey_gpus().gpus) {
    const std::string name = fmt::format("gpu:{}", gpu.cuda_index.value_or(-1));
    if (std::ranges::count(program.devices, name, &DevicePlan::name) > 0) cards.push_back(gpu.uuid);
  }
  const std::string host =
      pretended_host != nullptr ? pretended_host : sites()[this_rank()].machine;
  const std::vector<std::string> hosts = gather("the comparison of machines", host);
  const std::vector<std::string> lists = gather("the comparison of GPUs", join(cards, ","));
  std::map<std::pair<std::string, std::string>, int64_t> owners;
  for (int64_t other = 0; other < rank_count(); ++other) {
    for (const std::string& card : split(lists[other], ',')) {
      const auto [owner, is_new] = owners.try_emplace({hosts[other], card}, other);
      if (is_new || card.empty()) continue;
      fail(
          "rank {} and {} both have {}; leave the devices out, so that each rank takes a GPU of "
          "its own, and choose among the cards with CUDA_VISIBLE_DEVICES",
          owner->second, courier().name_of(other), card);
    }
  }
}

}  // namespace

void require_same_program(const Program& program, const StateCells& state) {
  if (program.replicas != rank_count() * std::ssize(program.devices)) {
    fail("the program is for {} replicas, not for {} rank(s) with {} each; compile it for those",
         program.replicas, rank_count(), program.devices.size());
  }
  const bool has_gpus = is_gpu(program.devices[0].name);
  require_agreement("the loading of the model",
                    {{"batch", std::to_string(program.batch)},
                     {"CPU code (see --cpu)", join(program.cpu_features, " ")},
                     {"kind of device", has_gpus ? "GPU" : "CPU"},
                     {"precision", program.training.precision},
                     {"program", fingerprint_of(program)},
                     {"seed", std::to_string(seed_of(state))},
                     {"threads", std::to_string(program.devices[0].threads)}});
  if (has_gpus) refuse_shared_cards(program);
}

void take_state_of_rank_0(const Program& program, const StateCells& state) {
  if (rank_count() == 1) return;
  meet("the handing out of the weights");
  for (const Port& port : program.state) {
    if (port.name.starts_with(names::kRunPrefix)) continue;
    StateCell& cell = *state.at(port.name);
    Array value = this_rank() == 0 ? cell.get() : Array(port.type);
    merge(value.bytes());
    if (this_rank() != 0) cell.set(value);
  }
}

}  // namespace weft::runtime
