#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Which GPUs the machine has, and whether Weft can use them. Nothing here creates a context. Each
// `problem` is empty, or one paragraph with the cause and the remedy.
namespace weft {

/// The oldest GPUs that Weft runs on: sm_75, Turing. It follows what CUDA supports.
inline constexpr int64_t kLeastGpuArchitecture = 75;

/// A process that computes on a GPU. Its names are printable ASCII, and empty if the process cannot
/// be seen from here.
struct GpuHolder {
  int64_t pid = 0;
  std::string user;
  std::string process;
  std::optional<int64_t> bytes;  ///< Of the card's memory, if NVML tells.
};

/// One card. The nvidia-smi index, the free memory, the load and the holders are known only through
/// NVML.
struct Gpu {
  /// Its compute mode: for any number of processes, for one, or for none.
  enum class Mode : uint8_t { shared, exclusive, prohibited };

  std::string name;
  std::string uuid;                   ///< Which `devices` takes too.
  std::optional<int64_t> cuda_index;  ///< The N of "gpu:N". None if CUDA does not show the card.
  std::optional<int64_t> smi_index;   ///< As nvidia-smi numbers the card, which CUDA may not.
  int64_t architecture = 0;           ///< Such as 90. 0 if CUDA does not show the card.
  int64_t total_bytes = 0;
  std::optional<int64_t> free_bytes;
  std::optional<int64_t> load_percent;
  std::vector<GpuHolder> holders;
  Mode mode = Mode::shared;
  bool busy = false;    ///< In exclusive mode, and held by another process.
  std::string problem;  ///< Why it could not be used even if it were idle.
};

/// The machine's cards at one moment.
struct GpuSurvey {
  std::vector<Gpu> gpus;  ///< In CUDA's order, then those that CUDA does not show.
  std::string problem;    ///< Why CUDA shows none.
};

/// The driver, or one of NVIDIA's libraries.
struct GpuSoftware {
  std::string name;
  std::string version;  ///< This and the path are empty if there is a problem.
  std::string path;
  std::string problem;
};

/// What `weft doctor` prints.
struct GpuDiagnosis {
  std::vector<GpuSoftware> software;  ///< Empty in a build without CUDA.
  GpuSurvey survey;
  std::vector<std::string> problems;  ///< All that keeps any GPU from being used now, each once.
  int64_t usable_gpus = 0;            ///< How many a job could start on now.
};

/// A machine without a driver or a card is no error: `problem` says so.
GpuSurvey survey_gpus();
/// Also loads each library, to learn its version.
GpuDiagnosis diagnose_gpus();

}  // namespace weft
