#include <random>
#include <sstream>

#include "process.h"
#include "runs.h"
#include "weft/runtime/files/program_file.h"
#include "weft/support/text.h"

namespace weft::testing::runs {
namespace {

constexpr int kKilled = -1;

/// What mortal_run needs, and a run of it that was never broken.
struct Job {
  Job() {
    TrainOptions options = small_cnn_options(2);
    options.batch = 8;
    options.optimizer = Adam{0.02};
    const Trainer trainer = compile(small_cnn(), options);
    runtime::write_file(files / "program", runtime::encode_program(trainer.program()));
    trainer.save(files / "start.weft");
    const Dataset samples = images(45, 1);
    data::save_npz(files / "data.npz", {{"x", samples.x}, {"y", samples.y}});
    unbroken = run(files / "unbroken", "lives");
    INFO(unbroken.err);
    REQUIRE(unbroken.exit_code == 0);
  }

  Finished run(const std::string& folder, const char* fate, int64_t number = 0) const {
    return run_process({WEFT_MORTAL_RUN, files.path(), folder, fate, std::to_string(number)});
  }

  /// Checks that `last` has left the folder as the unbroken run did.
  void check_identical(const std::string& folder, const Finished& last) const {
    INFO(last.err);
    REQUIRE(last.exit_code == 0);
    CHECK(last.out == unbroken.out);
    CHECK(join(files_in(folder), " ") == join(files_in(files / "unbroken"), " "));
    CHECK(log_without_times(folder) == log_without_times(files / "unbroken"));
    for (const std::string model : {"/model.weft", "/best.weft"}) {
      const bool is_identical = read_file(folder + model) == read_file(files / "unbroken" + model);
      CHECK_MESSAGE(is_identical, model);
    }
  }

  static std::string log_without_times(const std::string& folder) {
    std::istringstream log(read_file(folder + "/log.csv"));
    std::string text;
    for (std::string line; std::getline(log, line);) text += line.substr(0, line.rfind(',')) + '\n';
    return text;
  }

  TempDir files;
  Finished unbroken;
};

const Job& job() {
  static const Job kJob;
  return kJob;
}

TEST_CASE("killed between any two writes and resumed, a run ends identical to an unbroken one") {
  int64_t write = 1;
  for (;; ++write) {
    CAPTURE(write);
    const TempDir folder;
    if (job().run(folder.path(), "write", write).exit_code != kKilled) break;
    for (const std::string& file : files_in(folder.path())) {
      if (file.ends_with(".weft")) CHECK_NOTHROW(runtime::load_model_file(folder / file));
    }
    job().check_identical(folder.path(), job().run(folder.path(), "lives"));
  }
  CHECK(write > 40);
}

TEST_CASE("killed at many random moments and resumed each time, so does it") {
  std::mt19937 random(1);
  for (int kills = 0; kills < 40;) {
    const TempDir folder;
    // Its time grows, so a run ends on a slow machine. On a fast one it starts with none at all.
    Finished last{kKilled};
    for (int64_t most = 1; last.exit_code == kKilled; most += 300 + most / 4) {
      last = job().run(folder.path(), "timer", static_cast<int64_t>(random() % most));
      ++kills;
    }
    job().check_identical(folder.path(), last);
  }
}

TEST_CASE("a second Ctrl-C ends the process at once") {
  const TempDir folder;
  CHECK(job().run(folder.path(), "ctrl-c", 4).exit_code == kKilled);
  const RunStatus status = run_status(folder.path());
  CHECK(status.steps_done == 3);
  check_contains(to_string(status), {"killed"});
  job().check_identical(folder.path(), job().run(folder.path(), "lives"));
}

TEST_CASE("sent to a file, 3 epochs give 3 plain lines, each flushed as its epoch ends") {
  const std::string& log = job().unbroken.err;
  CHECK(std::ranges::count(log, '\n') == 3);
  CHECK(log.find_first_of("\b\r\x1b") == std::string::npos);
  const TempDir folder;
  const std::string cut_short = job().run(folder.path(), "ctrl-c", 11).err;
  CHECK(std::ranges::count(cut_short, '\n') == 2);
}

}  // namespace
}  // namespace weft::testing::runs
