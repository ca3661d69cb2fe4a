#include "weft/runtime/cuda/settings.h"

#include "weft/support/environment.h"

namespace weft::runtime::cuda {

Settings Settings::from_environment() {
  Settings settings{.synchronous = is_switched_on("WEFT_GPU_SYNC"),
                    .forces_nccl = is_switched_on("WEFT_GPU_NCCL")};
  settings.timeout = seconds_in_variable("WEFT_GPU_TIMEOUT", settings.timeout);
  return settings;
}

}  // namespace weft::runtime::cuda
