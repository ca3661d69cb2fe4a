#include <algorithm>
#include <array>
#include <cstdlib>

#include "weft/runtime/cuda/api.h"
#include "weft/runtime/cuda/nvml.h"
#include "weft/runtime/devices/gpu_problems.h"
#include "weft/runtime/devices/gpu_survey.h"
#include "weft/support/fail.h"

namespace weft {
namespace {

using runtime::cuda::driver;

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  fail_run("NVIDIA's driver cannot describe its GPUs (error {}); check that `nvidia-smi` works",
           static_cast<int>(status));
}

int attribute_of(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, attribute, device));
  return value;
}

/// As nvidia-smi writes it after "GPU" or "MIG".
std::string uuid_digits_of(CUdevice device) {
  CUuuid uuid{};
  check(driver().cuDeviceGetUuid_v2(&uuid, device));
  std::string text;
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return text;
}

/// Whether this process would join an MPS server, which holds a card in order to share it.
bool uses_mps(CUdevice device, const std::vector<GpuHolder>& holders) {
  constexpr auto kMpsEnabled = static_cast<CUdevice_attribute>(133);
  int value = 0;
  if (driver().cuDeviceGetAttribute(&value, kMpsEnabled, device) == CUDA_SUCCESS) return value != 0;
  // Before CUDA 12.3 the driver cannot tell, but it lists the server.
  return std::ranges::any_of(holders, [](const GpuHolder& holder) {
    return holder.process.starts_with("nvidia-cuda-mps");
  });
}

Gpu::Mode mode_of(CUdevice device, const std::vector<GpuHolder>& holders) {
  switch (attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)) {
    case CU_COMPUTEMODE_DEFAULT: return Gpu::Mode::shared;
    case CU_COMPUTEMODE_PROHIBITED: return Gpu::Mode::prohibited;
    default: return uses_mps(device, holders) ? Gpu::Mode::shared : Gpu::Mode::exclusive;
  }
}

/// In a container NVML's process numbers are the host's, so the driver is asked who we are.
bool is_held_by_another(CUdevice device, const std::vector<GpuHolder>& holders) {
  if (holders.empty()) return false;
  unsigned flags = 0;
  int is_ours = 0;
  check(driver().cuDevicePrimaryCtxGetState(device, &flags, &is_ours));
  return is_ours == 0;
}

std::string problem_of(const Gpu& gpu) {
  if (gpu.architecture < kLeastGpuArchitecture) {
    return fmt::format("gpu:{} ({}) is sm_{}, and Weft needs sm_{} or newer; use another device",
                       *gpu.cuda_index, gpu.name, gpu.architecture, kLeastGpuArchitecture);
  }
  if (gpu.mode != Gpu::Mode::prohibited) return "";
  return fmt::format(
      "gpu:{} is in prohibited mode; use another device, or have an administrator run "
      "`nvidia-smi -i {} -c DEFAULT`",
      *gpu.cuda_index, gpu.uuid);
}

/// The two libraries number the cards differently, so only the UUID can match them.
Gpu visible_gpu(int index, const std::vector<Gpu>& managed) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, index));
  const std::string digits = uuid_digits_of(device);
  const auto match =
      std::ranges::find_if(managed, [&](const Gpu& gpu) { return gpu.uuid.ends_with(digits); });
  Gpu gpu = match != managed.end() ? *match : Gpu{.uuid = "GPU" + digits};

  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, device));
  size_t total_bytes = 0;  // Unlike NVML's, it leaves out what the driver keeps for itself.
  check(driver().cuDeviceTotalMem(&total_bytes, device));
  gpu.name = name.data();
  gpu.cuda_index = index;
  gpu.architecture = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                     attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu.total_bytes = total_bytes;
  gpu.mode = mode_of(device, gpu.holders);
  gpu.busy = gpu.mode == Gpu::Mode::exclusive && is_held_by_another(device, gpu.holders);
  gpu.problem = problem_of(gpu);
  return gpu;
}

std::vector<Gpu> managed_gpus() {
  try {
    return runtime::cuda::Nvml().gpus();
  } catch (const Error&) {
    return {};
  }
}

std::string why_hidden(const Gpu& gpu) {
  if (gpu.uuid.starts_with("MIG-")) {
    return fmt::format(
        "a MIG instance of nvidia-smi's GPU {} is hidden from CUDA; to use it, set "
        "CUDA_VISIBLE_DEVICES={}",
        *gpu.smi_index, gpu.uuid);
  }
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return fmt::format(
      "nvidia-smi's GPU {} is hidden {}", *gpu.smi_index,
      visible != nullptr
          ? fmt::format("by CUDA_VISIBLE_DEVICES='{}'; to use it, add it there", visible)
          : "from CUDA; if MIG is enabled on it, it needs an instance, which `nvidia-smi mig` "
            "creates");
}

}  // namespace

std::string runtime::gpu_build_problem() { return ""; }

GpuSurvey survey_gpus() {
  const std::vector<Gpu> managed = managed_gpus();
  GpuSurvey survey;
  try {
    int count = 0;
    check(driver().cuDeviceGetCount(&count));
    if (count == 0) fail("CUDA sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
    for (int index = 0; index < count; ++index) survey.gpus.push_back(visible_gpu(index, managed));
  } catch (const Error& error) {
    survey = {.problem = error.what()};
  }
  for (Gpu gpu : managed) {
    if (std::ranges::count(survey.gpus, gpu.uuid, &Gpu::uuid) > 0) continue;
    gpu.problem = survey.problem.empty() ? why_hidden(gpu) : survey.problem;
    survey.gpus.push_back(std::move(gpu));
  }
  return survey;
}

}  // namespace weft
