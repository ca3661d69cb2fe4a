#include "warp_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "module.h"

namespace weft::sim::ptx {

void WarpRunner::start(std::byte* registers, Mask lanes) {
  warp_.registers = registers;
  warp_.live = lanes;
  ready_.push_back({0, lanes});
}

const Instruction* WarpRunner::run() {
  while (!ready_.empty()) {
    const Path path = ready_.back();
    ready_.pop_back();
    follow(path);
  }
  if (!at_rendezvous_.empty()) fail_deadlock(instructions_[at_rendezvous_.back().position]);
  if (at_barrier_.empty()) return nullptr;
  const Path waiting = at_barrier_.back();
  if (at_barrier_.size() > 1) fail_deadlock(instructions_[waiting.position]);
  at_barrier_.clear();
  ready_.push_back({waiting.position + 1, waiting.lanes});
  return &instructions_[waiting.position];
}

void WarpRunner::add(std::vector<Path>& paths, Path path) {
  if (path.lanes == 0) return;
  const auto place = std::ranges::find_if(
      paths, [&](const Path& other) { return other.position <= path.position; });
  if (place != paths.end() && place->position == path.position) {
    place->lanes |= path.lanes;
  } else {
    paths.insert(place, path);
  }
}

Mask WarpRunner::guarded(const Instruction& instruction, Mask lanes) const {
  if (instruction.guard == Guard::none) return lanes;
  const uint32_t* predicate = warp_.at<uint32_t>(instruction.predicate);
  Mask holds = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) holds |= -(predicate[lane] & 1) & kLaneBits[lane];
  return lanes & (instruction.guard == Guard::if_true ? holds : ~holds);
}

void WarpRunner::follow(Path path) {
  const size_t next_path = ready_.empty() ? instructions_.size() : ready_.back().position;
  while (path.position < next_path) {
    position_ = path.position++;
    const Instruction& instruction = instructions_[position_];
    const Mask active = guarded(instruction, path.lanes);
    if (active == 0) continue;
    if (instruction.flow == Flow::next) [[likely]] {
      instruction.handler(instruction, warp_, active);
      continue;
    }
    if (instruction.flow == Flow::branch && active == path.lanes) {
      path.position = instruction.immediate;
      continue;
    }
    path.lanes &= ~active;
    if (instruction.flow == Flow::branch) {
      add(ready_, {instruction.immediate, active});
    } else if (instruction.flow == Flow::rendezvous) {
      meet({position_, active});
    } else if (instruction.flow == Flow::barrier) {
      if (path.lanes != 0) fail_deadlock(instruction);
      add(at_barrier_, {position_, active});
    } else {
      // Nobody waits for a lane that has exited.
      warp_.live &= ~active;
      for (const Path& waiting : at_rendezvous_) add(ready_, waiting);
      at_rendezvous_.clear();
    }
    break;
  }
  add(ready_, path);
}

void WarpRunner::meet(Path path) {
  const auto earlier = std::ranges::find(at_rendezvous_, path.position, &Path::position);
  if (earlier != at_rendezvous_.end()) {
    path.lanes |= earlier->lanes;
    at_rendezvous_.erase(earlier);
  }
  const Instruction& instruction = instructions_[path.position];
  const Mask* members = warp_.at<Mask>(instruction.operands.back());
  Mask awaited = 0;
  Mask outsiders = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const Mask self = path.lanes & kLaneBits[lane];
    awaited |= members[lane] & -Mask{self != 0};
    outsiders |= self & ~members[lane];
  }
  if (outsiders != 0) {
    throw Fault(Fault::Kind::launch_failed,
                fmt::format("lane {} is not in its own member mask", std::countr_zero(outsiders)));
  }
  if ((awaited & warp_.live & ~path.lanes) != 0) return add(at_rendezvous_, path);
  instruction.handler(instruction, warp_, path.lanes);
  add(ready_, {path.position + 1, path.lanes});
}

void fail_deadlock(const Instruction& unreached) {
  throw Fault(Fault::Kind::launch_failed,
              fmt::format("some threads never reach the {} on line {}",
                          unreached.flow == Flow::barrier ? "barrier" : "shuffle or warp barrier",
                          unreached.line));
}

}  // namespace weft::sim::ptx
