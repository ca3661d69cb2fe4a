// Weft as a contender of race.py, through the public API.
//
//   bench_weft step MODEL DEVICES [DATA]   The step that `weft bench` times, in DATA's shapes.
//   bench_weft fit MODEL DEVICES DATA      A step of `fit`, with all that it does between steps.
//   bench_weft product SIZE                The product of two square matrices.

#include <weft/weft.h>

#include "turns.h"
#include "weft/runtime/data/conform.h"

using namespace weft;

namespace {

Trainer zoo_trainer(const std::string& name, const std::string& devices, const Dataset& samples) {
  zoo::Task task;
  if (!samples.empty()) {
    const Array first = samples.sample(0).x;
    task = {first.shape(), first.dtype(), runtime::count_classes(samples.labels())};
  }
  auto [model, options] = zoo::get(name, task);
  options.devices = devices;
  return compile(model, options);
}

void time_steps(Trainer trainer) {
  if (this_rank() != 0) return trainer.time_steps([](double /*seconds*/) { return true; });
  bench::Turns turns;
  if (turns.begin()) trainer.time_steps([&](double /*seconds*/) { return turns.end_step(); });
}

void time_fit(Trainer trainer, const Dataset& samples) {
  struct Timer {
    void after_step(Run& run) {
      if (!turns.end_step()) run.stop();
    }

    bench::Turns turns;
  } timer;
  if (timer.turns.begin())
    trainer.fit(samples, {.epochs = INT32_MAX, .callbacks = {timer}, .progress = Progress::quiet});
}

/// The matrices are variables, so they stay on the device and a call copies nothing.
void time_product(int64_t size) {
  const Variable a({size, size}, init::uniform());
  const Variable b({size, size}, init::uniform());
  const Variable c({size, size}, init::zeros());
  bench::take_turns(compile([&] { c.assign(matmul(a, b)); }, {.devices = "cpu"}));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const Dataset samples = argc == 5 ? data::load(words[4]).train : Dataset{};
  if (argc == 3 && words[1] == "product") {
    time_product(std::stoll(words[2]));
  } else if ((argc == 4 || argc == 5) && words[1] == "step") {
    time_steps(zoo_trainer(words[2], words[3], samples));
  } else if (argc == 5 && words[1] == "fit") {
    time_fit(zoo_trainer(words[2], words[3], samples), samples);
  } else {
    std::cerr << "usage: bench_weft step|fit MODEL DEVICES [DATA], or product SIZE\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << "bench_weft: " << error.what() << '\n';
  return 1;
}
