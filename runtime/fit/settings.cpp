#include "weft/runtime/fit/settings.h"

#include <fmt/chrono.h>
#include <unistd.h>
#include <zlib.h>

#include <fstream>

#include "weft/runtime/devices/gpu_survey.h"
#include "weft/runtime/fit/graph_outline.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/text.h"
#include "weft/support/version.h"

namespace weft::runtime {
namespace {

constexpr int64_t kFingerprintSamples = 64;

class Fingerprint {
 public:
  void add(std::span<const std::byte> bytes) {
    if (!bytes.empty())
      sum_ = crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  std::string text() const { return fmt::format("#{:08x}", sum_); }

 private:
  uLong sum_ = 0;
};

/// The checksum of the labels, if they are in memory, and of so many samples.
std::string checksum_of(const Dataset& data, int64_t samples) {
  Fingerprint print;
  const int64_t count = std::min(data.size(), samples);
  for (int64_t i = 0; i < count; ++i) {
    const Sample sample = data.sample(i * (data.size() - 1) / std::max<int64_t>(count - 1, 1));
    for (const auto& [name, array] : sample.all()) print.add(array.bytes());
  }
  if (data.y.size() == data.size()) print.add(data.y.bytes());
  return print.text();
}

std::string size_text(const Dataset& data) {
  return data.empty() ? "" : fmt::format("{} samples", data.size());
}

std::vector<std::string> command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace

Settings settings_of(const LiveModel& model, const Dataset& data, const FitOptions& options) {
  const Program& program = model.program();
  const TrainingInfo& info = program.training;
  const StateCells& state = model.session().state();
  const auto yes_or_no = [](bool is_so) { return is_so ? "yes" : "no"; };
  Settings settings{
      {"phases", join(info.phases, ", ")},
      {"learning rate", fmt::format("{}", static_cast<float>(model.given_learning_rate()))},
      {"batch", std::to_string(program.batch)},
      {"accumulate", std::to_string(info.accumulate)},
      {"precision", info.precision},
      {"loss scaling", yes_or_no(state.contains(names::kLossScale))},
      {"seed", std::to_string(seed_of(state))},
      {"preprocessing", to_string(model.preprocessing())},
      {"data", size_text(data)},
      {"validation data", size_text(options.validation)},
      {"validation split", fmt::format("{}", options.validation_split)},
      {"shuffle", yes_or_no(options.shuffle)},
      {"drop last", yes_or_no(options.drop_last)},
      {"augmentation", to_string(options.augmentation)},
      {"class weights", join(options.class_weights, " ", [](const auto& entry) {
         return fmt::format("{}={}", entry.first, entry.second);
       })}};
  for (size_t i = 0; i < info.phases.size(); ++i)
    settings[fmt::format("frozen in the phase '{}'", info.phases[i])] =
        join(info.frozen.at(i), ", ");
  return settings;
}

Settings checksums_of(const Dataset& data, const FitOptions& options) {
  Settings sums{{"data", checksum_of(data, kFingerprintSamples)}};
  if (!options.validation.empty())
    sums["validation data"] = checksum_of(options.validation, kFingerprintSamples);
  return sums;
}

Settings in_brief(const RunRecord& run, const ModelDefinition& definition) {
  Settings all = run.settings;
  for (const auto& [name, checksum] : run.checksums) all[name] += " " + checksum;
  for (const auto& [name, outline] : outlines_of(definition)) all[name] = outline.fingerprint();
  return all;
}

std::string data_fingerprint(const Dataset& data, int64_t samples) {
  return size_text(data) + " " + checksum_of(data, samples);
}

RunStart describe_start(const Program& program, int64_t steps_done) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  RunStart start{.time = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))),
                 .host = host.data(),
                 .command = command_line(),
                 .versions = {{"Weft", version()}},
                 .steps_done = steps_done,
                 .ranks = rank_count()};
  for (const DevicePlan& device : program.devices) {
    start.devices.push_back(device.name);
    start.threads += device.threads;
  }
  if (std::ranges::none_of(start.devices, is_gpu)) return start;
  for (const GpuSoftware& software : diagnose_gpus().software) {
    if (!software.version.empty()) start.versions[software.name] = software.version;
  }
  return start;
}

}  // namespace weft::runtime
