#include "weft/runtime/ranks/ranks.h"

#include <array>
#include <cstdlib>

#include "weft/support/environment.h"

namespace weft {
namespace {

struct Seat {
  int64_t rank = 0;
  int64_t count = 1;
};

int64_t number_in(const char* variable) {
  return std::strtoll(environment_variable(variable).c_str(), nullptr, 10);
}

/// By the environment, so that a process knows that it is one of several even without MPI.
Seat find_seat() {
  struct Variables {
    const char* rank;
    const char* count;
  };
  // Open MPI's, MPICH's and Slurm's. The first two may run within the third, and SLURM_NTASKS would
  // not do, as a batch script has it too.
  constexpr std::array<Variables, 3> kLaunchers{{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                 {"PMI_RANK", "PMI_SIZE"},
                                                 {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  if (is_switched_on("WEFT_NO_RANKS")) return {};
  for (const Variables& launcher : kLaunchers) {
    if (const int64_t count = number_in(launcher.count); count > 0)
      return {count > 1 ? number_in(launcher.rank) : 0, count};
  }
  return {};
}

const Seat& seat() {
  static const Seat kSeat = find_seat();
  return kSeat;
}

}  // namespace

int64_t this_rank() { return seat().rank; }

int64_t rank_count() { return seat().count; }

}  // namespace weft
