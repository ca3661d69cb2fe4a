// Tests that run on two ranks. FOLDER names a folder that both see.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

#include "checks.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/runtime/session.h"

namespace weft::runtime {
namespace {

std::filesystem::path flag(const char* name) {
  return std::filesystem::path(std::getenv("FOLDER")) / name;
}

void await(const char* name) {
  while (!std::filesystem::exists(flag(name)))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// Rank 1 joins the exchange only once rank 0 is in the kernel that follows its start, and rank 0
// leaves that kernel only once rank 1 has the result.
void before(void* const* /*arguments*/, int64_t /*task*/, int64_t /*worker*/) {
  if (this_rank() == 1) await("is computing");
}

void meanwhile(void* const* /*arguments*/, int64_t /*task*/, int64_t /*worker*/) {
  if (this_rank() != 0) return;
  std::ofstream(flag("is computing")).flush();
  await("has result");
}

void after(void* const* /*arguments*/, int64_t /*task*/, int64_t /*worker*/) {
  if (this_rank() == 1) std::ofstream(flag("has result")).flush();
}

class Kernels final : public HostCode {
 public:
  PhaseFunction find(const std::string& symbol) const override {
    return symbol == "before" ? before : symbol == "meanwhile" ? meanwhile : after;
  }
};

Array all_reduced(const Array& own, Reduction reduction) {
  const Port port{"x", own.type(), 0, {Space::io, kReservedIoBytes, own.type().bytes()}};
  const std::vector<Step> steps{{Launch{0}},
                                {Record{0}},
                                {Wait{0}, Stream::collective},
                                {AllReduce{port.slice, own.dtype(), reduction}, Stream::collective},
                                {Record{1}, Stream::collective},
                                {Launch{1}},
                                {Wait{1}},
                                {Launch{2}}};
  Session session({.devices = {{.name = "cpu:0", .io_bytes = kReservedIoBytes + port.slice.bytes}},
                   .replicas = 2,
                   .entries = {{.steps = {steps}}},
                   .kernels = {{{{"before"}}}, {{{"meanwhile"}}}, {{{"after"}}}}},
                  std::make_unique<Kernels>(), {});
  session.write(port, own.bytes());
  session.run(session.program().entries[0]);
  return session.read(port);
}

TEST_CASE("a large sum arrives while a kernel runs") {
  constexpr int64_t kSize = 2'500'001;  // In three pieces.
  Array own(TensorType{DType::f32, {kSize}});
  Array expected(own.type());
  for (int64_t i = 0; i < kSize; ++i) {
    own.set(i, i * (1 + this_rank()));
    expected.set(i, 3 * i);
  }
  CHECK((all_reduced(own, Reduction::sum) == expected));
}

TEST_CASE("NaN on any rank wins a maximum and a minimum") {
  const Array own =
      this_rank() == 0 ? Array::vector({NAN, 1, 2, -1}) : Array::vector({1, NAN, 1, 3});
  for (const Reduction reduction : {Reduction::max, Reduction::min}) {
    const Array result = all_reduced(own, reduction);
    CHECK(std::isnan(result.at(0)));
    CHECK(std::isnan(result.at(1)));
    CHECK(result.rows(2, 4) ==
          (reduction == Reduction::max ? Array::vector({2, 3}) : Array::vector({1, -1})));
  }
}

TEST_CASE("integers keep their sign, and their sums wrap around") {
  const auto integers = [](int32_t a, int32_t b) { return Array({2}, std::vector{a, b}); };
  const Array own = this_rank() == 0 ? integers(INT32_MAX, -5) : integers(1, 2);
  CHECK(all_reduced(own, Reduction::sum) == integers(INT32_MIN, -3));
  CHECK(all_reduced(own, Reduction::max) == integers(INT32_MAX, 2));
  CHECK(all_reduced(own, Reduction::min) == integers(1, -5));
}

}  // namespace
}  // namespace weft::runtime
