#include "checks.h"
#include "weft/support/array.h"
#include "weft/support/math.h"
#include "weft/support/philox.h"
#include "weft/support/text.h"

namespace weft::testing {

TEST_CASE("Philox gives the published known answers") {
  CHECK(Philox{0, 0}({0, 0, 0, 0}) ==
        Philox::Counter{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(Philox{0xa4093822, 0x299f31d0}({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}) ==
        Philox::Counter{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("a batch dimension can be multiplied, printed and bound") {
  const Shape shape{kBatch * 4, 3};
  CHECK(to_string(shape) == "[4N,3]");
  CHECK(bind_batch(shape, 5) == Shape{20, 3});
  check_error([&] { element_count(shape); }, {"[4N,3]", "no fixed size"});
  check_error([] { element_count({1 << 30, 1 << 30, 1 << 30}); }, {"2^40"});
}

TEST_CASE("arrays print as in NumPy") {
  CHECK(to_string(Array::matrix({{1, 2.5}, {3, 4}})) == "[[1, 2.5],\n [3, 4]]");
  CHECK(to_string(Array::scalar(7, DType::i32)) == "7");
  CHECK(to_string(Array(TensorType{DType::u8, {2000}})) == "[0, 0, 0, ..., 0, 0, 0]");
}

TEST_CASE("views share elements and clones do not") {
  Array array = Array::matrix({{1, 2}, {3, 4}, {5, 6}});
  const Array tail = array.rows(1, 3);
  const Array copy = array.clone();
  array.set(2, 9);
  CHECK(tail == Array::matrix({{9, 4}, {5, 6}}));
  CHECK(copy.at(2) == 3);
}

TEST_CASE("the elements of a temporary array keep it alive") {
  std::weak_ptr<std::byte> watched;
  const auto make = [&] {
    const auto number = std::make_shared<float>(7);
    const std::shared_ptr<std::byte> data(number, reinterpret_cast<std::byte*>(number.get()));
    watched = data;
    return Array({DType::f32, {1}}, data);
  };
  const auto values = make().values<float>();
  REQUIRE_FALSE(watched.expired());
  CHECK(values[0] == 7);
  const auto bytes = make().bytes();
  CHECK_FALSE(watched.expired());
  CHECK(bytes.size() == 4);
  CHECK(*std::ranges::max_element(make().values<float>()) == 7);
}

TEST_CASE("conversion to integers truncates and saturates") {
  CHECK(Array::vector({-1.5, 2.9, 300}).astype(DType::u8) ==
        Array({3}, std::vector<uint8_t>{0, 2, 255}));
}

TEST_CASE("a misused array says what is wrong") {
  check_error([] { Array::matrix({{1, 2}, {3}}); }, {"rows of 2 and 1"});
  check_error([] { Array::vector({1, 2}).reshaped({3}); }, {"[3]", "there are 2"});
  check_error([] { Array::vector({1}).values<int32_t>(); }, {"f32[1]", "astype"});
}

TEST_CASE("numbers are formatted for people") {
  CHECK(format_count(10888010) == "10,888,010");
  CHECK(format_count(-123) == "-123");
  CHECK(format_bytes(3 << 19) == "1.5 MiB");
  CHECK(format_table({{"a", "1"}, {"bcd", "22"}}, "lr") == "a     1\nbcd  22\n");
}

TEST_CASE("pieces are even") {
  CHECK(even_piece(14, 6) == 5);
  CHECK(even_piece(100, 64, 16) == 64);
  CHECK(floor_div(-1, 2) == -1);
}

}  // namespace weft::testing
