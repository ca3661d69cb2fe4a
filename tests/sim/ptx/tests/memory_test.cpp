#include "harness.h"

namespace weft::sim::ptx::testing {
namespace {

constexpr auto kIllegal = Fault::Kind::illegal_address;
constexpr auto kMisaligned = Fault::Kind::misaligned_address;

TEST_CASE("vectors move whole, and only for active lanes") {
  Words words(size_t{4} * 40);
  for (uint32_t index = 0; index < words.values.size(); ++index) words.values[index] = index;
  run_on(words, kernel_with(R"(
    mad.wide.u32 %x0, %t, 16, %base; setp.lt.u32 %p0, %t, 39;
    @%p0 ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%x0];
    @%p0 st.v2.f32 [%x0], {%f3, %f2};
    @%p0 st.global.v2.f32 [%x0+8], {%f1, %f0};)"),
         {.threads = {64, 1, 1}});
  check_each(words.values, [](uint32_t index) { return index < 4 * 39 ? index ^ 3 : index; });
}

TEST_CASE("narrow accesses truncate and extend") {
  const std::string store = "mov.u32 %r1, 0x1280; st.global.u8 [%mine+1], %r1;";
  CHECK(run(store + "ld.global.u32 %r0, [%mine];", 1)[0] == 0x8000);
  CHECK(run(store + "ld.global.u8 %r0, [%mine+1];", 1)[0] == 0x80);
  CHECK(run(store + "ld.global.s8 %r0, [%mine+1];", 1)[0] == 0xFFFFFF80);
  CHECK(run(store + "ld.v4.u8 {%h0, %h1, %h2, %h3}, [%mine]; mov.b32 %r0, {%h1, %h0};", 1)[0] ==
        0x80);
}

TEST_CASE("one generic access may reach both spaces") {
  const auto values = run(R"(
    st.shared.u32 [tile+8], 7; st.global.u32 [%mine], 9;
    cvta.shared.u64 %x0, tile; add.u64 %x0, %x0, 8; cvta.global.u64 %x1, %mine;
    setp.eq.u32 %p0, %t, 1; selp.b64 %x0, %x0, %x1, %p0; ld.u32 %r0, [%x0];)",
                          3);
  check_each(values, [](uint32_t t) { return t == 1 ? 7 : 9; });
}

TEST_CASE("shared memory starts as poison in every block") {
  check_each(run("ld.shared.u32 %r0, [tile]; st.shared.u32 [tile], 1;", 1, 3),
             [](uint32_t) { return kPoison; });
}

TEST_CASE("even within a warp, a store to shared memory needs a barrier") {
  const std::string store = "setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [tile], 5;";
  const std::string load = "ld.shared.u32 %r0, [tile];";
  CHECK(run(store + load, 2) == std::vector<uint32_t>{5, kPoison});
  CHECK(run(store + "bar.sync 0;" + load, 2) == std::vector<uint32_t>{5, 5});
}

TEST_CASE("a launch may not store where it reads with .nc") {
  Words words(2);
  const std::string load = "ld.global.nc.u32 %r0, [%base];";
  run_on(words, kernel_with(load + "st.global.u32 [%base+4], %r0;"), {});
  check_fault([&] { run_on(words, kernel_with(load + "st.global.u8 [%base+3], %r0;"), {}); },
              Fault::Kind::launch_failed, ".nc");
}

TEST_CASE("the launch sizes an external shared array") {
  std::string text =
      kernel_with("st.shared.u32 [more+4], 3; ld.shared.u32 %r0, [more+4]; st.u32 [%mine], %r0;");
  text.insert(kHeader.size(), ".extern .shared .align 4 .b8 more[];");
  Words words(1);
  run_on(words, text, {.dynamic_shared_bytes = 8});
  CHECK(words.values[0] == 3);
  check_fault([&] { run_on(words, text, {.dynamic_shared_bytes = 4}); }, kIllegal, "shared");
}

TEST_CASE("one bad lane is a fault") {
  const auto check = [](const char* body, Fault::Kind kind, std::string_view part) {
    INFO(std::string(body));
    check_fault([&] { run(body, 30); }, kind, part);
  };
  check("ld.global.u32 %r0, [%mine+4];", kIllegal, "4 bytes at global address 0x700000000078");
  check("st.global.u32 [%mine+-4], %t;", kIllegal, "out of bounds");
  check("ld.global.nc.v4.f32 {%f0, %f1, %f2, %f3}, [%base+112];", kIllegal, "16 bytes");
  check("ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%base+8];", kMisaligned, "16 bytes");
  check("st.global.u64 [%mine], %x0;", kMisaligned, "8 bytes");
  check("ld.u32 %r0, [%x0];", kIllegal, "0xffffffffffffffff");
  check("ld.shared.u32 %r0, [tile+256];", kIllegal, "shared");
  check("st.shared.u32 [other+-4], %t;", kIllegal, "shared");
  check("ld.shared.v2.u32 {%r0, %r1}, [other];", kMisaligned, "shared");
  check("ld.shared.u32 %r0, [%mine];", kIllegal, "shared");
  check("mov.u64 %x0, tile; ld.u32 %r0, [%x0];", kIllegal, "global");
  check("cvta.shared.u64 %x0, tile; ld.global.u32 %r0, [%x0];", kIllegal, "global");
}

}  // namespace
}  // namespace weft::sim::ptx::testing
