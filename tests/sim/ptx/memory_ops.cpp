// ld, st and cvta.

#include <algorithm>
#include <cstring>

#include "decoder.h"
#include "lanewise.h"
#include "spaces.h"

namespace weft::sim::ptx {
namespace {

enum class Space : uint8_t { global, shared, generic };

constexpr std::string_view kMemoryTypes = "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";

// The operands of a load or store: up to four values, then these.
constexpr size_t kAddress = 4;
constexpr size_t kSpace = 5;

/// Where the active lanes point, if all are aligned and within one global allocation.
template <size_t Bytes>
class Gather {
 public:
  Gather(const Instruction& instruction, const Warp& warp, Mask active) {
    if (static_cast<Space>(instruction.operands[kSpace]) == Space::shared) return;
    const uint64_t* bases = warp.at<uint64_t>(instruction.operands[kAddress]);
    const uint64_t first = bases[std::countr_zero(active)] + instruction.immediate;
    if (in_shared_window(first)) return;
    const Memory::Block& block = warp.global->find(first);
    if (block.bytes.size() < Bytes || block.address % Bytes != 0) return;

    const uint64_t last = block.bytes.size() - Bytes;
    const uint64_t shift = instruction.immediate - block.address;
    uint64_t bad = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const auto counts = static_cast<uint64_t>(-int64_t{(active & kLaneBits[lane]) != 0});
      const uint64_t offset = (bases[lane] + shift) & counts;
      bad |= (offset | (last - offset)) >> 63 | (offset % Bytes);
      offsets_[lane] = offset;
    }
    if (bad == 0) bytes_ = block.bytes.data();
  }

  explicit operator bool() const { return bytes_ != nullptr; }
  /// An inactive lane points to the start of the allocation.
  std::byte* operator[](size_t lane) const { return bytes_ + offsets_[lane]; }

 private:
  std::byte* bytes_ = nullptr;
  Lanes<uint64_t> offsets_;
};

/// One lane's access, in any space.
template <bool Stores>
[[gnu::noinline]] void transfer(const Instruction& instruction, const Warp& warp, size_t lane,
                                std::span<std::byte> value) {
  uint64_t address = warp.at<uint64_t>(instruction.operands[kAddress])[lane];
  address += instruction.immediate;
  auto space = static_cast<Space>(instruction.operands[kSpace]);
  if (space == Space::generic && in_shared_window(address)) {
    space = Space::shared;
    address -= kSharedWindow;
  }
  if (space != Space::shared) {
    std::byte* memory = warp.global->access(address, value.size());
    std::memcpy(Stores ? memory : value.data(), Stores ? value.data() : memory, value.size());
  } else if (Stores) {
    warp.shared->store(address, value, SharedMemory::thread_at(warp.index, lane));
  } else {
    warp.shared->load(address, value, SharedMemory::thread_at(warp.index, lane));
  }
}

void note_reach(const Instruction& instruction, const Warp& warp, Mask active, size_t bytes) {
  const uint64_t* bases = warp.at<uint64_t>(instruction.operands[kAddress]);
  uint64_t first = UINT64_MAX;
  uint64_t last = 0;
  for_each_lane(active, [&](size_t lane) {
    first = std::min(first, bases[lane] + instruction.immediate);
    last = std::max(last, bases[lane] + instruction.immediate);
  });
  warp.global->note(instruction, first, last + bytes - 1);
}

template <class T, size_t Count>
void load(const Instruction& instruction, Warp& warp, Mask active) {
  if (instruction.is_incoherent) note_reach(instruction, warp, active, sizeof(T) * Count);
  Lanes<std::array<T, Count>> values;
  if (const Gather<sizeof(T) * Count> gather(instruction, warp, active); gather) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      std::memcpy(&values[lane], gather[lane], sizeof values[lane]);
    }
  } else {
    values = {};
    for_each_lane(active, [&](size_t lane) {
      transfer<false>(instruction, warp, lane, std::as_writable_bytes(std::span(values[lane])));
    });
  }
  std::array<Lanes<T>, Count> results;
  for (size_t lane = 0; lane < kLanes; ++lane) {
#pragma GCC unroll 4
    for (size_t part = 0; part < Count; ++part) results[part][lane] = values[lane][part];
  }
  for (size_t part = 0; part < Count; ++part) {
    warp.write(instruction.operands[part], results[part], active);
  }
}

template <class T, size_t Count>
void store(const Instruction& instruction, Warp& warp, Mask active) {
  if (static_cast<Space>(instruction.operands[kSpace]) == Space::global)
    note_reach(instruction, warp, active, sizeof(T) * Count);
  Lanes<std::array<T, Count>> values;
  for (size_t lane = 0; lane < kLanes; ++lane) {
#pragma GCC unroll 4
    for (size_t part = 0; part < Count; ++part) {
      values[lane][part] = warp.at<T>(instruction.operands[part])[lane];
    }
  }
  if (const Gather<sizeof(T) * Count> gather(instruction, warp, active); gather) {
    for_each_lane(active, [&](size_t lane) {
      std::memcpy(gather[lane], &values[lane], sizeof values[lane]);
    });
  } else {
    for_each_lane(active, [&](size_t lane) {
      transfer<true>(instruction, warp, lane, std::as_writable_bytes(std::span(values[lane])));
    });
  }
}

template <class T, size_t Count>
Handler access_handler(bool stores) {
  if constexpr (sizeof(T) * Count > 16) {
    return nullptr;
  } else {
    return stores ? fastest<store<T, Count>>() : fastest<load<T, Count>>();
  }
}

const Operand& address_operand(const Decoder& decoder, size_t index) {
  const Operand& operand = decoder.operands(2)[index];
  if (operand.kind != Operand::Kind::address) decoder.reject("expected an address in brackets");
  return operand;
}

void decode_access(Decoder& decoder, bool stores) {
  const auto space = static_cast<Space>(decoder.accept_one({"global", "shared"}).value_or(2));
  const bool is_incoherent = space == Space::global && !stores && decoder.accept("nc");
  const size_t count = decoder.accept("v4") ? 4 : decoder.accept("v2") ? 2 : 1;
  const Type type = decoder.type(kMemoryTypes);
  const Handler handler = with_type(kAllBits, type.as_bits(), [&]<class T>(T) {
    if (count == 1) return access_handler<T, 1>(stores);
    return count == 2 ? access_handler<T, 2>(stores) : access_handler<T, 4>(stores);
  });
  if (!handler) decoder.reject("a vector has at most 16 bytes");

  const Operand& address = address_operand(decoder, stores ? 0 : 1);
  const Operand& value = decoder.operands(2)[stores ? 1 : 0];
  if (count > 1 && (value.kind != Operand::Kind::vector || value.parts.size() != count)) {
    decoder.reject("the vector has the wrong length");
  }
  decltype(Instruction::operands) slots{};
  for (size_t part = 0; part < count; ++part) {
    const Operand& element = count > 1 ? value.parts[part] : value;
    slots[part] = stores ? decoder.truncated_source(element, type)
                         : decoder.extended_destination(element, type);
  }
  const Operand& base = address.parts[0];
  if (base.kind == Operand::Kind::symbol && space != Space::shared) {
    decoder.reject("expected an address in a register");
  }
  slots[kAddress] = space == Space::shared && decoder.register_bytes(base, 8) == 4
                        ? decoder.apply(resize(kU32, 8), decoder.source(base, kU32))
                        : decoder.source(base, kU64);
  slots[kSpace] = static_cast<Slot>(space);
  Instruction& instruction = decoder.emit(handler, {});
  instruction.operands = slots;
  instruction.is_incoherent = is_incoherent;
  instruction.immediate = address.value;
}

void decode_ld(Decoder& decoder) {
  if (!decoder.accept("param")) return decode_access(decoder, false);
  const Type type = decoder.type(kMemoryTypes);
  const auto operands = decoder.operands(2);
  decoder.emit(resize(type, type.bytes),
               {decoder.extended_destination(operands[0], type),
                decoder.parameter(address_operand(decoder, 1), type.bytes)});
}

void decode_cvta(Decoder& decoder) {
  const bool from_generic = decoder.accept("to");
  const uint64_t window = decoder.expect_one({"global", "shared"}) == 0 ? 0 : kSharedWindow;
  const Type type = decoder.type("u64");
  const auto operands = decoder.operands(2);
  decoder.emit(lanewise([](uint64_t address, uint64_t shift) { return address + shift; }),
               {decoder.destination(operands[0], type), decoder.source(operands[1], type),
                decoder.literal(from_generic ? -window : window, 8)});
}

}  // namespace

Opcodes memory_opcodes() {
  return {{"ld", decode_ld},
          {"st", [](Decoder& decoder) { decode_access(decoder, true); }},
          {"cvta", decode_cvta}};
}

}  // namespace weft::sim::ptx
