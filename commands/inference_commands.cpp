#include <cmath>

#include "weft/commands/commands.h"
#include "weft/commands/report.h"
#include "weft/runtime/data/loader.h"
#include "weft/runtime/data/predictions_file.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/files/npy.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/fail.h"
#include "weft/support/message.h"
#include "weft/support/text.h"

namespace weft::cli {
namespace {

Dataset chosen_split(const Job& job, const RunArguments& arguments) {
  if (arguments.split == Split::train) return job.data.train;
  if (arguments.split && job.data.test.empty())
    fail("{} has only one split; to use it, leave out --split", arguments.data);
  return held_out(job.data);
}

Trainer start_for(const Dataset& samples, runtime::Use use, const Job& job,
                  const RunArguments& arguments) {
  const Started started(job, arguments);
  const Trainer& trainer = started.trainer;
  const runtime::Loader checked(samples, trainer.program(), trainer.preprocessing(),
                                {.use = use, .workers = 0});
  started.announce();
  return trainer;
}

void save_fetched(const Job& job, const Dataset& samples, const std::string& path) {
  if (!path.ends_with(".npz")) fail("fetched tensors keep their names; give -o an .npz file");
  if (this_rank() == 0) data::save_npz(path, job.fetch(samples));
}

/// A name with no ending, such as a pipe's, gets an .npy.
void check_ending(const std::filesystem::path& path) {
  for (const char* known : {"", ".npy", ".npz", ".csv"}) {
    if (path.extension() == known) return;
  }
  fail("cannot write predictions as {}; end its name in .npy, .npz or .csv", path.string());
}

void warn_of_nan(const std::string& output, const Array& predictions, const Dataset& samples) {
  const Array values = predictions.astype(DType::f32);
  std::vector<int64_t> spoilt;
  const int64_t width = values.size() / samples.size();
  for (int64_t i = 0; i < samples.size(); ++i) {
    const auto row = values.values<float>().subspan(i * width, width);
    if (std::ranges::any_of(row, [](float value) { return std::isnan(value); }))
      spoilt.push_back(i);
  }
  if (spoilt.empty()) return;
  const std::string name = samples.sample_name(spoilt[0]);
  print_message(fmt::format(
      "the output '{}' has NaN for {} of {} samples, first for {}; --check-numerics finds the op",
      output, spoilt.size(), samples.size(),
      name.empty() ? fmt::format("sample {}", spoilt[0]) : name));
}

}  // namespace

void evaluate(const RunArguments& arguments, const OpenJob& open) {
  const Job job = open(Purpose::evaluate);
  const Dataset samples = chosen_split(job, arguments);
  Trainer trainer = start_for(samples, runtime::Use::evaluate, job, arguments);
  const Metrics metrics = trainer.evaluate(samples, {arguments.fit.workers});
  report(metrics, arguments.json);
  if (this_rank() == 0 && !std::isfinite(metrics.loss()))
    print_message(
        "the loss is not finite; --check-numerics finds the op, and `predict` the sample");
}

void predict(const RunArguments& arguments, const OpenJob& open) {
  if (this_rank() == 0) runtime::check_writable(arguments.output);
  refuse_to_overwrite_input(arguments, "-o");
  check_ending(arguments.output);
  const Job job = open(Purpose::predict);
  const Dataset samples = chosen_split(job, arguments);
  if (job.fetch) return save_fetched(job, samples, arguments.output);
  const std::vector<std::string>& outputs = job.model.outputs;
  const bool is_archive = arguments.output.ends_with(".npz");
  if (outputs.size() > 1 && !is_archive)
    fail("this model has the outputs {}; give -o an .npz file to hold them", join(outputs, ", "));
  Trainer trainer = start_for(samples, runtime::Use::predict, job, arguments);
  const std::map<std::string, Array> predictions =
      trainer.predict_all(samples, {arguments.fit.workers});
  if (this_rank() != 0) return;
  for (const auto& [output, values] : predictions) warn_of_nan(output, values, samples);
  const Array& only = predictions.begin()->second;
  if (is_archive) {
    data::save_npz(arguments.output, predictions);
  } else if (arguments.output.ends_with(".csv")) {
    data::save_predictions(arguments.output, only, samples, trainer.preprocessing().class_names);
  } else {
    data::save_npy(arguments.output, only);
  }
}

}  // namespace weft::cli
