#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

// How a test steers and inspects the simulated GPUs. Link with ${CMAKE_DL_LIBS}.
//
// Here a `gpu` is a card's CUDA index when CUDA_VISIBLE_DEVICES is unset. NVML, and so nvidia-smi,
// numbers the cards in reverse. Each is an "NVIDIA H100 80GB HBM3" unless its capability differs.
//
// The machine is described by the environment, which is read once, at the first call. A list has
// one entry for each GPU, and its last entry stands for the rest.
//
//   WEFT_CUDA_LIBS        The simulator's folder, build/sim.
//   WEFT_SIM_GPUS         The number of GPUs. Default 1; with 0, cuInit finds no device.
//   WEFT_SIM_CAPABILITY   A list of compute capabilities, as in "90,75". Default 90.
//   WEFT_SIM_MEMORY_MIB   A list of total memories. Default 81920.
//   WEFT_SIM_CONTEXT_MIB  A list of what a context takes of that. Default 0.
//   WEFT_SIM_EXCLUSIVE    A list of 0 or 1: whether the card is in exclusive-process mode. One that
//                         another process uses then refuses a context, with error 46.
//   WEFT_SIM_PROHIBITED   Likewise for prohibited mode, in which it always does.
//   WEFT_SIM_MPS          Likewise for an MPS server, which lets processes share an exclusive card.
//                         With 2 the driver cannot tell of it, as before CUDA 12.3.
//   WEFT_SIM_MIG          Likewise for being the one MIG instance of a card hidden from CUDA.
//   WEFT_SIM_OTHERS       A file, read at each query, with a line "GPU PID MIB LOAD" for each other
//                         process on a card. LOAD is in percent. The file may be missing.
//   WEFT_SIM_DRIVER       What cuDriverGetVersion gives. Default 13000, which NVML calls 580.65.06.
//   WEFT_SIM_INIT_ERROR   What cuInit returns, such as 803. Default 0.
//   WEFT_SIM_CUDNN        What cudnnGetVersion gives. Default: the version of the headers.
//   WEFT_SIM_CUBLAS       Likewise for cublasLtGetVersion.
//   WEFT_SIM_NCCL         Likewise for ncclGetVersion.
//   WEFT_SIM_CONTEXT_LOG  A file that gains a line "GPU PID" whenever a context is created.
//
// Whatever the simulator rejects as a misuse, it also explains in a line on standard error that
// starts with "weft-sim: ". As on a card, cuMemFree, cuMemFreeHost, cuModuleUnload, cublasLtDestroy
// and cudnnDestroy first wait for all of the GPU's work, so they block on one that is stalled.
namespace weft::sim {

/// What one GPU has seen since the process began.
struct Counts {
  int64_t contexts = 0;          ///< Ever created. Retaining a live context creates none.
  int64_t allocations = 0;       ///< Ever made, in device or pinned memory.
  int64_t live_allocations = 0;  ///< In device memory, as are the bytes.
  int64_t live_bytes = 0;
  int64_t live_pinned_allocations = 0;
  int64_t kernel_launches = 0;  ///< Calls of cuLaunchKernel outside a capture.
  int64_t graph_launches = 0;
  int64_t synchronisations = 0;  ///< Calls of cuStreamSynchronize and cuEventSynchronize.
  int64_t polls = 0;             ///< Calls of cuStreamQuery and cuEventQuery.
  int64_t collectives = 0;       ///< Calls of ncclAllReduce.
  int64_t products = 0;          ///< Calls of cublasLtMatmul, captured or not.
  int64_t convolutions = 0;      ///< Calls of cudnnBackendExecute, captured or not.
};

/// Safe to use from any thread.
class Control {
 public:
  virtual int gpus() = 0;
  virtual Counts counts(int gpu) = 0;
  /// Why each misuse since the last `reset` was rejected. Injected faults are not misuses.
  virtual std::vector<std::string> violations() = 0;

  /// Lets `allowed` more device allocations succeed on the GPU; the rest are out of memory.
  virtual void run_out_of_memory(int gpu, int64_t allowed = 0) = 0;
  /// The GPU runs nothing more, so that a blocking wait for it lasts until `reset`. Aborting a
  /// communicator that has a rank on it ends the stall too, as if a collective had been the cause.
  virtual void stall(int gpu) = 0;
  /// The next kernel to run on the GPU makes an illegal access, which fails every later call there.
  virtual void fault(int gpu) = 0;
  /// The GPU receives wrong results from each all-reduce.
  virtual void corrupt_all_reduce(int gpu) = 0;
  /// cuStreamWaitEvent succeeds and does nothing, outside a capture.
  virtual void drop_event_waits() = 0;

  /// Ends every injected fault and sticky error, and forgets the violations. Counts remain.
  virtual void reset() = 0;

 protected:
  ~Control() = default;
};

/// The simulator that WEFT_CUDA_LIBS names, which is the one that the back end loads.
inline Control& control() {
  static Control* instance = [] {
    const char* folder = std::getenv("WEFT_CUDA_LIBS");
    const std::string path = std::string(folder != nullptr ? folder : ".") + "/libcuda.so.1";
    void* library = dlopen(path.c_str(), RTLD_NOW);
    void* entry = library != nullptr ? dlsym(library, "weft_sim_control") : nullptr;
    if (entry == nullptr) {
      throw std::runtime_error(path + " is not the simulator; run this under ./dev sim-gpu");
    }
    return reinterpret_cast<Control* (*)()>(entry)();
  }();
  return *instance;
}

/// Resets the simulator at both ends of a scope, so that one test's faults never reach the next.
struct ResetScope {
  ResetScope() { control().reset(); }
  ResetScope(const ResetScope&) = delete;
  ResetScope& operator=(const ResetScope&) = delete;
  ~ResetScope() { control().reset(); }
};

}  // namespace weft::sim
