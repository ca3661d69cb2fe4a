#include <cstdio>

#include "sim/libraries/cuda/driver.h"

using namespace weft::sim;

namespace {

Gpu& gpu_at(CUdevice ordinal) {
  const std::vector<Gpu*>& visible = machine().visible();
  if (ordinal < 0 || ordinal >= std::ssize(visible)) {
    reject(CUDA_ERROR_INVALID_DEVICE, "there is no device {} among {}", ordinal, visible.size());
  }
  return *visible[ordinal];
}

int attribute_of(const Gpu& gpu, CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return gpu.capability / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return gpu.capability % 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
      if (gpu.prohibited) return CU_COMPUTEMODE_PROHIBITED;
      return gpu.exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT;
    case CU_DEVICE_ATTRIBUTE_MPS_ENABLED:
      if (gpu.hides_mps) reject(CUDA_ERROR_INVALID_VALUE, "this driver cannot tell of MPS");
      return gpu.has_mps ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING: return 1;
    default:
      reject(CUDA_ERROR_INVALID_VALUE, "attribute {} is not simulated",
             static_cast<int>(attribute));
  }
}

}  // namespace

Gpu& weft::sim::gpu_of(CUcontext context) {
  for (Gpu* gpu : machine().visible()) {
    if (reinterpret_cast<CUcontext>(gpu) == context && gpu->counts.contexts > 0) return *gpu;
  }
  reject(CUDA_ERROR_INVALID_CONTEXT, "{} is not a context", static_cast<void*>(context));
}

CUresult cuInit(unsigned flags) {
  return driver_call(__func__, [&] {
    if (flags != 0) reject(CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    machine().initialise();
  });
}

CUresult cuDriverGetVersion(int* version) {
  return driver_call(__func__, [&] { out(version) = machine().settings.driver_version; });
}

CUresult cuDeviceGetCount(int* count) {
  return driver_call(__func__, [&] { out(count) = machine().visible().size(); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return driver_call(__func__, [&] {
    gpu_at(ordinal);
    out(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return driver_call(
      __func__, [&] { std::snprintf(&out(name), length, "%s", gpu_at(device).name().c_str()); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return driver_call(__func__, [&] {
    std::string digits = gpu_at(device).uuid().substr(4);
    std::erase(digits, '-');
    for (size_t byte = 0; byte < sizeof(CUuuid); ++byte) {
      out(uuid).bytes[byte] = static_cast<char>(std::stoi(digits.substr(2 * byte, 2), nullptr, 16));
    }
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return driver_call(__func__, [&] { out(value) = attribute_of(gpu_at(device), attribute); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return driver_call(__func__, [&] { out(bytes) = gpu_at(device).memory_bytes; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return driver_call(__func__, [&] {
    machine().retain_context(gpu_at(device));
    out(context) = reinterpret_cast<CUcontext>(&gpu_at(device));
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return driver_call(__func__, [&] { machine().release_context(gpu_at(device)); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return driver_call(__func__, [&] {
    if ((flags & ~CU_CTX_FLAGS_MASK) != 0) reject(CUDA_ERROR_INVALID_VALUE, "unknown flags");
    gpu_at(device).context_flags = flags;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return driver_call(__func__, [&] {
    out(flags) = gpu_at(device).context_flags;
    out(active) = gpu_at(device).has_context();
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call(
      __func__, [&] { Machine::selected() = context != nullptr ? &gpu_of(context) : nullptr; });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call(__func__, [&] {
    machine().visible();
    out(context) = reinterpret_cast<CUcontext>(Machine::selected());
  });
}
