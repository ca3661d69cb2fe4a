#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A decoded kernel.
namespace weft::sim::ptx {

inline constexpr size_t kLanes = 32;
inline constexpr int kPoisonByte = 0xFF;

/// A bit for each lane of a warp.
using Mask = uint32_t;
/// Where the 32 lanes of a value lie in a warp's register file, in bytes.
using Slot = uint32_t;

struct Instruction;
struct Warp;
using Handler = void (*)(const Instruction&, Warp&, Mask active);

enum class Flow : uint8_t {
  next,        ///< Runs the handler.
  branch,      ///< To `immediate`.
  rendezvous,  ///< Runs the handler once the lanes named by the last operand have all arrived.
  barrier,
  exit,
};

enum class Guard : uint8_t { none, if_true, if_false };

struct Instruction {
  Handler handler = nullptr;
  std::array<Slot, 6> operands{};  ///< Results first.
  uint64_t immediate = 0;          ///< An address's offset, or a branch's target.
  Flow flow = Flow::next;
  Guard guard = Guard::none;
  bool is_incoherent = false;  ///< A load with .nc.
  Slot predicate = 0;
  int line = 0;
};

/// A value that is in its slot before a warp starts.
struct Preset {
  /// Those from `ctaid` on differ between the warps of a launch.
  enum class Source : uint8_t { literal, parameter, ntid, nctaid, ctaid, tid, laneid };

  Source source = Source::literal;
  uint64_t value = 0;  ///< The literal, the offset into the parameters, or the axis.
  uint32_t bytes = 0;  ///< Of a lane.
  Slot slot = 0;
};

struct SharedArray {
  uint64_t address = 0;
  std::optional<uint32_t> bytes;  ///< None if the launch gives the size.
};

struct Code {
  std::string name;
  std::vector<size_t> parameter_sizes;
  size_t parameter_bytes = 0;
  int64_t max_threads = 0;
  std::optional<std::array<uint32_t, 3>> required_threads;
  std::vector<SharedArray> shared;
  std::vector<Preset> presets;
  std::vector<Instruction> instructions;  ///< The last is an exit.
  /// A register file starts with the declared registers; presets and temporaries follow.
  size_t declared_bytes = 0;
  size_t file_bytes = 0;
};

}  // namespace weft::sim::ptx
