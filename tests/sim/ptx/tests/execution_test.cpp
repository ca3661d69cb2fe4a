#include "harness.h"

namespace weft::sim::ptx::testing {
namespace {

constexpr auto kFailed = Fault::Kind::launch_failed;

TEST_CASE("every thread of a grid in three dimensions runs with its own indices") {
  Words words(size_t{24} * 42);
  run_on(words, kernel_with(R"(
    mov.u32 %r0, %ctaid.z;
    mov.u32 %r1, %nctaid.y; mov.u32 %r2, %ctaid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
    mov.u32 %r1, %nctaid.x; mov.u32 %r2, %ctaid.x; mad.lo.u32 %r0, %r0, %r1, %r2;
    mov.u32 %r1, %ntid.z; mov.u32 %r2, %tid.z; mad.lo.u32 %r0, %r0, %r1, %r2;
    mov.u32 %r1, %ntid.y; mov.u32 %r2, %tid.y; mad.lo.u32 %r0, %r0, %r1, %r2;
    mad.lo.u32 %r0, %r0, %n, %t;
    mad.wide.u32 %x0, %r0, 4, %base;
    ld.global.u32 %r1, [%x0]; mov.u32 %r2, %laneid; add.u32 %r1, %r1, %r2; add.u32 %r1, %r1, 1;
    st.global.u32 [%x0], %r1;)"),
         {.blocks = {2, 3, 4}, .threads = {7, 3, 2}});
  check_each(words.values, [](uint32_t thread) { return thread % 42 % 32 + 1; });
}

TEST_CASE("lanes leave a loop one by one, and branch within it") {
  const auto sums = run(R"(
    mov.u32 %r0, 0; mov.u32 %r1, 0;
    head: setp.lt.u32 %p0, %r1, %t; @!%p0 bra done;
    add.u32 %r2, %r1, %t; and.b32 %r2, %r2, 1; setp.eq.u32 %p1, %r2, 0; @%p1 bra aside;
    add.u32 %r0, %r0, 100;
    join: add.u32 %r1, %r1, 1; bra.uni head;
    aside: add.u32 %r0, %r0, 1; bra.uni join;
    done:)",
                        45);
  check_each(sums, [](uint32_t t) { return (t + 1) / 2 * 100 + t / 2; });
}

TEST_CASE("shuffles read within their segment") {
  const auto shuffle = [](const std::string& mode, const std::string& arguments) {
    return run("shfl.sync." + mode + ".b32 %r0|%p0, %t, " + arguments +
                   ", -1; @!%p0 add.u32 %r0, %r0, 100;",
               64);
  };
  check_each(shuffle("down", "3, 31"), [](uint32_t t) { return t % 32 < 29 ? t + 3 : t + 100; });
  check_each(shuffle("down", "3, 0x181F"), [](uint32_t t) { return t % 8 < 5 ? t + 3 : t + 100; });
  check_each(shuffle("up", "3, 0"), [](uint32_t t) { return t % 32 >= 3 ? t - 3 : t + 100; });
  check_each(shuffle("up", "3, 0x1800"), [](uint32_t t) { return t % 8 >= 3 ? t - 3 : t + 100; });
  check_each(shuffle("bfly", "5, 31"), [](uint32_t t) { return t ^ 5; });
  check_each(shuffle("idx", "37, 31"), [](uint32_t t) { return t / 32 * 32 + 5; });
  check_each(shuffle("idx", "9, 0x181F"), [](uint32_t t) { return t / 8 * 8 + 1; });
}

TEST_CASE("a shuffle waits for lanes whose path lies after it") {
  const auto values = run(R"(
    mov.u32 %r1, 1; setp.lt.u32 %p0, %t, 16; @%p0 bra aside;
    join: shfl.sync.bfly.b32 %r0, %r1, 16, 31, -1; bra.uni done;
    aside: mov.u32 %r1, 2; bra.uni join;
    done:)",
                          32);
  check_each(values, [](uint32_t t) { return t < 16 ? 1 : 2; });
}

TEST_CASE("a shuffle gives poison from a lane that takes no part") {
  const auto expected = [](uint32_t t) { return t < 19 ? t + 1 : t == 19 ? kPoison : 0; };
  const std::string high = "setp.ge.u32 %p0, %t, 20; mov.u32 %r0, 0;";
  const std::string shuffle = "shfl.sync.down.b32 %r0, %t, 1, 31, ";
  check_each(run(shuffle + "-1;", 20), expected);
  check_each(run(high + "@%p0 bra out;" + shuffle + "-1; out: @%p0 exit;", 32), expected);
  check_each(run(high + "@!%p0 " + shuffle + "0xFFFFF;", 32), expected);
}

TEST_CASE("a barrier or shuffle that a live thread never reaches is a fault") {
  const auto apart = [](int threads, const std::string& first, const std::string& second) {
    return [=] {
      run("setp.lt.u32 %p0, %t, " + std::to_string(threads) + "; @%p0 " + first + "; @!%p0 " +
              second + ";",
          64);
    };
  };
  check_fault(apart(32, "bar.sync 0", "bar.sync 0"), kFailed, "never reach the barrier on line 12");
  check_fault(apart(40, "bar.sync 0", "barrier.sync 0"), kFailed, "never reach the barrier");
  check_fault(apart(8, "bar.sync 0", "ret"), kFailed, "never reach the barrier");
  check_fault(apart(8, "shfl.sync.idx.b32 %r0, %t, 0, 31, -1", "bar.sync 0"), kFailed,
              "never reach the shuffle");
  check_fault([] { run("bar.warp.sync 1;", 2); }, kFailed, "lane 1 is not in its own member mask");
}

TEST_CASE("a barrier does not wait for threads that have exited") {
  check_each(run("setp.ge.u32 %p0, %t, 20; @%p0 ret; bar.sync 0; mov.u32 %r0, 1;", 64),
             [](uint32_t t) { return t < 20; });
}

TEST_CASE("a missing barrier gives poison, whichever warp runs first") {
  const std::string store =
      "mov.u64 %x0, tile; mad.wide.u32 %x1, %t, 4, %x0; st.shared.u32 [%x1], %i;";
  const std::string load =
      "xor.b32 %r1, %t, 32; mad.wide.u32 %x1, %r1, 4, %x0; ld.shared.u32 %r0, [%x1];";
  check_each(run(store + "bar.sync 0;" + load, 64, 2), [](uint32_t i) { return i ^ 32; });
  check_each(run(store + load, 64, 2), [](uint32_t) { return kPoison; });
  // Without a second barrier, a quick warp overwrites what a slow one has yet to read.
  check_each(run(store + "bar.sync 0;" + load + store, 64, 2),
             [](uint32_t i) { return i >= 32 && i < 96 ? kPoison : i ^ 32; });
}

TEST_CASE("warps that store different values to one shared word leave poison") {
  const std::string load = "bar.sync 0; ld.shared.u32 %r0, [tile];";
  CHECK(run("st.shared.u32 [tile], 5;" + load, 64)[0] == 5);
  CHECK(
      run("shr.u32 %r1, %t, 5; mul.lo.u32 %r1, %r1, 0x01010101; st.shared.u32 [tile], %r1;" + load,
          64)[0] == kPoison);
}

TEST_CASE("a block does not see what the block before it stores") {
  const auto values = run(R"(
    mov.u32 %r0, 0; setp.gt.u32 %p0, %i, 0; @%p0 ld.global.u32 %r0, [%mine+-4];
    add.u32 %r0, %r0, 1;)",
                          1, 4);
  check_each(values, [](uint32_t) { return 1; });
}

TEST_CASE("a trap names its kernel, line, block and warp") {
  check_fault([] { run("setp.eq.u32 %p0, %i, 100; @%p0 trap;", 64, 3); }, kFailed,
              "test, PTX line 12, block (1, 0, 0), warp 1");
}

TEST_CASE("a launch must fit the kernel") {
  const Module module(std::string(kHeader) +
                      ".entry a() .maxntid 64, 2 {} .entry b() .reqntid 8 {}");
  Words words(1);
  const auto refused = [&](const char* name, const Grid& grid, std::string_view part) {
    check_fault([&] { module.find(name)->run(grid, {}, words); }, kFailed, part);
  };
  module.find("a")->run({.threads = {128, 1, 1}}, {}, words);
  refused("a", {.threads = {129, 1, 1}}, "too many threads");
  refused("a", {.blocks = {0, 1, 1}}, "invalid grid");
  refused("a", {.blocks = {1, 65536, 1}}, "invalid grid");
  refused("a", {.dynamic_shared_bytes = 49153}, "too much shared memory");
  refused("b", {.threads = {4, 1, 1}}, ".reqntid");
  check_fault([&] { Module(kernel_with("")).find("test")->run({}, {}, words); }, kFailed,
              "parameters of the wrong size");
}

}  // namespace
}  // namespace weft::sim::ptx::testing
