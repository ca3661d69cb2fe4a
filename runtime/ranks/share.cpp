#include "weft/runtime/ranks/share.h"

#include "weft/runtime/program.h"
#include "weft/runtime/ranks/ranks.h"

namespace weft::runtime {

bool spans_ranks(const Program& program) {
  return program.replicas > std::max<int64_t>(std::ssize(program.devices), 1);
}

int64_t local_replicas(const Program& program) {
  return spans_ranks(program) ? std::ssize(program.devices) : program.replicas;
}

void keep_devices(Program& program, size_t count) {
  program.devices.resize(count);
  for (Entry& entry : program.entries) {
    entry.steps.resize(count);
    entry.buffers.resize(count);
  }
}

Share::Share(const Program& program)
    : batch(program.batch),
      first_replica(spans_ranks(program) ? this_rank() * local_replicas(program) : 0),
      first_row(std::min(first_replica * program.rows_per_replica(), batch)),
      end_row(std::min(first_row + local_replicas(program) * program.rows_per_replica(), batch)) {}

}  // namespace weft::runtime
