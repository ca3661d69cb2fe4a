#include "weft/runtime/data/predictions_file.h"

#include <cmath>

#include "weft/runtime/files/csv_text.h"
#include "weft/runtime/files/io.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft::data {

void save_predictions(const std::string& path, const Array& predictions, const Dataset& samples,
                      const std::vector<std::string>& class_names) {
  const Shape& shape = predictions.shape();
  if (predictions.empty() || shape.empty() || shape[0] != samples.size()) {
    fail("predictions of shape {} are not those for {} samples; give the data that was predicted",
         to_string(shape), samples.size());
  }
  const int64_t width = predictions.size() / shape[0];
  const int64_t named = std::ssize(class_names);
  const bool has_classes = shape.size() == 2 && named > 1 && width >= named;
  std::vector<std::string> columns;
  for (int64_t i = 0; i < width; ++i)
    columns.push_back(has_classes && i < named ? runtime::csv_text(class_names[i])
                                               : std::to_string(i));

  std::string text = fmt::format("sample,{}{}\n", has_classes ? "class," : "", join(columns, ","));
  const Array values = predictions.astype(DType::f32);
  for (int64_t sample = 0; sample < shape[0]; ++sample) {
    const auto row = values.values<float>().subspan(sample * width, width);
    const std::string name = samples.sample_name(sample);
    text += name.empty() ? std::to_string(sample) : runtime::csv_text(name);
    const bool has_nan = std::ranges::any_of(row, [](float value) { return std::isnan(value); });
    if (has_classes)
      text += "," + (has_nan ? "" : columns[std::ranges::max_element(row) - row.begin()]);
    for (const float value : row) text += std::isnan(value) ? ",nan" : fmt::format(",{}", value);
    text += '\n';
  }
  runtime::write_file(path, text);
}

}  // namespace weft::data
