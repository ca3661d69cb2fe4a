#include "spaces.h"

#include <fmt/core.h>

#include <algorithm>

namespace weft::sim::ptx {
namespace {

[[noreturn]] void fail_access(Fault::Kind kind, const char* space, uint64_t address, size_t bytes) {
  throw Fault(kind,
              fmt::format("an access to {} bytes at {} address {:#x} is {}", bytes, space, address,
                          kind == Fault::Kind::illegal_address ? "out of bounds" : "misaligned"));
}

void check_access(const char* space, uint64_t address, size_t bytes, uint64_t first, size_t size) {
  if (address - first >= size || address - first + bytes > size) {
    fail_access(Fault::Kind::illegal_address, space, address, bytes);
  }
  if ((address & (bytes - 1)) != 0) {
    fail_access(Fault::Kind::misaligned_address, space, address, bytes);
  }
}

}  // namespace

size_t static_shared_bytes(const Code& code) {
  size_t bytes = 0;
  for (const SharedArray& array : code.shared) bytes += array.bytes.value_or(0);
  return bytes;
}

std::byte* GlobalMemory::access(uint64_t address, size_t bytes) {
  const Memory::Block& block = find(address);
  check_access("global", address, bytes, block.address, block.bytes.size());
  return block.bytes.data() + (address - block.address);
}

void GlobalMemory::note(const Instruction& instruction, uint64_t first, uint64_t last) {
  Reach& reach = reaches_[&instruction];
  reach = {std::min(reach.first, first), std::max(reach.last, last)};
}

void GlobalMemory::check_coherence() const {
  for (const auto& [store, written] : reaches_) {
    if (store->is_incoherent) continue;
    for (const auto& [load, read] : reaches_) {
      if (!load->is_incoherent || read.first > written.last || written.first > read.last) continue;
      throw Fault(
          Fault::Kind::launch_failed,
          fmt::format("PTX line {} reads with .nc where line {} stores", load->line, store->line));
    }
  }
}

void GlobalMemory::bring_to_front(uint64_t address) {
  auto* found = std::ranges::find_if(recent_, [&](const Memory::Block& block) {
    return address - block.address < block.bytes.size();
  });
  if (found == recent_.end()) *--found = memory_.find(address);
  std::rotate(recent_.begin(), found, found + 1);
}

SharedMemory::SharedMemory(const Code& code, uint32_t dynamic_bytes) {
  size_t total = 0;
  for (const SharedArray& array : code.shared) {
    arrays_.push_back({array.address, array.bytes.value_or(dynamic_bytes), total});
    total += arrays_.back().bytes;
  }
  bytes_.resize(total);
  writers_.resize(total);
}

void SharedMemory::start_block() {
  std::ranges::fill(bytes_, std::byte{kPoisonByte});
  pass_barrier();
}

void SharedMemory::pass_barrier() { std::ranges::fill(writers_, 0); }

size_t SharedMemory::locate(uint64_t address, size_t bytes) const {
  const size_t index = address / kSpacing - 1;
  const Array array = index < arrays_.size() ? arrays_[index] : Array{};
  check_access("shared", address, bytes, array.address, array.bytes);
  return array.offset + (address - array.address);
}

void SharedMemory::load(uint64_t address, std::span<std::byte> value, Thread thread) const {
  size_t offset = locate(address, value.size());
  for (std::byte& byte : value) {
    const bool settled = writers_[offset] == 0 || (writers_[offset] & thread) == thread;
    byte = settled ? bytes_[offset] : std::byte{kPoisonByte};
    ++offset;
  }
}

void SharedMemory::store(uint64_t address, std::span<const std::byte> value, Thread thread) {
  size_t offset = locate(address, value.size());
  for (const std::byte byte : value) {
    // Threads may race to store the same value, but nothing says which of two values would win.
    const bool contested = (writers_[offset] & ~thread) != 0 && bytes_[offset] != byte;
    bytes_[offset] = contested ? std::byte{kPoisonByte} : byte;
    writers_[offset++] |= thread;
  }
}

}  // namespace weft::sim::ptx
