#include "launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfenv>
#include <cstring>

#include "spaces.h"
#include "warp_runner.h"

namespace weft::sim::ptx {
namespace {

using Index = std::array<uint32_t, 3>;

uint64_t volume(const Index& extents) { return uint64_t{extents[0]} * extents[1] * extents[2]; }

Index unflatten(uint64_t flat, const Index& extents) {
  return {static_cast<uint32_t>(flat % extents[0]),
          static_cast<uint32_t>(flat / extents[0] % extents[1]),
          static_cast<uint32_t>(flat / extents[0] / extents[1])};
}

void check_launch(const Code& code, const Grid& grid, size_t parameter_bytes) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    throw Fault(Fault::Kind::launch_failed,
                fmt::format("{} was launched with {}", code.name, otherwise));
  };
  constexpr Index kMaxBlocks{0x7FFFFFFF, 65535, 65535};
  constexpr Index kMaxThreads{1024, 1024, 64};
  for (size_t axis = 0; axis < 3; ++axis) {
    require(grid.blocks[axis] > 0 && grid.blocks[axis] <= kMaxBlocks[axis], "an invalid grid");
    require(grid.threads[axis] > 0 && grid.threads[axis] <= kMaxThreads[axis], "an invalid block");
  }
  require(static_cast<int64_t>(volume(grid.threads)) <= code.max_threads, "too many threads");
  require(code.required_threads.value_or(grid.threads) == grid.threads,
          "other threads than its .reqntid");
  require(static_shared_bytes(code) + grid.dynamic_shared_bytes <= kMaxSharedBytes,
          "too much shared memory");
  require(parameter_bytes == code.parameter_bytes, "parameters of the wrong size");
}

/// Shields a kernel from the caller's rounding and flush-to-zero modes.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

template <class T>
void broadcast(std::byte* slot, uint64_t value) {
  std::fill_n(reinterpret_cast<T*>(slot), kLanes, static_cast<T>(value));
}

class Launch {
 public:
  Launch(const Code& code, const Grid& grid, std::span<const std::byte> parameters, Memory& memory)
      : code_(code),
        grid_(grid),
        parameters_(parameters),
        global_(memory),
        shared_(code, grid.dynamic_shared_bytes),
        threads_(volume(grid.threads)) {
    for (uint32_t index = 0; index * kLanes < threads_; ++index) {
      warps_.emplace_back(code.instructions,
                          Warp{.index = index, .global = &global_, .shared = &shared_});
    }
    for (const Preset& preset : code.presets) {
      if (preset.source >= Preset::Source::ctaid) per_warp_.push_back(preset);
    }
    for (auto& axis : thread_ids_) axis.resize(warps_.size() * kLanes);
    for (size_t thread = 0; thread < threads_; ++thread) {
      const Index id = unflatten(thread, grid.threads);
      for (size_t axis = 0; axis < 3; ++axis) thread_ids_[axis][thread] = id[axis];
    }
  }

  void run() {
    for (WarpRunner& warp : warps_) order_.push_back(&warp);
    for (uint64_t flat = volume(grid_.blocks); flat-- > 0;) {
      block_ = unflatten(flat, grid_.blocks);
      std::ranges::reverse(order_);
      shared_.start_block();
      for (bool first = true; run_to_barrier(first); first = false) shared_.pass_barrier();
    }
    global_.check_coherence();
  }

 private:
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };

  /// Returns false once the whole block has exited.
  bool run_to_barrier(bool first) {
    const Instruction* barrier = nullptr;
    for (WarpRunner* runner : order_) {
      if (first) start(*runner);
      if (runner->warp().live == 0) continue;
      try {
        const Instruction* reached = runner->run();
        if (!reached) {
          spare_files_.push_back(runner->warp().registers);
          continue;
        }
        if (barrier && barrier != reached) fail_deadlock(*barrier);
        barrier = reached;
      } catch (const Fault& fault) {
        throw Fault(fault.kind, fmt::format("{}, PTX line {}, block ({}, {}, {}), warp {}: {}",
                                            code_.name, runner->line(), block_[0], block_[1],
                                            block_[2], runner->warp().index, fault.what()));
      }
    }
    return barrier != nullptr;
  }

  /// Files are handed on, so that a kernel without barriers keeps just one, in the cache.
  void start(WarpRunner& runner) {
    if (spare_files_.empty()) spare_files_.push_back(new_file());
    std::byte* file = spare_files_.back();
    spare_files_.pop_back();
    std::memset(file, kPoisonByte, code_.declared_bytes);
    const size_t first_thread = runner.warp().index * kLanes;
    for (const Preset& preset : per_warp_) fill(file, preset, first_thread);
    runner.start(file, ~Mask{0} >> (kLanes - std::min(kLanes, threads_ - first_thread)));
  }

  std::byte* new_file() {
    files_.emplace_back(code_.file_bytes / sizeof(CacheLine) + 1);
    auto* file = reinterpret_cast<std::byte*>(files_.back().data());
    for (const Preset& preset : code_.presets) fill(file, preset, 0);
    return file;
  }

  void fill(std::byte* file, const Preset& preset, size_t first_thread) const {
    std::byte* slot = file + preset.slot;
    uint64_t value = 0;
    switch (preset.source) {
      case Preset::Source::literal: value = preset.value; break;
      case Preset::Source::parameter:
        std::memcpy(&value, &parameters_[preset.value], preset.bytes);
        break;
      case Preset::Source::ntid: value = grid_.threads[preset.value]; break;
      case Preset::Source::nctaid: value = grid_.blocks[preset.value]; break;
      case Preset::Source::ctaid: value = block_[preset.value]; break;
      case Preset::Source::tid:
        std::memcpy(slot, &thread_ids_[preset.value][first_thread], sizeof(Lanes<uint32_t>));
        return;
      case Preset::Source::laneid:
        for (uint32_t lane = 0; lane < kLanes; ++lane) std::memcpy(slot + 4 * lane, &lane, 4);
        return;
    }
    switch (preset.bytes) {
      case 1: return broadcast<uint8_t>(slot, value);
      case 2: return broadcast<uint16_t>(slot, value);
      case 4: return broadcast<uint32_t>(slot, value);
      default: return broadcast<uint64_t>(slot, value);
    }
  }

  const Code& code_;
  const Grid& grid_;
  std::span<const std::byte> parameters_;
  GlobalMemory global_;
  SharedMemory shared_;
  size_t threads_;
  std::vector<Preset> per_warp_;
  std::array<std::vector<uint32_t>, 3> thread_ids_;
  std::vector<WarpRunner> warps_;
  std::vector<WarpRunner*> order_;
  std::vector<std::vector<CacheLine>> files_;
  std::vector<std::byte*> spare_files_;
  Index block_{};
};

}  // namespace

void launch(const Code& code, const Grid& grid, std::span<const std::byte> parameters,
            Memory& memory) {
  check_launch(code, grid, parameters.size());
  const DefaultFloatModes modes;
  Launch(code, grid, parameters, memory).run();
}

}  // namespace weft::sim::ptx
