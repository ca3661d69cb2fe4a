#include "weft/runtime/data/conform.h"

#include <cmath>
#include <limits>

#include "weft/runtime/data/columns.h"
#include "weft/support/fail.h"

namespace weft::runtime {
namespace {

using Bytes = std::span<std::byte>;

Shape appended(Shape shape, int64_t dim) {
  shape.push_back(dim);
  return shape;
}

bool have_equal_rows(const Shape& a, const Shape& b) {
  return std::equal(a.begin() + 1, a.end(), b.begin() + 1, b.end());
}

bool is_channel_count(int64_t size) { return size == 1 || size == 3 || size == 4; }

/// Advice for a shape that is not the wanted one.
std::string reshape_remedy(const Shape& shape, const Shape& wanted) {
  const bool are_images = shape.size() == 4 && wanted.size() == 4;
  if (are_images && is_channel_count(shape[3]) && wanted[1] == shape[3] &&
      !is_channel_count(wanted[3]))
    return fmt::format("Weft's layers take channels last, so build the model for samples of {}",
                       to_string(Shape{wanted[2], wanted[3], wanted[1]}));
  if (shape.size() >= 3) {
    Shape moved = shape;
    std::rotate(moved.begin() + 1, moved.begin() + 2, moved.end());
    if (interchangeable(moved, wanted) ||
        (are_images && shape[1] == wanted[3] && shape[3] != wanted[3])) {
      return "they look channels-first, so transpose them, as numpy.moveaxis(x, 1, -1) does, or "
             "set the layout to channels_first";
    }
  }
  if (are_images && shape[3] == wanted[3])
    return "set an image size to resize them to, or build the model for their shape";
  return "reshape them, or build the model for their shape";
}

template <class T>
bool holds_exactly(double value) {
  return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max() &&
         static_cast<T>(value) == value;
}

bool always_fits(DType from, DType to) {
  return from == to || from == DType::boolean || (from == DType::u8 && to != DType::boolean);
}

void convert_exactly(const Row& row, DType dtype, Bytes bytes, std::string_view role) {
  if (row.dtype == dtype) {
    std::ranges::copy(row.bytes, bytes.begin());
    return;
  }
  with_values(row.dtype, row.bytes, [&](auto from) {
    with_values(dtype, bytes, [&]<class To>(std::span<To> to) {
      const auto flaw = always_fits(row.dtype, dtype)
                            ? from.end()
                            : std::ranges::find_if_not(from, holds_exactly<To>);
      if (flaw != from.end()) {
        fail(
            "the model takes {0} {1}, but sample {2} has the value {3}, which {0} cannot hold; "
            "convert the {1} yourself, or build the model for {4}",
            to_string(dtype), role, row.sample, row.text(flaw - from.begin()),
            to_string(row.dtype));
      }
      std::ranges::transform(from, to.begin(), [](auto value) { return static_cast<To>(value); });
    });
  });
}

Conversion conform_values(const TensorType& given, const TensorType& wanted, const char* role) {
  if (!interchangeable(given.shape, wanted.shape)) {
    fail("the model takes {0} of shape {1}, but the data's have shape {2}; {3}", role,
         to_string(wanted.shape), to_string(given.shape),
         reshape_remedy(given.shape, wanted.shape));
  }
  return {wanted,
          [dtype = wanted.dtype, role](const Row& row, Bytes to) {
            convert_exactly(row, dtype, to, role);
          },
          !always_fits(given.dtype, wanted.dtype)};
}

/// `conversion`, of rows that pass `check`.
template <class Check>
Conversion checked(const Conversion& conversion, const Check& check) {
  return {conversion.result, [check, apply = conversion.apply](const Row& row, Bytes to) {
            check(row);
            apply(row, to);
          }};
}

/// Where the single 1 is among the zeros of a label, or else what is wrong with it.
struct HotIndex {
  int64_t index = -1;
  std::string flaw;
};

HotIndex find_hot_index(const Row& row, int64_t label, int64_t width) {
  int64_t index = -1;
  for (int64_t i = 0; i < width; ++i) {
    const double value = row[label * width + i];
    if (value == 0) continue;
    if (value != 1) return {.flaw = "the value " + row.text(label * width + i)};
    if (index >= 0) return {.flaw = fmt::format("a 1 for both classes {} and {}", index, i)};
    index = i;
  }
  return {index, index < 0 ? "only zeros" : ""};
}

bool is_one_hot(const Array& y) {
  if (y.empty() || y.type().rank() < 2 || y.shape().back() < 2) return false;
  const Row all{y.dtype(), y.bytes()};
  for (int64_t label = 0; label < y.size() / y.shape().back(); ++label) {
    if (!find_hot_index(all, label, y.shape().back()).flaw.empty()) return false;
  }
  return true;
}

void decode_one_hot(const Row& row, const Shape& given, std::span<int32_t> labels) {
  for (int64_t label = 0; label < std::ssize(labels); ++label) {
    const auto [index, flaw] = find_hot_index(row, label, given.back());
    if (!flaw.empty()) {
      fail(
          "labels of shape {} must be one-hot, but sample {} has {}; give one 1 among zeros, or "
          "class indices of shape {}, or choose soft targets in the loss",
          to_string(given), row.sample, flaw, to_string(Shape(given.begin(), given.end() - 1)));
    }
    labels[label] = static_cast<int32_t>(index);
  }
}

/// To i32 indices of shape `wanted`.
Conversion conform_labels(const TensorType& y, const Shape& wanted, int64_t classes) {
  const TensorType indices{DType::i32, wanted};
  if (interchangeable(y.shape, wanted)) {
    const std::string rule = fmt::format(
        "the model has {} classes, so labels are whole numbers from 0 to {}; correct the labels or "
        "the model's last layer",
        classes, classes - 1);
    return checked(conform_values(y, indices, "labels"),
                   [=](const Row& row) { row.require_indices(classes, "label value", rule); });
  }
  if (!have_equal_rows(y.shape, appended(wanted, classes))) {
    fail(
        "the labels have shape {}, but the model has {} classes; give class indices of shape {} or "
        "one-hot labels of shape {}{}",
        to_string(y.shape), classes, to_string(wanted), to_string(appended(wanted, classes)),
        y.rank() < std::ssize(wanted) ? ", or put Flatten or a global pool before the last layer"
                                      : "");
  }
  return {indices, [given = y.shape](const Row& row, Bytes to) {
            decode_one_hot(row, given, values_in<int32_t>(to));
          }};
}

Conversion conform_to_one_hot(const TensorType& y, const TargetInfo& target) {
  const Shape& shape = target.type.shape;
  const Conversion to_labels = conform_labels(y, {shape.begin(), shape.end() - 1}, target.classes);
  std::vector<int32_t> labels(row_bytes(to_labels.result) / sizeof(int32_t));
  return {target.type,
          [to_labels, labels, classes = target.classes](const Row& row, Bytes to) mutable {
            to_labels.apply(row, std::as_writable_bytes(std::span(labels)));
            const auto shares = values_in<float>(to);
            std::ranges::fill(shares, 0.0F);
            for (size_t i = 0; i < labels.size(); ++i) shares[i * classes + labels[i]] = 1;
          }};
}

void require_shares(const Row& row) {
  for (int64_t i = 0, size = row.size(); i < size; ++i) {
    if (const double value = row[i]; value >= 0 && value <= 1) continue;
    row.refuse(i, "target value",
               "this loss takes probabilities, from 0 to 1; correct the targets, or use another "
               "loss");
  }
}

void repeat_weights(const Row& row, Bytes to) {
  const auto weights = values_in<float>(to);
  const int64_t given = row.size();
  const int64_t repeats = std::ssize(weights) / given;
  for (int64_t i = 0; i < given; ++i) {
    if (!std::isfinite(row[i])) row.refuse(i, "weight", "weights are finite numbers; correct it");
    std::ranges::fill(weights.subspan(i * repeats, repeats), static_cast<float>(row[i]));
  }
}

}  // namespace

bool interchangeable(const Shape& a, const Shape& b) {
  return have_equal_rows(a, b) || have_equal_rows(a, appended(b, 1)) ||
         have_equal_rows(appended(a, 1), b);
}

void check_dataset(const Dataset& dataset) {
  if (Columns(dataset).size == 0) fail("the data set has no samples; give it at least one");
}

Conversion conform_inputs(const TensorType& x, const InputInfo& input) {
  Conversion values = conform_values(x, input.type, "inputs");
  if (input.limit == 0) return values;
  const std::string rule = fmt::format(
      "the model looks it up in a table of {} rows, so it must be a whole number from 0 to {}; "
      "correct the data, or widen the Embedding",
      input.limit, input.limit - 1);
  return checked(values, [rule, limit = input.limit](const Row& row) {
    row.require_indices(limit, "input value", rule);
  });
}

Conversion conform_targets(const TensorType& y, const TargetInfo& target) {
  if (target.kind == Targets::values && !is_float(y.dtype) && target.type.rank() > 1 &&
      !interchangeable(y.shape, target.type.shape) &&
      have_equal_rows(appended(y.shape, target.type.shape.back()), target.type.shape)) {
    fail(
        "the loss takes values of shape {}, but the data has labels of shape {}; use a loss for "
        "classes, such as CrossEntropy or your own as `Loss(f, Targets::classes)`",
        to_string(target.type.shape), to_string(y.shape));
  }
  if (target.kind == Targets::values) return conform_values(y, target.type, "targets");
  if (target.kind == Targets::classes) return conform_labels(y, target.type.shape, target.classes);
  if (target.kind == Targets::binary || have_equal_rows(y.shape, target.type.shape))
    return checked(conform_values(y, target.type, "targets"), &require_shares);
  return conform_to_one_hot(y, target);
}

void require_weighable(const TargetInfo& target) {
  if (!target.weights.empty()) return;
  fail(
      "the loss is one number for the whole batch, so it cannot take weights; make it return one "
      "for each sample");
}

Conversion conform_weights(const TensorType& weights, const TargetInfo& target) {
  require_weighable(target);
  const Shape& wanted = target.weights;
  Shape given = weights.shape;
  given.front() = wanted.front();
  while (given.back() == 1) given.pop_back();
  if (std::ranges::mismatch(given, wanted).in1 != given.end()) {
    fail("the sample weights have shape {}; give one for each sample, as [N]{}",
         to_string(weights.shape),
         wanted.size() > 1 ? ", or for each step, as " + to_string(wanted) : "");
  }
  return {{DType::f32, wanted}, repeat_weights};
}

void check_one_hot(const Array& y, const TargetInfo& target) {
  const Shape& shape = y.shape();
  if (target.kind != Targets::classes ||
      !have_equal_rows(shape, appended(target.type.shape, shape.back())))
    return;
  std::vector<int32_t> labels(row_bytes(target.type) / sizeof(int32_t));
  for (int64_t i = 0; i < shape.front(); ++i) decode_one_hot(Row::of(y, i), shape, labels);
}

int64_t count_classes(const Array& y) {
  if (is_one_hot(y)) return y.shape().back();
  if (y.empty()) return 0;
  check_dataset({.y = y});
  double largest = -1;
  for (int64_t sample = 0; sample < y.shape().front(); ++sample) {
    const Row row = Row::of(y, sample);
    row.require_indices(
        std::numeric_limits<int32_t>::max(), "label value",
        "classes are numbered 0, 1, 2 and so on; renumber them, or use a regression loss");
    for (int64_t i = 0; i < row.size(); ++i) largest = std::max(largest, row[i]);
  }
  return 1 + static_cast<int64_t>(largest);
}

}  // namespace weft::runtime
