#include "preparing.h"
#include "weft/runtime/images/stored_preprocessing.h"

namespace weft::testing {
namespace {

using namespace runtime;

constexpr DataLayout kFirst = DataLayout::channels_first;

Array inside_border(const Array& image) {
  const int64_t width = image.shape()[1];
  Array inside(TensorType{DType::f32, {image.shape()[0] - 2, width - 2}});
  for (int64_t i = 0; i < inside.size(); ++i)
    inside.set(i, image.at((i / (width - 2) + 1) * width + i % (width - 2) + 1));
  return inside;
}

TEST_CASE("resizing is Pillow's bilinear, but that a border repeats its pixels") {
  for (const std::string size : {"6x5", "20x14", "7x13"}) {
    const Array& expected = recorded("resize/" + size);
    const Preprocessing resize{.image_size = {{expected.shape()[0], expected.shape()[1]}}};
    const Array& image = recorded("resize/image");
    check_near(inside_border(prepared(image, resize)), inside_border(expected), 1e-2);
    check_near(prepared(image.astype(DType::u8), resize), prepared(image, resize), 0.501);
  }
  // The weights are 1/8, 3/8, 3/8 and 1/8.
  check_near(prepared(floats({1, 4}, {8, 0, 16, 0}), {.image_size = {{1, 2}}}),
             floats({1, 2}, {6, 6}), 1e-5);
}

TEST_CASE("one preparer takes images of any size, and keeps a plain colour as it is") {
  const Array wanted = prepared(bytes({1, 1}, {255}), {.image_size = {{5, 7}}, .channels = 3});
  CHECK(std::ranges::count(wanted.values<uint8_t>(), 255) == 5 * 7 * 3);
  Preparer preparer({.image_size = {{5, 7}}, .channels = 3}, {}, input_of(wanted.type()));
  for (const int64_t height : {1, 2, 5, 6, 33, 250}) {
    for (const int64_t width : {1, 7, 8, 19, 101}) {
      Array white(TensorType{DType::u8, {height, width, 1 + width % 4}});
      std::ranges::fill(white.values<uint8_t>(), 255);
      Array row(wanted.type());
      preparer.prepare(white.type(), white.bytes(), {}, row.bytes());
      CHECK(row == wanted);
    }
  }
}

TEST_CASE("channels convert between grey, RGB and RGBA") {
  const Array colour = bytes({1, 2, 3}, {255, 0, 0, 10, 20, 30});
  CHECK(prepared(colour, {.channels = 1}) == bytes({1, 2, 1}, {76, 18}));
  CHECK(prepared(colour, {.channels = 4}) == bytes({1, 2, 4}, {255, 0, 0, 255, 10, 20, 30, 255}));
  CHECK(prepared(bytes({1, 2}, {7, 9}), {.channels = 3}) == bytes({1, 2, 3}, {7, 7, 7, 9, 9, 9}));
  CHECK(prepared(bytes({1, 1, 2}, {7, 9}), {.channels = 4}) == bytes({1, 1, 4}, {7, 7, 7, 9}));
  CHECK(prepared(counting({1, 1, 4}), {.channels = 3}) == counting({1, 1, 3}));
  CHECK(prepared(floats({1, 1}, {0.5}), {.channels = 4}) == floats({1, 1, 4}, {0.5, 0.5, 0.5, 1}));
}

TEST_CASE("channels-first samples are transposed, whatever else is done to them") {
  const Array planes = counting({3, 1, 2}, DType::u8);
  const Array pixels = bytes({1, 2, 3}, {1, 3, 5, 2, 4, 6});
  CHECK(prepared(planes, {.layout = kFirst}) == pixels);
  CHECK(prepared(planes, {.layout = kFirst, .image_size = {{2, 5}}, .channels = 4}) ==
        prepared(pixels, {.image_size = {{2, 5}}, .channels = 4}));
  CHECK(prepared(counting({2, 3}), {.layout = kFirst}) == floats({3, 2}, {1, 4, 2, 5, 3, 6}));
}

TEST_CASE("the result's type is known from the sample's") {
  const TensorType image{DType::u8, {3, 40, 50}};
  CHECK(Preprocessing{}.result_type(image) == image);
  CHECK(Preprocessing{.layout = kFirst}.result_type(image) == TensorType{DType::u8, {40, 50, 3}});
  CHECK(Preprocessing{.layout = kFirst, .image_size = {{8, 9}}, .channels = 1, .rescale = 0.5}
            .result_type(image) == TensorType{DType::f32, {8, 9, 1}});
}

TEST_CASE("samples take the model's dtype, if their values survive") {
  const Augmentation still{.brightness = {1, 1 + 1e-12}};
  const TensorType row{DType::u8, {1, 2, 1}};
  for (const DType dtype : {DType::u8, DType::i32, DType::f32}) {
    CHECK(prepared(counting({1, 2}, dtype), {}, still, {}, row) == counting(row.shape, DType::u8));
    CHECK(prepared(counting({2}, dtype), {.rescale = 0.5}) == floats({2}, {0.5, 1}));
  }
  check_error([&] { prepared(floats({1, 2}, {1, 0.5}), {}, still, {.sample = 6}, row); },
              {"sample 6", "0.5", "u8 cannot hold"});
}

TEST_CASE("a sample of the wrong shape is refused, with the setting that would adapt it") {
  const auto given = [](const Shape& shape, const Preprocessing& preprocessing = {}) {
    return [&] {
      prepared(counting(shape), preprocessing, {}, {.sample = 4}, {{DType::f32, {8, 6, 3}}});
    };
  };
  check_error(given({3, 8, 6}), {"sample 4", "[3,8,6]", "transpose", "channels_first"});
  check_error(given({3, 9, 9}, {.image_size = {{8, 6}}}), {"channels_first"});
  check_error(given({8, 6, 3}, {.layout = kFirst}), {"look channels-last"});
  check_error(given({9, 9, 3}), {"image size to 8x6"});
  check_error(given({8, 6}), {"channels to 3"});
  check_error(given({144}), {"reshape"});
  check_error(given({144}, {.channels = 3}), {"[144]", "not channels_last images"});
  check_error(given({8, 6, 7}, {.channels = 3}), {"7 channels"});
  check_error(given({0, 6, 3}, {.image_size = {{8, 6}}}), {"no values"});
}

TEST_CASE("settings that are wrong, or wrong for the model, are refused") {
  const auto with = [](const Preprocessing& preprocessing, DType dtype = DType::f32) {
    return
        [&preprocessing, dtype] { Preparer(preprocessing, {}, input_of({dtype, {200, 100, 1}})); };
  };
  check_error(with({.image_size = {{0, 4}}}), {"image size is 0x4"});
  check_error(with({.image_size = {{100, 200}}}), {"100x200", "[200,100,1]"});
  check_error(with({.channels = 2}), {"1, 3 or 4"});
  check_error(with({.rescale = 0}), {"rescale is 0", "1.0 / 255"});
  check_error(with({.rescale = 0.5}, DType::u8), {"rescale=0.5", "takes u8"});
  check_error(with({.featurewise_center = true}), {"featurewise_center", "first `fit`"});
  check_error(with({.featurewise_std_normalization = true, .zca_whitening = true}), {"choose one"});
  check_error(with({.zca_whitening = true}), {"20000 by 20000"});
  check_error(with({.statistics = {.mean = counting({3})}}), {"mean is f32[3]", "f32[1]"});
  check_error([] { parse_data_layout("nchw"); }, {"'nchw'", "channels_first"});
}

TEST_CASE("of several inputs, the preprocessing names its own") {
  const std::vector<InputInfo> inputs{{"photo"}, {"price"}};
  CHECK(prepared_input({.input = "price"}, inputs).name == "price");
  check_error([&] { prepared_input({}, inputs); }, {"several", "photo, price"});
  check_error([&] { prepared_input({.input = "size"}, inputs); }, {"no input 'size'"});
}

TEST_CASE("stored preprocessing comes back equal") {
  const Preprocessing all{.input = "photo",
                          .layout = kFirst,
                          .image_size = {{2, 3}},
                          .channels = 1,
                          .rescale = 1.0 / 255,
                          .samplewise_center = true,
                          .samplewise_std_normalization = true,
                          .featurewise_center = true,
                          .zca_whitening = true,
                          .zca_epsilon = 0.1,
                          .statistics = {counting({1}), floats({1}, {2}), counting({6, 6})},
                          .class_names = {"say \"cat\"\n", "", "café", "caf\xe9"},
                          .feature_names = {"a,b"}};
  const ModelDefinition others{{"forward.wir", "graph"}};
  ModelDefinition members = others;
  for (const Preprocessing& preprocessing :
       {all, Preprocessing{.featurewise_std_normalization = true}}) {
    store_preprocessing(preprocessing, members);
    CHECK(stored_preprocessing(members) == preprocessing);
  }
  members["preprocessing.json"].insert(1, "\"sharpen\": 2,");
  check_error([&] { stored_preprocessing(members); }, {"unknown setting 'sharpen'"});
  members["preprocessing.json"] = "{\"input\": 3";
  check_error([&] { stored_preprocessing(members); }, {"preprocessing.json is damaged"});
  store_preprocessing({}, members);
  CHECK(members == others);
  CHECK(stored_preprocessing(members) == Preprocessing{});
  CHECK(to_string(Preprocessing{.layout = kFirst, .image_size = {{2, 3}}, .zca_whitening = true}) ==
        "layout=channels_first image_size=2x3 zca_whitening");
}

}  // namespace
}  // namespace weft::testing
