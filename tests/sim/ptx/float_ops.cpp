// Float arithmetic. The .approx instructions are as exact as the host's library, which is within
// the ISA's bounds but not bit for bit what a card gives.

#include <cmath>
#include <limits>

#include "float_modes.h"
#include "lanewise.h"

namespace weft::sim::ptx {
namespace {

/// The modifiers that an instruction takes, beside .ftz.
enum class Form : uint8_t {
  exact,              ///< None.
  must_round,         ///< .sat, and a rounding mode.
  rounded_or_approx,  ///< A rounding mode or .approx.
  approx,
};

template <class Function>
void decode_float(Decoder& decoder, Form form, size_t arity, Function function) {
  const bool may_approximate = form == Form::approx || form == Form::rounded_or_approx;
  const bool approximates = may_approximate && decoder.accept("approx");
  if (form == Form::approx && !approximates) decoder.reject("expected '.approx'");
  const Type type = decoder.type(approximates ? "f32" : "f32 f64");
  const bool rounds = form != Form::exact && !approximates;
  const auto rounding = rounds ? accept_rounding(decoder) : std::nullopt;
  // Without one, ptxas may fuse a product with a sum, and the result is no longer known.
  if (rounds && !rounding) decoder.reject("expected a rounding mode");
  const bool flushes = type == kF32 && decoder.accept("ftz");
  const bool saturates = type == kF32 && rounds && !may_approximate && decoder.accept("sat");

  const auto operands = decoder.operands(arity + 1);
  std::array<Slot, 4> slots{decoder.destination(operands[0], type)};
  for (size_t index = 1; index <= arity; ++index) {
    slots[index] = decoder.source(operands[index], type);
    if (flushes) slots[index] = decoder.apply(flush_subnormal(), slots[index]);
  }
  emit_rounded(decoder, rounding.value_or(Rounding::nearest), lanewise(kFloats, type, function),
               slots);
  if (flushes) decoder.emit(flush_subnormal(), {slots[0], slots[0]});
  if (saturates) decoder.emit(saturate(type), {slots[0], slots[0]});
}

template <Form Modifiers, size_t Arity, const auto& Function>
void opcode(Decoder& decoder) {
  decode_float(decoder, Modifiers, Arity, Function);
}

/// -0 is less than +0. A NaN is ignored, unless it is to be kept.
template <bool Greatest, bool KeepsNan>
constexpr auto kExtreme = []<class T>(T a, T b) -> T {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto x = std::bit_cast<Bits>(a);
  const auto y = std::bit_cast<Bits>(b);
  const T tie = std::bit_cast<T>(Greatest ? x & y : x | y);
  const T ordered = a == b ? tie : (Greatest ? a > b : a < b) ? a : b;
  if (KeepsNan) return std::isunordered(a, b) ? std::numeric_limits<T>::quiet_NaN() : ordered;
  return std::isnan(b) ? a : ordered;
};

template <bool Greatest>
void decode_extreme(Decoder& decoder) {
  if (!decoder.has("f32") || !decoder.accept("NaN")) {
    return decode_float(decoder, Form::exact, 2, kExtreme<Greatest, false>);
  }
  if (decoder.architecture() < 80) decoder.reject("'.NaN' needs sm_80");
  decode_float(decoder, Form::exact, 2, kExtreme<Greatest, true>);
}

constexpr auto kAdd = []<class T>(T a, T b) -> T { return a + b; };
constexpr auto kSubtract = []<class T>(T a, T b) -> T { return a - b; };
constexpr auto kMultiply = []<class T>(T a, T b) -> T { return a * b; };
constexpr auto kFma = []<class T>(T a, T b, T c) -> T { return std::fma(a, b, c); };
constexpr auto kDivide = []<class T>(T a, T b) -> T { return a / b; };
constexpr auto kReciprocal = []<class T>(T a) -> T { return 1 / a; };
constexpr auto kSqrt = []<class T>(T a) -> T { return std::sqrt(a); };
constexpr auto kRsqrt = []<class T>(T a) -> T { return 1 / std::sqrt(a); };
constexpr auto kExp2 = []<class T>(T a) -> T { return std::exp2(a); };
constexpr auto kLog2 = []<class T>(T a) -> T { return std::log2(a); };
constexpr auto kAbs = []<class T>(T a) -> T { return std::abs(a); };
constexpr auto kNegate = []<class T>(T a) -> T { return -a; };

/// The ISA has it multiply by the reciprocal, which is 0 for a divisor above 2^126.
constexpr auto kDivideApproximately = []<class T>(T a, T b) -> T {
  return std::abs(b) > T{0x1p126} ? a * std::copysign(T{0}, b) : a / b;
};

void decode_div(Decoder& decoder) {
  if (decoder.has("approx")) return decode_float(decoder, Form::approx, 2, kDivideApproximately);
  const bool full = decoder.has("f32") && decoder.accept("full");
  decode_float(decoder, full ? Form::exact : Form::rounded_or_approx, 2, kDivide);
}

void decode_copysign(Decoder& decoder) {
  const Type type = decoder.type("f32 f64");
  const auto copy = []<class T>(T sign, T magnitude) { return std::copysign(magnitude, sign); };
  decoder.compute(lanewise(kFloats, type, copy), {type, type, type});
}

}  // namespace

Opcodes float_opcodes() {
  return {
      {"add", opcode<Form::must_round, 2, kAdd>},
      {"sub", opcode<Form::must_round, 2, kSubtract>},
      {"mul", opcode<Form::must_round, 2, kMultiply>},
      {"fma", opcode<Form::must_round, 3, kFma>},
      {"mad", opcode<Form::must_round, 3, kFma>},
      {"div", decode_div},
      {"rcp", opcode<Form::rounded_or_approx, 1, kReciprocal>},
      {"sqrt", opcode<Form::rounded_or_approx, 1, kSqrt>},
      {"rsqrt", opcode<Form::approx, 1, kRsqrt>},
      {"ex2", opcode<Form::approx, 1, kExp2>},
      {"lg2", opcode<Form::approx, 1, kLog2>},
      {"abs", opcode<Form::exact, 1, kAbs>},
      {"neg", opcode<Form::exact, 1, kNegate>},
      {"min", decode_extreme<false>},
      {"max", decode_extreme<true>},
      {"copysign", decode_copysign},
  };
}

}  // namespace weft::sim::ptx
