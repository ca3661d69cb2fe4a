// The flags of a long run.
#include <csignal>

#include "weft_command.h"

namespace weft::testing {
namespace {

class Runs {
 public:
  Words train(const Words& flags) const {
    Words words{"train", "zoo:fashion_cnn", "--data", data, "--batch", "8", "--devices", "cpu"};
    words.insert(words.end(), flags.begin(), flags.end());
    return words;
  }

  std::string read(const std::string& name) const { return runtime::read_file(folder / name); }

  TempDir folder;
  std::string data = write_images(folder / "data.npz", 30);
};

}  // namespace

TEST_CASE("a run that is interrupted and resumed ends as an unbroken one") {
  const Runs runs;
  const auto into = [&](const std::string& name, Words more) {
    more.insert(more.end(), {"--out", runs.folder / name, "--resume", "--epochs", "3", "--rotation",
                             "9", "--lr-schedule", "cosine", "--val-split", "0.2"});
    return runs.train(more);
  };
  const std::vector<json> whole = json_of(into("whole", {}));
  REQUIRE(whole.size() == 3);
  CHECK(whole[0]["samples"] == 24);
  CHECK(whole[0]["val_samples"] == 6);
  CHECK(whole[2]["learning_rate"] < whole[0]["learning_rate"]);

  CHECK(json_of(into("broken", {"--max-time", "1e-9s"})).empty());
  CHECK(json_of({"status", runs.folder / "broken"})[0]["ending"] == "interrupted");
  const Finished changed = weft(into("broken", {"--seed", "5", "--horizontal-flip"}));
  CHECK(changed.exit_code == 2);
  check_contains(changed.err, {"seed", "horizontal_flip"});
  CHECK(json_of(into("broken", {"--workers", "2"})).back()["loss"] == whole[2]["loss"]);
  CHECK(runs.read("broken/model.weft") == runs.read("whole/model.weft"));
  check_contains(output_of({"status", runs.folder / "broken"}), {"finished", "val_loss"});
  check_refused({"status", runs.folder.path()}, {"holds no run"});
}

TEST_CASE("a signal ends a run with a checkpoint and with 128 plus its number") {
  const Runs runs;
  // The reader of the first epoch's line sends it.
  Words words{"/bin/bash", "-c", R"(exec "$@" > >(read -r && kill -USR1 $$ && cat >/dev/null))",
              "bash", WEFT_CLI};
  std::ranges::copy(runs.train({"--epochs", "1000000", "--json", "--out", runs.folder / "run"}),
                    std::back_inserter(words));
  CHECK(run_process(words).exit_code == 128 + SIGUSR1);
  const json status = json_of({"status", runs.folder / "run"})[0];
  CHECK(status["ending"] == "interrupted");
  CHECK(status["steps_done"] >= 4);
}

TEST_CASE("--test evaluates the best weights, with a folder or without") {
  const Runs runs;
  // By this measure the first epoch is the best.
  const Words flags{"--val", runs.data,   "--test", runs.data, "--epochs",
                    "3",     "--monitor", "loss",   "--mode",  "max"};
  for (const Words& more : {Words{}, Words{"--out", runs.folder / "run"}}) {
    Words all = flags;
    all.insert(all.end(), more.begin(), more.end());
    const std::vector<json> lines = json_of(runs.train(all));
    REQUIRE(lines.size() == 4);
    CHECK(lines[3]["test_samples"] == 30);
    CHECK(lines[3]["test_loss"] == lines[0]["val_loss"]);
  }
  const std::string bad = write_images(runs.folder / "bad.npz", 4, 7);
  check_refused(runs.train({"--test", bad}), {"test data", "value 7"});
  CHECK(json_of(runs.train({"--epochs", "9", "--early-stopping", "2", "--mode", "max"})).size() ==
        3);
}

TEST_CASE("schedules, fine-tuning, logs and the profile have flags") {
  const Runs runs;
  const std::string out = runs.folder / "run";
  const Finished finished = weft(runs.train({"--epochs",      "3",
                                             "--out",         out,
                                             "--optimizer",   "sgd",
                                             "--lr",          "0.5",
                                             "--lr-schedule", "step",
                                             "--lr-epochs",   "1,2",
                                             "--lr-factor",   "0.25",
                                             "--freeze",      "conv2d,dense",
                                             "--unfreeze-at", "2",
                                             "--csv-log",     out + "/log.csv",
                                             "--json-log",    out + "/log.jsonl",
                                             "--log-every",   "2",
                                             "--tensorboard", out + "/board",
                                             "--clip-value",  "1e-3",
                                             "--profile"}));
  INFO(finished.err);
  REQUIRE(finished.exit_code == 0);
  check_contains(finished.err, {"backward", "GFLOP/s", "weft-trace.json"});
  CHECK(json::parse(runs.read("run/weft-trace.json")).contains("traceEvents"));
  CHECK(std::filesystem::is_directory(out + "/board/train"));
  const Words log = split(runs.read("run/log.jsonl"), '\n');
  CHECK(log.size() == split(runs.read("run/log.csv"), '\n').size() - 1);
  CHECK(json::parse(log[log.size() - 2])["learning_rate"] == 0.5 / 16);
}

TEST_CASE("an optimizer's flags change the zoo's own, and weights go out and come in") {
  const Runs runs;
  const auto weights_after = [&](const std::string& name, Words flags) {
    flags.insert(flags.end(), {"--out", runs.folder / name});
    output_of(runs.train(flags));
    const std::string file = runs.folder / (name + ".safetensors");
    output_of({"export", runs.folder / (name + "/model.weft"), "-o", file});
    return runtime::read_file(file);
  };
  const std::string decayed = weights_after("a", {"--decay", "0.5"});
  CHECK(decayed == weights_after("b", {"--optimizer", "adam", "--decay", "0.5"}));
  CHECK(decayed != weights_after("c", {}));

  const std::string file = runs.folder / "a.safetensors";
  CHECK(json_of({"eval", "zoo:fashion_cnn", "--data", runs.data, "--weights", file, "--batch",
                 "8"}) == json_of({"eval", runs.folder / "a/model.weft", "--data", runs.data}));
  check_refused({"summary", "zoo:fashion_cnn", "--weights", file}, {"dense_1/kernel"});
  const Finished partly =
      weft({"summary", "zoo:fashion_cnn", "--weights", file, "--partial-weights"});
  CHECK(partly.exit_code == 0);
  check_contains(partly.err, {"dense_1/kernel"});
  check_refused({"train", runs.folder / "a/model.weft", "--data", runs.data, "--decay", "1"},
                {"--decay", "--optimizer"});
}

TEST_CASE("one command trains cifar_vgg with augmentation and decay, as the example does") {
  const TempDir folder;
  auto arrays = data::load_npz(write_images(folder / "data.npz", 10));
  arrays["y"].set(0, 9);
  const std::string data = folder / "data.npz";
  data::save_npz(data, arrays);
  const Finished example = run_process({WEFT_CIFAR_EXAMPLE, data, folder / "example", "1"});
  INFO(example.err);
  REQUIRE(example.exit_code == 0);
  output_of({"train", "zoo:cifar_vgg", "--data", data, "--width-shift", "0.1", "--height-shift",
             "0.1", "--horizontal-flip", "--decay", "1e-6", "--out", folder / "command"});
  const bool is_same = runtime::read_file(folder / "example/model.weft") ==
                       runtime::read_file(folder / "command/model.weft");
  CHECK(is_same);
}

TEST_CASE("with early stopping, the result is that of the weights that are kept") {
  const Runs runs;
  const auto result_after = [&](const char* epochs) {
    return output_of(runs.train({"--epochs", epochs, "--early-stopping", "2", "--mode", "max"}));
  };
  CHECK(result_after("2") == result_after("1"));
  CHECK(result_after("9") == result_after("1"));
}

TEST_CASE("a new run from the best model or a checkpoint starts at the rate before the schedule") {
  const Runs runs;
  output_of(runs.train({"--lr", "0.125", "--lr-schedule", "cosine", "--out", runs.folder / "run"}));
  for (const char* model : {"run/best.weft", "run/checkpoints/step-0000000004.weft"})
    CHECK(json_of({"train", runs.folder / model, "--data", runs.data})[0]["learning_rate"] ==
          0.125);
}

TEST_CASE("a model that was saved frozen says so, and can be thawed") {
  const Runs runs;
  output_of(runs.train({"--freeze-all-but", "dense_1", "--out", runs.folder / "head"}));
  Words again{"train", runs.folder / "head/model.weft", "--data", runs.data};
  check_contains(weft(again).err, {"frozen", "--unfreeze"});
  again.emplace_back("--unfreeze");
  check_refused(again, {"--optimizer"});
  again.insert(again.end(), {"--optimizer", "adam", "--out", runs.folder / "all"});
  output_of(again);
  CHECK(output_of({"summary", runs.folder / "all/model.weft"}) ==
        output_of({"summary", "zoo:fashion_cnn", "--data", runs.data}));
  check_refused(runs.train({"--unfreeze"}), {"nothing frozen"});
}

TEST_CASE("a log replaces no other file, and the corrected command then runs") {
  const Runs runs;
  const std::string out = runs.folder / "run/";
  const std::string before = runs.read("data.npz");
  check_refused(runs.train({"--out", out + "/", "--profile", "--csv-log", runs.data}),
                {"not a log"});
  check_refused(runs.train({"--out", out, "--json-log", runs.data}), {"not a log"});
  check_refused(runs.train({"--out", out, "--json-log", out + "run.json"}), {"status"});
  CHECK(runs.read("data.npz") == before);
  output_of(runs.train({"--out", out, "--profile", "--csv-log", out + "log.csv"}));
  output_of(runs.train({"--csv-log", out + "log.csv", "--epochs", "2"}));
  CHECK(std::ranges::count(runs.read("run/log.csv"), '\n') == 3);
}

TEST_CASE("a flag that would be ignored is refused") {
  const Runs runs;
  check_refused(runs.train({"--resume"}), {"--resume needs --out"});
  check_refused(runs.train({"--warmup-epochs", "1"}), {"--lr-schedule cosine"});
  check_refused(runs.train({"--lr-schedule", "step"}), {"--lr-epochs"});
  check_refused(runs.train({"--unfreeze-at", "2"}), {"--freeze"});
  check_refused(runs.train({"--monitor", "loss"}), {"--early-stopping"});
  check_refused(runs.train({"--rho", "0.5"}), {"--rho", "adam"});
  check_refused(runs.train({"--max-time", "1:30"}), {"'1:30'", "11:30:00"});
  check_refused(runs.train({"--max-time", "90"}), {"'90'", "90s, 30m"});
  check_refused(runs.train({"--early-stopping", "1", "--monitor", "acc"}), {"'acc'", "accuracy"});
  check_refused(runs.train({"--freeze", "head"}), {"'head'", "dense"});
}

}  // namespace weft::testing
