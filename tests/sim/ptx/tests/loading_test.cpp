#include "harness.h"

namespace weft::sim::ptx::testing {
namespace {

void check_refused(const std::string& text, std::string_view part) {
  check_fault([&] { const Module module(text); }, Fault::Kind::invalid_ptx, part);
}

TEST_CASE("a module describes its kernels, whose parameters lie at their natural alignment") {
  const Module module(std::string(kHeader) + R"(
    // .globl first
    .visible .entry first(.param .u8 a, .param .u64 b, .param .u32 c) .maxntid 128, 2, 1 {
      .reg .b32 %r<2>; .reg .b64 %rd<1>;
      .pragma "nounroll";
      ld.param.s8 %r0, [a]; ld.param.u64 %rd0, [b]; ld.param.u16 %r1, [c+2];
      st.global.v2.u32 [%rd0], {%r0, %r1};
    }
    .visible .entry second() { ret; })");
  CHECK(module.architecture() == 90);
  CHECK(module.find("third") == nullptr);
  CHECK(module.find("second")->max_threads() == 1024);
  const Kernel& first = *module.find("first");
  CHECK(first.name() == "first");
  CHECK(first.max_threads() == 256);
  const auto sizes = first.parameter_sizes();
  CHECK(std::vector(sizes.begin(), sizes.end()) == std::vector<size_t>{1, 8, 4});

  const std::array<uint64_t, 3> parameters{0xFE, Words::kAddress, 0x12345678};
  Words words(2);
  first.run({}, std::as_bytes(std::span(parameters)).first(20), words);
  CHECK(words.values == std::vector<uint32_t>{0xFFFFFFFE, 0x1234});
}

TEST_CASE("what is unknown or ill-typed is refused at load, with its line") {
  const auto check = [](const char* body, std::string_view part) {
    check_refused(kernel_with(body), part);
    check_refused(kernel_with(body), "PTX line 12:");
  };
  check("ret; atom.global.add.u32 %r0, [%mine], 1;", "unknown instruction");
  check("add.cc.u32 %r0, %r0, 1;", "unknown modifier '.cc'");
  check("add.rn.rz.f32 %f0, %f0, %f0;", "unknown modifier '.rz'");
  check("add.rn.ftz.f64 %d0, %d0, %d0;", "unknown modifier '.ftz'");
  check("ld.local.u32 %r0, [%x0];", "unknown modifier '.local'");
  check("st.global.nc.u32 [%x0], %r0;", "unknown modifier '.nc'");
  check(".local .b8 depot[4];", "unknown directive '.local'");
  check("add.b32 %r0, %r0, 1;", "expected one of the types");
  check("fma.f32 %f0, %f0, %f0, %f0;", "rounding mode");
  check("mul.f32 %f0, %f0, %f0;", "rounding mode");
  check("cvt.s32.f32 %r0, %f0;", "rounding mode");
  check("setp.ltu.s32 %p0, %r0, %r0;", "expected a modifier");
  check("add.u32 %r0, %r0;", "expected 3 operands");
  check("add.u32 %r0, %r0, %x0;", "%x0 has the wrong type");
  check("add.u32 %r0, %r0, %f0;", "%f0 has the wrong type");
  check("@%r0 ret;", "%r0 has the wrong type");
  check("mov.u32 %r8, 0;", "'%r8'");
  check("{ .reg .b32 inner; } mov.u32 %r0, inner;", "'inner'");
  check("mov.u32 %r0, %clock;", "'%clock'");
  check("bra nowhere;", "unknown label");
  check("again: again:", "defined twice");
  check("ld.param.u64 %x0, [words+8];", "outside the parameter");
  check("ld.global.v4.u64 {%x0, %x1, %x2, %x3}, [%x0];", "at most 16 bytes");
  check("ld.global.v4.u32 {%r0, %r1}, [%x0];", "wrong length");
  check(".shared .b8 big[49153]; ld.shared.u8 %r0, [big];", "bytes of shared memory");
}

TEST_CASE("a module must be whole, and suit its target") {
  const std::string header(kHeader);
  check_refused("", "ends too early");
  check_refused(header + ".entry a() { ret;", "ends too early");
  check_refused(header + ".visible .func a() { ret; }", "unknown directive '.func'");
  check_refused(header + ".entry a.b() {}", "not a valid name");
  check_refused(header + ".entry a() {} .entry a() {}", "defined twice");
  check_refused(".version 7.8 .target sm_90a .address_size 64", "unknown target");
  check_refused(".version 7.0 .target sm_90 .address_size 64", "unknown target");
  std::string text = kernel_with("max.NaN.f32 %f0, %f0, %f0;");
  check_refused(text.replace(text.find("sm_90"), 5, "sm_75"), "needs sm_80");
}

}  // namespace
}  // namespace weft::sim::ptx::testing
