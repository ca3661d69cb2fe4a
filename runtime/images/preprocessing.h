#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/support/array.h"

namespace weft {

/// Where the data's samples have their channels. A model has them last.
enum class DataLayout : uint8_t { channels_last, channels_first };

/// The enumerator's name.
std::string to_string(DataLayout layout);
/// For Weft itself. Throws for a name that is neither of the above.
DataLayout parse_data_layout(std::string_view name);

/// In pixels.
struct ImageSize {
  int64_t height = 0;
  int64_t width = 0;

  bool operator==(const ImageSize&) const = default;
};

/// What is measured on the training data, in f32. The first `fit` fills in those that are needed
/// and still empty.
struct DataStatistics {
  Array mean;       ///< For each index of the input's last axis: a channel, or a table's column.
  Array deviation;  ///< Likewise.
  Array whitening;  ///< The symmetric matrix [D,D], for samples of D values.

  bool operator==(const DataStatistics&) const = default;
};

/// How data becomes a model's input, in training, evaluation and prediction alike. It is saved with
/// the model. The steps run in this order, with any augmentation just before `rescale`.
struct Preprocessing {
  std::string input;  ///< Which input this and augmentation apply to, if the model has several.

  DataLayout layout = DataLayout::channels_last;
  std::optional<ImageSize> image_size;  ///< Resizes bilinearly, antialiased when shrinking.
  int64_t channels = 0;  ///< 1, 3 or 4 converts images to grey, RGB or RGBA. 0 leaves them.

  double rescale = 1;                          ///< Multiplies the values.
  bool samplewise_center = false;              ///< Subtracts each sample's own mean.
  bool samplewise_std_normalization = false;   ///< Also divides by its standard deviation.
  bool featurewise_center = false;             ///< Subtracts `statistics.mean`.
  bool featurewise_std_normalization = false;  ///< Also divides by `statistics.deviation`.
  bool zca_whitening = false;                  ///< Centres feature-wise, then decorrelates.
  double zca_epsilon = 1e-6;                   ///< Added to each variance before whitening.

  DataStatistics statistics;
  std::vector<std::string> class_names;    ///< By label, from the training data if it has them.
  std::vector<std::string> feature_names;  ///< Likewise, the columns of a table.

  /// Whether it changes any sample.
  bool is_active() const { return adapts() || standardizes(); }
  /// Throws for a setting that is out of range, or that contradicts another.
  void check() const;
  /// What a sample of type `sample` becomes, and so what to build a model for. Neither has a batch
  /// axis. Throws if the settings do not suit such samples.
  TensorType result_type(const TensorType& sample) const;
  bool operator==(const Preprocessing&) const = default;

  // For Weft itself.

  /// Whether it changes the layout, the size or the channels.
  bool adapts() const;
  /// Whether it rescales, centres, scales or whitens, and so gives f32.
  bool standardizes() const;
  /// Whether it subtracts `statistics.mean`, as feature-wise scaling and whitening do too.
  bool centers_features() const;
  /// Whether statistics that it needs have yet to be fitted.
  bool needs_statistics() const;
};

/// As "image_size=32x32 rescale=0.5", without defaults, statistics and names.
std::string to_string(const Preprocessing& preprocessing);

}  // namespace weft
