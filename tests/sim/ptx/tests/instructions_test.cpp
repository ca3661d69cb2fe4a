// The expected values are worked out from NVIDIA's PTX ISA, mostly where it differs from C++.

#include <fmt/core.h>

#include <bit>
#include <cfenv>
#include <cmath>

#include "harness.h"

namespace weft::sim::ptx::testing {
namespace {

struct Case {
  const char* code;
  uint64_t expected;
};

/// Runs `code` and returns the bits of a register, whose name gives its type.
uint64_t evaluate(const std::string& code, std::string_view result) {
  Words words(2);
  std::string store = fmt::format("st.global.b{} [%base], {};",
                                  result[1] == 'h'                       ? 16
                                  : result[1] == 'x' || result[1] == 'd' ? 64
                                                                         : 32,
                                  result);
  if (result[1] == 'p') store = "selp.u32 %r0, 1, 0, %p0; st.global.b32 [%base], %r0;";
  run_on(words, kernel_with(code + "; " + store), {});
  return uint64_t{words.values[1]} << 32 | words.values[0];
}

void check_cases(std::string_view result, std::initializer_list<Case> cases) {
  for (const Case& example : cases) {
    INFO(std::string(example.code));
    CHECK(evaluate(example.code, result) == example.expected);
  }
}

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

TEST_CASE("integer arithmetic wraps, and keeps the part of a product that it is asked for") {
  check_cases("%r0", {{"add.s32 %r0, 0x7FFFFFFF, 1", 0x80000000},
                      {"sub.u32 %r0, 3, 5", 0xFFFFFFFE},
                      {"mul.lo.s32 %r0, -3, 5", 0xFFFFFFF1},
                      {"mul.hi.s32 %r0, -3, 5", 0xFFFFFFFF},
                      {"mul.hi.u32 %r0, -3, 5", 4},
                      {"mul.wide.u16 %r0, 65535, 65535", 0xFFFE0001},
                      {"mad.hi.u32 %r0, -3, 5, 10", 14},
                      {"div.s32 %r0, -7, 2", 0xFFFFFFFD},
                      {"div.u32 %r0, -7, 2", 0x7FFFFFFC},
                      {"div.s32 %r0, 0x80000000, -1", 0x80000000},
                      {"div.u32 %r0, 7, 0", kPoison},
                      {"rem.s32 %r0, -7, 4", 0xFFFFFFFD},
                      {"rem.u32 %r0, 7, 0", kPoison},
                      {"min.s32 %r0, -1, 1", 0xFFFFFFFF},
                      {"min.u32 %r0, -1, 1", 1},
                      {"max.s32 %r0, -1, 1", 1},
                      {"abs.s32 %r0, -9", 9},
                      {"neg.s32 %r0, 9", 0xFFFFFFF7}});
  check_cases("%x0", {{"mul.wide.s32 %x0, -2, 0x40000000", 0xFFFFFFFF80000000},
                      {"mul.wide.u32 %x0, -2, 4", 0x3FFFFFFF8},
                      {"mul.hi.u64 %x0, -1, 16", 15},
                      {"mul.hi.s64 %x0, -1, 16", ~uint64_t{0}},
                      {"rem.u64 %x0, 0x100000005, 0x100000000", 5}});
  check_cases("%h0", {{"mul.lo.u16 %h0, 65535, 65535", 1}, {"max.s16 %h0, 0x8000, 1", 1}});
}

TEST_CASE("shift counts clamp, and bit fields end at the top bit") {
  check_cases("%r0", {{"shl.b32 %r0, 1, 31", 0x80000000},
                      {"shl.b32 %r0, 1, 32", 0},
                      {"shr.u32 %r0, -1, 33", 0},
                      {"shr.s32 %r0, -8, 2", 0xFFFFFFFE},
                      {"shr.s32 %r0, -8, 64", 0xFFFFFFFF},
                      {"shf.l.wrap.b32 %r0, 0x12345678, 0x9ABCDEF0, 36", 0xABCDEF01},
                      {"shf.l.clamp.b32 %r0, 0x12345678, 0x9ABCDEF0, 36", 0x12345678},
                      {"shf.r.wrap.b32 %r0, 0x12345678, 0x9ABCDEF1, 4", 0x11234567},
                      {"shf.r.wrap.b32 %r0, 0x12345678, 0x9ABCDEF1, 32", 0x12345678},
                      {"shf.r.clamp.b32 %r0, 0x12345678, 0x9ABCDEF1, 40", 0x9ABCDEF1},
                      {"bfe.u32 %r0, 0x12F45678, 16, 8", 0xF4},
                      {"bfe.s32 %r0, 0x12F45678, 16, 8", 0xFFFFFFF4},
                      {"bfe.s32 %r0, 0x82F45678, 28, 8", 0xFFFFFFF8},
                      {"bfe.s32 %r0, -1, 4, 0", 0},
                      {"bfi.b32 %r0, 0xFAB, 0x12345678, 8, 8", 0x1234AB78},
                      {"bfi.b32 %r0, 0xAB, 0x12345678, 28, 8", 0xB2345678},
                      {"prmt.b32 %r0, 0x33221100, 0x77E65544, 0x9E53", 0x00FF5533},
                      {"popc.b64 %r0, -2", 63},
                      {"clz.b32 %r0, 0", 32},
                      {"and.b32 %r0, 12, 10", 8},
                      {"or.b32 %r0, 12, 10", 14},
                      {"xor.b32 %r0, 12, 10", 6},
                      {"not.b32 %r0, 1", 0xFFFFFFFE}});
  check_cases("%h0", {{"shl.b16 %h0, 1, 16", 0}, {"shr.s16 %h0, 0x8000, 99", 0xFFFF}});
  check_cases("%x0", {{"shl.b64 %x0, 1, 40", uint64_t{1} << 40}, {"shr.u64 %x0, -1, 64", 0}});
}

TEST_CASE("each comparison holds for its own outcomes") {
  // For 1, 2, 3 and NaN against 2.
  const std::array<std::array<std::string_view, 2>, 14> truths{{{"lt", "1000"},
                                                                {"le", "1100"},
                                                                {"eq", "0100"},
                                                                {"ne", "1010"},
                                                                {"ge", "0110"},
                                                                {"gt", "0010"},
                                                                {"ltu", "1001"},
                                                                {"leu", "1101"},
                                                                {"equ", "0101"},
                                                                {"neu", "1011"},
                                                                {"geu", "0111"},
                                                                {"gtu", "0011"},
                                                                {"num", "1110"},
                                                                {"nan", "0001"}}};
  for (const auto& [name, truth] : truths) {
    std::string found;
    for (const float value : {1.0F, 2.0F, 3.0F, NAN}) {
      const auto code = fmt::format("setp.{}.f32 %p0, 0f{:08X}, 0f40000000", name, bits(value));
      found += std::to_string(evaluate(code, "%p0"));
    }
    CAPTURE(name);
    CHECK(found == truth);
  }
  check_cases("%p0", {{"setp.lt.s32 %p0, -1, 0", 1},
                      {"setp.lt.u32 %p0, -1, 0", 0},
                      {"setp.hs.u64 %p0, -1, 0", 1},
                      {"setp.ne.b16 %p0, 1, 2", 1},
                      {"setp.eq.ftz.f32 %p0, 0f00000001, 0f00000000", 1},
                      {"mov.pred %p1, -1; not.pred %p0, %p1", 0},
                      {"mov.pred %p1, -1; mov.pred %p2, 0; xor.pred %p0, %p1, %p2", 1}});
}

TEST_CASE("float arithmetic rounds once, in the mode that it names") {
  check_cases("%f0",
              {{"add.rn.f32 %f0, 0f3F800000, 0f30000000", 0x3F800000},
               {"add.rn.f32 %f0, 0fFFC00001, 0f3F800000", 0x7FFFFFFF},
               {"add.rp.f32 %f0, 0f3F800000, 0f30000000", 0x3F800001},
               {"sub.rz.f32 %f0, 0f3F800000, 0f30000000", 0x3F7FFFFF},
               {"fma.rn.f32 %f0, 0f3F800001, 0f3F800001, 0fBF800002", bits(0x1p-46F)},
               // Rounding to double on the way would make this a tie, and give 0x3F800002.
               {"fma.rn.f32 %f0, 0f33800001, 0f3F7FFFFE, 0f3F800001", 0x3F800001},
               {"fma.rm.f32 %f0, 0fB0000000, 0f3F800000, 0f3F800000", 0x3F7FFFFF},
               {"add.rm.f32 %f0, %f1, %f1; div.rn.f32 %f0, 0f3F800000, 0f40400000", 0x3EAAAAAB},
               {"sqrt.rn.f32 %f0, 0f40000000", 0x3FB504F3},
               {"mul.rn.f32 %f0, 0f00800000, 0f3F000000", 0x00400000},
               {"mul.rn.ftz.f32 %f0, 0f80800000, 0f3F000000", 0x80000000},
               {"mul.rn.ftz.f32 %f0, 0f00400000, 0f41000000", 0},
               {"add.rn.sat.f32 %f0, 0f3F800000, 0f3F800000", bits(1)},
               {"ex2.approx.ftz.f32 %f0, 0f40400000", bits(8)},
               {"lg2.approx.f32 %f0, 0f41000000", bits(3)},
               {"rcp.approx.ftz.f32 %f0, 0f40800000", bits(0.25)},
               {"rsqrt.approx.f32 %f0, 0f40800000", bits(0.5)},
               {"div.approx.f32 %f0, 0f7F000000, 0f7F000000", 0},
               {"div.full.f32 %f0, 0f7F000000, 0f7F000000", bits(1)},
               {"copysign.f32 %f0, 0fBF800000, 0f40000000", bits(-2)},
               {"abs.f32 %f0, 0fBF800000", bits(1)},
               {"neg.f32 %f0, 0f00000000", 0x80000000}});
  check_cases("%d0", {{"fma.rn.f64 %d0, 0d3FF0000000000001, 0d3FF0000000000001, 0dBFF0000000000002",
                       std::bit_cast<uint64_t>(0x1p-104)}});
}

TEST_CASE("a kernel neither sees nor changes its caller's rounding mode") {
  std::fesetround(FE_UPWARD);
  const uint64_t sum = evaluate("add.rn.f32 %f0, 0f3F800000, 0f30000000", "%f0");
  CHECK(std::fegetround() == FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  CHECK(sum == bits(1));
}

TEST_CASE("min and max order the zeros, and skip NaN unless told to keep it") {
  check_cases("%f0", {{"max.f32 %f0, 0f7FC00000, 0f3F800000", bits(1)},
                      {"min.f32 %f0, 0f3F800000, 0f7FC00000", bits(1)},
                      {"max.f32 %f0, 0f00000000, 0f80000000", 0},
                      {"min.f32 %f0, 0f00000000, 0f80000000", 0x80000000},
                      {"max.NaN.f32 %f0, 0f40000000, 0f3F800000", bits(2)}});
  check_cases("%p0", {{"max.NaN.f32 %f0, 0f7FC00000, 0f3F800000; setp.nan.f32 %p0, %f0, %f0", 1},
                      {"min.NaN.f32 %f0, 0f3F800000, 0f7FC00000; setp.nan.f32 %p0, %f0, %f0", 1}});
}

TEST_CASE("conversions round, saturate and extend") {
  check_cases("%r0", {{"cvt.rzi.s32.f32 %r0, 0fC0200000", 0xFFFFFFFE},
                      {"cvt.rni.s32.f32 %r0, 0f40200000", 2},
                      {"cvt.rmi.s32.f32 %r0, 0fC0200000", 0xFFFFFFFD},
                      {"cvt.rpi.s32.f32 %r0, 0f40200000", 3},
                      {"cvt.rzi.s32.f32 %r0, 0f4F000000", 0x7FFFFFFF},
                      {"cvt.rzi.s32.f32 %r0, 0fFF800000", 0x80000000},
                      {"cvt.rzi.u32.f32 %r0, 0fC0200000", 0},
                      {"cvt.rzi.u8.f32 %r0, 0f44000000", 255},
                      {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
                      {"cvt.rzi.s32.f64 %r0, 0d7FF8000000000000", 0x80000000},
                      {"mov.b32 %r1, 0x180; cvt.s32.s8 %r0, %r1", 0xFFFFFF80},
                      {"mov.b16 %h1, 0x8000; cvt.u32.u16 %r0, %h1", 0x8000},
                      {"cvt.u32.u64 %r0, 0x100000002", 2},
                      {"cvt.sat.s8.s32 %r0, -200", 0xFFFFFF80},
                      {"cvt.sat.u16.s32 %r0, -200", 0},
                      {"cvt.sat.s32.u64 %r0, -1", 0x7FFFFFFF}});
  check_cases("%x0", {{"cvt.s64.s32 %x0, -2", 0xFFFFFFFFFFFFFFFE},
                      {"cvt.u64.u32 %x0, -2", 0xFFFFFFFE},
                      {"cvt.rzi.s64.f32 %x0, 0f7FC00000", 0x8000000000000000}});
  check_cases("%f0", {{"cvt.rn.f32.s32 %f0, -3", bits(-3)},
                      {"cvt.rn.f32.u32 %f0, -1", bits(0x1p32F)},
                      {"cvt.rz.f32.u32 %f0, -1", 0x4F7FFFFF},
                      {"cvt.rp.f32.f64 %f0, 0d3FF0000000000001", 0x3F800001},
                      {"cvt.rni.f32.f32 %f0, 0f40600000", bits(4)},
                      {"cvt.sat.f32.f32 %f0, 0f7FC00000", 0},
                      {"cvt.ftz.f32.f32 %f0, 0f80000001", 0x80000000}});
  check_cases("%d0", {{"cvt.f64.f32 %d0, 0f3FC00000", std::bit_cast<uint64_t>(1.5)}});
}

TEST_CASE("vectors pack with their first element lowest") {
  check_cases("%x0", {{"mov.b32 %r1, 1; mov.b32 %r2, 2; mov.b64 %x0, {%r1, %r2}", 0x200000001}});
  check_cases("%r0", {{"mov.b64 %x1, 0x200000001; { .reg .b32 t; mov.b64 {t, %r0}, %x1; } "
                       "mov.b32 %r1, 0",
                       2},
                      {"mov.b64 %x1, 0x4000300020001; mov.b64 {%h0, _, %h2, %h3}, %x1; "
                       "mov.b32 %r0, {%h3, %h0}",
                       0x10004}});
}

TEST_CASE("registers start as poison") {
  CHECK(std::isnan(std::bit_cast<double>(evaluate("mov.f64 %d0, %d1", "%d0"))));
  // The warps that run later take over the registers of the last.
  check_each(run("setp.eq.u32 %p0, %i, 127; @%p0 mov.u32 %r0, 7;", 64, 2),
             [](uint32_t thread) { return thread == 127 ? 7 : kPoison; });
}

TEST_CASE("f16 rounds to even, overflows to infinity and keeps subnormals") {
  check_cases("%h0", {{"cvt.rn.f16.f32 %h0, 0f3F801000", 0x3C00},
                      {"cvt.rn.f16.f32 %h0, 0f3F803000", 0x3C02},
                      {"cvt.rn.f16.f32 %h0, 0fC77FF000", 0xFC00},
                      {"cvt.rn.f16.f32 %h0, 0f33800000", 1}});
  check_cases("%f0", {{"mov.b16 %h0, 0x8003; cvt.f32.f16 %f0, %h0", bits(-0x3p-24F)}});
}

}  // namespace
}  // namespace weft::sim::ptx::testing
