#include <limits>

#include "weft/commands/commands.h"
#include "weft/commands/exit_code.h"
#include "weft/commands/flags/values.h"
#include "weft/commands/report.h"
#include "weft/runtime/callbacks/early_stopping.h"
#include "weft/runtime/callbacks/plateau.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/files/weights_file.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/message.h"

namespace weft::cli {
namespace {

namespace fs = std::filesystem;

void check_test_data(const Trainer& trainer, const Dataset& test) {
  try {
    if (!test.empty()) trainer.check(test);
  } catch (const RunError&) {
    throw;
  } catch (const Error& error) {
    fail("test data: {}", error.what());
  }
}

/// The epoch whose weights the model ends with, if any has ended.
std::optional<Epoch> kept_epoch(const Run& run, Ending ending,
                                const std::vector<Callback>& callbacks) {
  if (run.history().empty()) return std::nullopt;
  Epoch kept = run.history().back();
  for (const Callback& callback : callbacks) {
    const auto* stopping = callback.as<EarlyStopping>();
    if (stopping == nullptr || !stopping->restore_best_weights || ending == Ending::interrupted)
      continue;
    runtime::Plateau plateau{
        Monitor(run, "--early-stopping", stopping->monitor, stopping->mode, stopping->min_delta)};
    for (const Epoch& epoch : run.history()) {
      if (epoch.epoch >= stopping->from_epoch && plateau.observe(epoch)) kept = epoch;
    }
  }
  return kept;
}

/// The last callback, so it begins once all else has been checked, and statistics are fitted.
struct Reporter {
  void on_begin(Run& /*run*/) const {
    check_test_data(started.trainer, test);
    started.announce();
    if (!job.remark.empty() && !arguments.quiet)
      announce_on_stderr({Announcement::Kind::note, job.remark});
  }

  /// A reader that goes away must not cost the model, so a run that is saved goes on.
  void on_epoch_end(Run& /*run*/, const Epoch& epoch) {
    try {
      if (arguments.json) report(epoch, /*as_json=*/true);
    } catch (const Error& error) {
      if (arguments.callbacks.folder().empty()) throw;
      failure = error.what();
    }
  }

  void on_end(Run& run, Ending ending) { result = kept_epoch(run, ending, callbacks); }

  const Job& job;
  const Started& started;
  const RunArguments& arguments;
  const Dataset& test;
  const std::vector<Callback>& callbacks;
  std::string failure;
  std::optional<Epoch> result;
};

void complete(FitOptions& options, const Job& job, const RunArguments& arguments) {
  if (!arguments.validation.empty()) {
    options.validation =
        load_more(arguments.validation, data::SecondSplit::validation, job, arguments);
  } else if (options.validation_split == 0) {
    options.validation = job.data.test;
  }
  options.callbacks.insert(options.callbacks.begin(), job.callbacks.begin(), job.callbacks.end());
  options.handle_signals = true;
  if (arguments.quiet) options.progress = Progress::quiet;
}

fs::path trace_path(const RunArguments& arguments) {
  require_for(!arguments.trace.empty(), "--trace", arguments.profile, "--profile");
  const fs::path folder = arguments.callbacks.folder();
  fs::path path = arguments.trace.empty() ? folder / "weft-trace.json" : fs::path(arguments.trace);
  // The run makes and checks its own folder.
  const bool is_in_folder =
      !folder.empty() && fs::absolute(path).lexically_normal() ==
                             fs::absolute(folder / path.filename()).lexically_normal();
  if (arguments.profile && !is_in_folder && this_rank() == 0) runtime::check_writable(path);
  return path;
}

/// Of a limit that counts from the start of the process. Never 0, which would mean no limit.
double seconds_left(double limit) {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - kProcessLoaded;
  return std::max(limit - spent.count(), std::numeric_limits<double>::min());
}

/// Without a folder, the trainer has them already.
void take_best_weights(Trainer& trainer, const fs::path& folder) {
  if (!folder.empty()) load_weights(trainer, folder / "best.weft");
}

}  // namespace

void train(const RunArguments& arguments, const OpenJob& open) {
  FitOptions options = arguments.fit_options();
  options.callbacks = arguments.callbacks.callbacks(/*keeps_best=*/!arguments.test.empty());
  const fs::path trace = trace_path(arguments);
  const Job job = open(Purpose::train);
  complete(options, job, arguments);
  const Dataset test = arguments.test.empty()
                           ? Dataset{}
                           : load_more(arguments.test, data::SecondSplit::test, job, arguments);

  Started started(job, arguments);
  Trainer& trainer = started.trainer;
  Reporter reporter{job, started, arguments, test, options.callbacks};
  options.callbacks.emplace_back(std::ref(reporter));

  if (arguments.profile) trainer.start_profile();
  if (options.max_seconds > 0) options.max_seconds = seconds_left(options.max_seconds);
  const History history = trainer.fit(job.data.train, options);
  if (arguments.profile) {
    const Profile profile = trainer.finish_profile();
    save_trace(trace, profile);
    print_aside(fmt::format("\n{}\nThe trace is {}; ui.perfetto.dev opens it.\n",
                            to_string(profile), trace.string()));
  }
  if (history.ending == Ending::interrupted && arguments.callbacks.folder().empty() &&
      this_rank() == 0)
    print_message("nothing was saved; with --out, a run can be resumed");
  if (history.signal != 0) throw Signalled{history.signal};
  if (!reporter.failure.empty()) {
    fail_run("{}; the run went on, and is saved in {}", reporter.failure,
             arguments.callbacks.folder());
  }
  if (!arguments.json && reporter.result) report(*reporter.result, /*as_json=*/false);
  if (test.empty() || history.ending == Ending::interrupted) return;
  take_best_weights(trainer, arguments.callbacks.folder());
  report(trainer.evaluate(test, {options.workers}), arguments.json, "test_");
}

}  // namespace weft::cli
