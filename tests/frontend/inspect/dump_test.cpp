#include "dumps.h"
#include "environment.h"
#include "weft/frontend/zoo.h"
#include "weft/ir/listing.h"
#include "weft/support/text.h"

namespace weft::testing {
namespace {

/// Checks that the places of each launched node are those that a step of the program has.
void check_places(const ir::Graph& graph, const ir::Lowered& lowered, const std::string& program) {
  const auto slice = [&](const ir::Value& value) {
    const std::vector<std::string> place = split(lowered.places.at(value), '+');
    return place[0] + "[" + place[1] + ":+" + std::to_string(value.type().bytes());
  };
  const std::vector<std::string> steps = split(program, '\n');
  for (const ir::NodePtr& node : graph.nodes()) {
    if (node->op == ir::Op::loop) check_places(*node->region, lowered, program);
    if (node->op == ir::Op::fusion) REQUIRE(lowered.kernels.contains(ir::Value(node)));
    if (!lowered.kernels.contains(ir::Value(node))) continue;
    std::vector<std::string> parts{"launch " + lowered.kernels.at(ir::Value(node)) + "("};
    std::ranges::transform(node->operands, std::back_inserter(parts), slice);
    std::ranges::transform(results_of(node), std::back_inserter(parts), slice);
    const auto has_all_in_order = [&](const std::string& step) {
      size_t position = 0;
      for (const std::string& part : parts) position = step.find(part, position);
      return position != std::string::npos;
    };
    CHECK_MESSAGE(std::ranges::any_of(steps, has_all_in_order), join(parts, " "));
  }
}

TEST_CASE("every graph dump of every zoo model parses and prints back unchanged") {
  for (const std::string& name : zoo::names()) {
    auto [model, options] = zoo::get(name);
    options.devices = "cpu:0,1";
    options.host = {.threads = 4, .winograd = false};  // Its code is slow to generate.
    const Dumped dump(model, options);
    const auto stages = files_in(dump.path(), ".wir");
    CHECK(stages.size() >= 18);
    for (const auto& stage : stages) {
      const bool is_unchanged = to_string(ir::parse_listing(stage.second)) == stage.second;
      CHECK_MESSAGE(is_unchanged, name, " ", stage.first);
    }
    CHECK(stage_in(dump.path(), "trace").find("_networks.cpp\":") != std::string::npos);
  }
}

TEST_CASE("two dumps differ only in their times, and change nothing in the program") {
  const Dumped first(small_cnn(), small_cnn_options(2));
  const Dumped second(small_cnn(), small_cnn_options(2));
  auto files = files_in(first.path());
  check_contains(files.at("times.txt"), {"Ops", "autodiff", "lower", "generate code"});
  files["times.txt"] = runtime::read_file(second / "times.txt");
  CHECK((files == files_in(second.path())));
  CHECK(files.at("program.txt") == to_string(plan_program(small_cnn(), small_cnn_options(2))));
}

TEST_CASE("values carry their layer, line, shape, device and place") {
  const int line = __LINE__ + 1;
  const nn::Sequential net{nn::Dense(3, {.use_bias = false, .name = "head"})};
  TrainOptions options = small_rnn_options();
  options.input = {5};
  const Dumped dump(net, options);
  const std::string origin = "in \"head\" at \"dump_test.cpp\":" + std::to_string(line);
  check_contains(stage_in(dump.path(), "autodiff"),
                 {"%head.0 = matmul %x, %head/kernel : f32[N,3] " + origin,
                  "%grad.head.0 = ", origin + " backward", "%optimizer.0 = "});
  check_contains(stage_in(dump.path(), "lower"),
                 {"f32[32,3] @arena+", "f32[5,3] @state+", origin + " on \"cpu:0\""});
}

TEST_CASE("the last dump gives the places that the program uses") {
  const auto check = [](const nn::Module& model, const TrainOptions& options) {
    const Dumped dump(model, options);
    const ir::Listing listing = ir::parse_listing(stage_in(dump.path(), "lower"));
    for (const ir::Graph& graph : listing.module)
      check_places(graph, listing.lowered, to_string(dump.program));
  };
  check(small_cnn(), small_cnn_options(2));
  check(small_rnn(), small_rnn_options());
  TrainOptions spread = small_rnn_options(2);
  spread.input = {5};
  check(Placed(), spread);
}

TEST_CASE("the environment turns dumps on, and each compile gets a folder") {
  const TempDir folder;
  const EnvironmentScope scope({{"WEFT_DUMP_IR", folder.path()},
                                {"WEFT_DUMP_ASSEMBLY", "1"},
                                {"WEFT_SKIP_PASSES", "fuse, schedule"}});
  std::string said;
  const FunctionOptions options{.devices = "cpu",
                                .announce = [&](const Announcement& told) { said += told.text; }};
  CHECK((Tensor(2.0) * 3).eval().item() == 6);
  compile([](const Tensor& x) { return exp(-x); }, options)(1.0);
  compile([](const Tensor& x) { return tanh(x); }, options)(1.0);

  check_contains(stage_in(folder.path(), "lower"), {"= exp ", "skip=\"fuse,schedule\""});
  CHECK(files_in(folder.path(), "-fuse.wir").empty());
  check_contains(runtime::read_file(folder / "k0.s"), {"k0_0_", ".text"});
  check_contains(stage_in(folder / "compile-2", "trace"), {"= tanh "});
  check_contains(said, {folder / "compile-2"});
}

}  // namespace
}  // namespace weft::testing
