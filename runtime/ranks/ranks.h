#pragma once

#include <cstdint>

namespace weft {

/// This process's number among those that `mpirun` or `srun` started together. 0 without a
/// launcher.
int64_t this_rank();
/// How many they are. A Trainer spreads each batch over the devices of all of them.
int64_t rank_count();

}  // namespace weft
