#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weft {

/// What lies beyond the edges of a row `abcd`.
enum class FillMode : uint8_t {
  nearest,   ///< `aaaa|abcd|dddd`
  constant,  ///< `kkkk|abcd|kkkk`
  reflect,   ///< `dcba|abcd|dcba`
  wrap,      ///< `abcd|abcd|abcd`
};

/// The enumerator's name.
std::string to_string(FillMode mode);
/// For Weft itself. Throws for a name that is none of the above.
FillMode parse_fill_mode(std::string_view name);

/// The factors from which one is drawn: `{0.8, 1.2}`, or `0.2` for the same.
struct FactorRange {
  constexpr FactorRange(double spread = 0) : low(1 - spread), high(1 + spread) {}
  constexpr FactorRange(double lowest, double highest) : low(lowest), high(highest) {}
  bool operator==(const FactorRange&) const = default;

  double low;
  double high;
};

/// Random changes to training images, with the meanings and units of Keras's ImageDataGenerator.
/// Each amount is drawn uniformly, between minus and plus the setting.
struct Augmentation {
  double width_shift = 0;  ///< A fraction of the width if below 1, or else pixels.
  double height_shift = 0;
  bool horizontal_flip = false;  ///< Mirrors half of the images.
  bool vertical_flip = false;
  double rotation = 0;  ///< Degrees.
  double shear = 0;     ///< Degrees.
  /// How much of the image is in view, so a factor below 1 enlarges. Each axis draws its own.
  FactorRange zoom;
  FactorRange brightness;  ///< Multiplies the values. Those of u8 images stop at 255.
  /// Added to all channels, in the data's units, within the image's own range of values.
  double channel_shift = 0;
  /// Pads each side with this many pixels of `fill_value`, and crops to the old size at random.
  int64_t pad_and_crop = 0;
  FillMode fill_mode = FillMode::nearest;  ///< For shifts, rotation, shear and zoom.
  double fill_value = 0;                   ///< In the data's units.
  int interpolation_order = 1;             ///< 0 takes the nearest pixel, and 1 is bilinear.

  /// Whether it changes any image.
  bool is_active() const;
  /// Throws for a setting that is out of range.
  void check() const;
  bool operator==(const Augmentation&) const = default;
};

/// As "width_shift=0.1 horizontal_flip", without the defaults. Equal only for equal settings.
std::string to_string(const Augmentation& augmentation);

}  // namespace weft
