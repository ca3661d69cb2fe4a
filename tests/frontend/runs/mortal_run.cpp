// mortal_run JOB FOLDER FATE N: starts or resumes the run of JOB's program, model and data, and
// prints its history. It links just the runtime, so it starts at once. Its FATE is one of:
//   lives    to the end
//   write    SIGKILL just before its Nth sync, rename or unlink
//   timer    SIGKILL N microseconds after it begins to train
//   ctrl-c   two SIGINTs in step N
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "weft/runtime/callbacks/callbacks.h"
#include "weft/runtime/data/load.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/files/model_file.h"
#include "weft/runtime/files/program_file.h"
#include "weft/runtime/session.h"
#include "weft/runtime/trainer.h"

namespace {

using namespace weft;
using namespace weft::runtime;

int64_t writes_left = -1;

void count_write() {
  if (--writes_left == 0) std::raise(SIGKILL);
}

struct Fate {
  void on_begin(Run& /*run*/) const {
    if (kind != "timer") return;
    std::thread([delay = std::chrono::microseconds(number)] {
      std::this_thread::sleep_for(delay);
      std::raise(SIGKILL);
    }).detach();
  }
  void before_step(Run& run) const {
    if (kind != "ctrl-c" || run.steps_done() + 1 != number) return;
    std::raise(SIGINT);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    std::raise(SIGINT);
  }

  std::string kind;
  int64_t number;
};

/// Ends with the mean of a weight over all steps, so a step that it misses or sees twice shows.
struct Average {
  void after_step(Run& run) {
    const Array bias = run.trainer().state("dense/bias");
    for (int64_t i = 0; i < sum.size(); ++i) sum.set(i, sum.at(i) + bias.at(i));
  }
  void save(CallbackState& state) const { state.arrays["sum"] = sum; }
  void load(const CallbackState& state) { sum = state.arrays.at("sum"); }
  void on_end(Run& run, Ending /*ending*/) {
    for (float& value : sum.values<float>()) value /= static_cast<float>(run.steps_done());
    run.trainer().set_weights({{"dense/bias", sum}});
  }

  Array sum = Array::vector({0, 0, 0});
};

}  // namespace

// These take the place of the C library's. A killed process loses nothing that it did not sync.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int /*descriptor*/) { return count_write(), 0; }
extern "C" int fdatasync(int /*descriptor*/) { return count_write(), 0; }
extern "C" int rename(const char* from, const char* to) noexcept {
  return count_write(), renameat(AT_FDCWD, from, AT_FDCWD, to);
}
extern "C" int unlink(const char* path) noexcept {
  return count_write(), unlinkat(AT_FDCWD, path, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const std::string job = argv[1];
  const std::string folder = argv[2];
  const Fate fate{argv[3], std::stoll(argv[4])};
  if (fate.kind == "write") writes_left = fate.number;

  const Program program = decode_program(read_file(job + "/program"), job);
  StateCells state;
  for (const auto& [name, value] : load_model_file(job + "/start.weft").weights)
    state[name] = std::make_shared<StateCell>(value);
  Trainer trainer(std::make_shared<Session>(program, load_objects(program), state));

  const History history =
      trainer.fit(data::load(job + "/data.npz").train,
                  {.epochs = 3,
                   .validation_split = 0.2,
                   .augmentation = {.width_shift = 0.2, .horizontal_flip = true},
                   .workers = 1,
                   .callbacks = {Checkpoint{.folder = folder, .resume = true, .every = 3}, fate,
                                 CosineDecay{.warmup_steps = 2}, EarlyStopping{.patience = 5},
                                 Average{}, CsvLogger{folder + "/log.csv", 2}},
                   .handle_signals = true});
  for (const Epoch& epoch : history) {
    for (const auto& [name, value] : epoch.values()) std::printf("%s %a\n", name.c_str(), value);
  }
}
