#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "weft/support/array.h"

namespace weft {

struct Dataset;

/// One row of each of a Dataset's arrays, so without their first axis. A class is a scalar.
struct Sample {
  Array x;
  Array y;
  Array sample_weight;
  std::map<std::string, Array> arrays;

  /// The arrays that were given, `x` first.
  std::vector<std::pair<std::string, Array>> all() const;
  /// One of `all`, or null.
  const Array* find(const std::string& name) const;
};

/// What a Source knows besides how to read a sample.
struct SourceOptions {
  /// Whether several threads may read at once. If not, they take turns.
  bool thread_safe = false;
  /// For Weft itself: how images are known to differ in size, as "a.png is 3x4 but b.png is 5x6".
  std::string uneven_sizes;
  /// What a sample is called, such as the path of its file.
  std::function<std::string(int64_t)> name;
};

/// Samples that are read when they are needed: `Dataset{.source = {n, read}}`. Copies share them.
class Source {
 public:
  Source() = default;
  /// `read` takes an index below `size`, in any order and on any thread, and should give the same
  /// sample each time. It need not be thread-safe unless the options say so. What it throws reaches
  /// the caller of `fit`.
  Source(int64_t size, std::function<Sample(int64_t)> read, SourceOptions options = {});

  /// False if it was made with no arguments.
  explicit operator bool() const { return state_ != nullptr; }
  /// The number of samples.
  int64_t size() const;
  /// Calls the function for `index`, in turn with other threads unless it is thread-safe.
  Sample read(int64_t index) const;
  const SourceOptions& options() const;

  // For Weft itself.

  /// If this is a subset, the data set that it picks from, and else null.
  const Dataset* whole() const;
  /// Which samples of `whole` it picks.
  std::span<const int64_t> indices() const;

 private:
  friend Dataset;
  struct State;

  Source(Dataset whole, std::vector<int64_t> indices);

  std::shared_ptr<State> state_;
};

/// Samples, one per row of each array's first axis: `Dataset{x, y}`, or
/// `Dataset{.arrays = {{"left", a}, {"right", b}, {"y", y}}}`.
struct Dataset {
  Array x;              ///< For a model's only input.
  Array y;              ///< For its only output with a loss. Empty if there are no labels.
  Array sample_weight;  ///< Optional factors of the loss: one per sample, or one per step.
  /// By the names of the model's inputs and outputs. An output may have weights of its own, under
  /// `weights_name(output)`.
  std::map<std::string, Array> arrays;
  /// Gives the arrays that are not above. Labels above are checked sooner than a source's.
  Source source;
  /// Optional: what the labels 0, 1, 2 and so on stand for. A model with names goes by these.
  std::vector<std::string> class_names;
  /// Optional: the names along the last axis of `x`. A model with names goes by these.
  std::vector<std::string> feature_names;

  /// The number of samples.
  int64_t size() const;
  /// Whether there is neither an array nor a source.
  bool empty() const { return !source && all().empty(); }
  /// The arrays that were given, `x` first. Those of the source are not among them.
  std::vector<std::pair<std::string, Array>> all() const;

  /// One sample, wherever its arrays are.
  Sample sample(int64_t index) const;
  /// The path of an image's file, or what else the source calls the sample. Empty if nothing.
  std::string sample_name(int64_t index) const;
  /// `y` for all samples, wherever it is, or an empty array. May read every sample.
  Array labels() const;
  /// Sets `y` from a class name for each sample, and `class_names` to those names, sorted.
  void set_labels(const std::vector<std::string>& names);

  /// Samples [begin, end), sharing their memory.
  Dataset rows(int64_t begin, int64_t end) const;
  /// These samples, which may repeat. Nothing is copied: the result has a source in place of
  /// arrays.
  Dataset subset(std::vector<int64_t> indices) const;
  /// `auto [train, validation] = data.split(0.2)`: subsets, the second with that fraction of the
  /// samples, drawn by the seed alone. If `y` is in memory, each class gives its share.
  std::pair<Dataset, Dataset> split(double fraction, uint32_t seed = 0) const;

  /// The key in `arrays` of that output's sample weights.
  static std::string weights_name(const std::string& output) { return output + "_sample_weight"; }
};

}  // namespace weft
