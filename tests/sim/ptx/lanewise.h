#pragma once

#include <cmath>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "syntax.h"
#include "warp.h"

// Turns functions of one lane into handlers of a whole warp.
namespace weft::sim::ptx {

#if defined(__x86_64__)
template <Handler Portable>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Instruction& instruction, Warp& warp,
                                                         Mask active) {
  Portable(instruction, warp, active);
}
#endif

/// The same handler, compiled for wider vectors if this CPU has them.
template <Handler Portable>
Handler fastest() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2<Portable>;
#endif
  return Portable;
}

/// Computes inactive lanes too, so `Function` must accept any bits.
template <class Function, class Result, class... Arguments>
void map_lanes(const Instruction& instruction, Warp& warp, Mask active) {
  Lanes<Result> results;
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      results[lane] = Function{}(warp.at<Arguments>(instruction.operands[Index + 1])[lane]...);
    }
  }(std::index_sequence_for<Arguments...>{});
  if constexpr (std::is_same_v<Result, float>) {
    // A card computes only this NaN, which careless rounding to 16 bits turns into a zero.
    for (float& x : results) x = std::isnan(x) ? std::bit_cast<float>(0x7FFFFFFF) : x;
  }
  warp.write(instruction.operands[0], results, active);
}

template <class Function, class Result, class... Arguments>
Handler handler_of(Result (Function::*)(Arguments...) const) {
  return fastest<map_lanes<Function, Result, Arguments...>>();
}

/// The handler for a lambda, whose signature gives the types of the operands.
template <class Function>
Handler lanewise(Function) {
  return handler_of(&Function::operator());
}

template <class... T>
struct Types {};

inline constexpr Types<uint16_t, uint32_t, uint64_t> kBits;
inline constexpr Types<uint8_t, uint16_t, uint32_t, uint64_t> kAllBits;
inline constexpr Types<uint16_t, uint32_t, uint64_t, int16_t, int32_t, int64_t> kIntegers;
inline constexpr Types<float, double> kFloats;

/// Returns `choose(T{})` for the candidate that holds `type`. Unsigned ones hold untyped bits.
template <class First, class... Rest, class Choose>
Handler with_type(Types<First, Rest...>, Type type, Choose choose) {
  if (sizeof(First) == type.bytes && std::is_floating_point_v<First> == type.is_float() &&
      std::is_signed_v<First> == (type.is_signed() || type.is_float())) {
    return choose(First{});
  }
  if constexpr (sizeof...(Rest) > 0) {
    return with_type(Types<Rest...>{}, type, choose);
  } else {
    throw std::logic_error("an instruction accepts a type that it has no handler for");
  }
}

/// The handler for a lambda with one template parameter, which stands for `type`.
template <class Candidates, class Function>
Handler lanewise(Candidates candidates, Type type, Function) {
  return with_type(candidates, type,
                   []<class T>(T) { return handler_of(&Function::template operator()<T>); });
}

}  // namespace weft::sim::ptx
