#include <filesystem>

#include "environment.h"
#include "weft_command.h"

namespace weft::testing {
namespace {

/// Each row times `w`, over the sum of the whole batch.
constexpr const char* kShares = R"(graph @shares(%x: f32[N]) {
  %w = read {name="w"} : f32[]
  %total = reduce %x {axes=[0], kind="sum"}
  %scaled = mul %x, %w
  %y = div %scaled, %total
  %set = assign %total {name="w"} : f32[]
  return %y
})";

TEST_CASE("opt runs a graph before and after the passes, on given values") {
  const TempDir folder;
  const std::string traced = folder / "traced.wir";
  const std::string lowered = folder / "lowered.wir";
  runtime::write_file(traced, kShares);
  data::save_npz(folder / "in.npz", {{"x", Array::vector({1, 3, 4})}, {"w", Array::scalar(2)}});
  output_of({"opt", traced, "--passes", "all,lower", "--devices", "cpu:0,1", "--batch", "4", "-o",
             lowered});
  check_contains(runtime::read_file(lowered), {"all_reduce", "f32[2] @io+512", "by k0"});

  for (const std::string& file : {traced, lowered}) {
    check_contains(
        output_of({"opt", file, "--run", "--inputs", folder / "in.npz", "-o", folder / "out.npz"}),
        {"output/0", "0.25 0.75 1"});
    const auto results = data::load_npz(folder / "out.npz");
    CHECK(results.at("output/0") == Array::vector({0.25, 0.75, 1}));
    CHECK(results.at("w").item() == 8);
  }
  check_contains(output_of({"opt", lowered, "--against", traced, "--batch", "4"}),
                 {"w         f32[]                    0                  0"});
  check_contains(errors_of({"opt", traced, "--run", "--inputs", folder / "out.npz"}),
                 {"made up: x"});
  check_contains(output_of({"opt", lowered, "--dot"}), {"digraph \"shares\"", "all_reduce"});

  check_refused({"opt", traced, "--inputs", folder / "in.npz"}, {"--run"});
  check_refused({"opt", traced, "-o", traced}, {"is an input"});
  check_refused({"opt", traced, "--run", "--inputs", folder / "in.npz", "-o", folder / "in.npz"},
                {"is an input"});
  check_refused({"opt", traced, "--precision", "f64"}, {"'f64'", "bf16"});
  check_refused({"opt"}, {".wir"});
}

TEST_CASE("opt lists the passes, and places the verifier's errors") {
  check_contains(output_of({"opt", "--list-passes"}), {"autodiff", "optional  Groups", "lower"});
  const TempDir folder;
  runtime::write_file(folder / "bad.wir", R"(graph @f() {
  %a = read {name="w"} : f32[2]
  %b = read {name="w"} : f32[3]
  return %a, %b })");
  check_refused({"opt", folder / "bad.wir"}, {"bad.wir:3:8: read: the state 'w'"});
}

TEST_CASE("a job skips passes, and dumps its assembly") {
  const TempDir folder;
  const Words plan{"plan", "zoo:bilstm", "--devices", "cpu", "--batch", "2"};
  output_of(plan +
            Words{"--skip-pass", "schedule,bucket", "--dump-asm", "--dump-ir", folder.path()});
  check_contains(runtime::read_file(folder / "00-trace.wir"), {"skip=\"schedule,bucket\""});
  CHECK(std::filesystem::exists(folder / "k0.s"));
  check_refused(plan + Words{"--skip-pass", "place"}, {"required", "fuse, schedule"});
  check_refused(plan + Words{"--dump-asm"}, {"--dump-ir"});
}

}  // namespace
TEST_CASE("a switch in the environment takes only 0 and 1") {
  for (const std::string name : {"WEFT_NO_RANKS", "WEFT_DUMP_ASSEMBLY", "WEFT_GUARD_ARENAS"}) {
    const EnvironmentScope scope(name, "false");
    check_refused({"plan", "zoo:bilstm", "--devices", "cpu"}, {name + " is 'false'", "0 or 1"});
  }
}

}  // namespace weft::testing
