#pragma once

#include <unordered_map>

#include "code.h"
#include "module.h"

// The memory that a kernel can address. Every access is checked, and throws a Fault if it is bad.
namespace weft::sim::ptx {

/// For a kernel that has not asked the driver for more.
inline constexpr size_t kMaxSharedBytes = 48 * 1024;
/// The generic address of shared address 0. No allocation lies this high.
inline constexpr uint64_t kSharedWindow = uint64_t{0x5A} << 56;

inline bool in_shared_window(uint64_t generic) { return (generic - kSharedWindow) >> 32 == 0; }

size_t static_shared_bytes(const Code& code);

class GlobalMemory {
 public:
  explicit GlobalMemory(Memory& memory) : memory_(memory) {}

  /// The allocation that holds this address, or an empty one.
  const Memory::Block& find(uint64_t address) {
    if (address - recent_[0].address >= recent_[0].bytes.size()) bring_to_front(address);
    return recent_[0];
  }

  std::byte* access(uint64_t address, size_t bytes);

  /// Notes that a store, or an incoherent load, has reached these addresses and some between them.
  void note(const Instruction& instruction, uint64_t first, uint64_t last);
  /// Such a load may miss what its own launch stores, so this throws if they have met.
  void check_coherence() const;

 private:
  struct Reach {
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
  };

  void bring_to_front(uint64_t address);

  Memory& memory_;
  std::array<Memory::Block, 8> recent_{};
  std::unordered_map<const Instruction*, Reach> reaches_;
};

/// The shared memory of one block. What a thread stores is poison to the others until the next
/// barrier, so a missing barrier shows whether the reader runs before the writer or after it.
class SharedMemory {
 public:
  /// A bit for its warp, and one for its lane.
  using Thread = uint64_t;
  static Thread thread_at(size_t warp, size_t lane) {
    return Thread{1} << warp | Thread{1} << (kLanes + lane);
  }

  /// The address of a kernel's array: far from the others, and no better aligned than it asked for.
  static uint64_t place(size_t index, uint32_t alignment) {
    return (index + 1) * kSpacing + alignment % kSpacing;
  }

  SharedMemory(const Code& code, uint32_t dynamic_bytes);

  void start_block();
  void pass_barrier();
  void load(uint64_t address, std::span<std::byte> value, Thread thread) const;
  void store(uint64_t address, std::span<const std::byte> value, Thread thread);

 private:
  static constexpr uint64_t kSpacing = 1 << 20;

  struct Array {
    uint64_t address;
    size_t bytes;
    size_t offset;  ///< Into bytes_.
  };

  size_t locate(uint64_t address, size_t bytes) const;

  std::vector<Array> arrays_;
  std::vector<std::byte> bytes_;
  std::vector<Thread> writers_;  ///< For each byte, the bits of all that wrote since the barrier.
};

}  // namespace weft::sim::ptx
