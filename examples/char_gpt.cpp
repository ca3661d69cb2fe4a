// Trains the zoo's transformer on a text, then writes more of it: char_gpt [FILE [EPOCHS]]
// The model is in frontend/zoo/sequence_networks.cpp. Its tokens are bytes.
#include <weft/weft.h>

#include <fstream>
#include <iostream>

using namespace weft;

namespace {

constexpr int64_t kContext = 64;

/// Overlapping stretches of the text, each labelled with itself one byte on.
Dataset windows_of(std::string_view text) {
  constexpr size_t kStride = 13;
  std::vector<uint8_t> x;
  std::vector<uint8_t> y;
  for (; text.size() > kContext; text.remove_prefix(kStride)) {
    x.insert(x.end(), text.begin(), text.begin() + kContext);
    y.insert(y.end(), text.begin() + 1, text.begin() + kContext + 1);
  }
  const Shape shape{std::ssize(x) / kContext, kContext};
  return {Array(shape, x), Array(shape, y)};
}

/// `text`, and then `count` bytes that are each drawn from the model's prediction.
std::string continued(const nn::Model& model, std::string text, int count) {
  constexpr double kTemperature = 0.6;
  auto draw = compile([&](const Tensor& context) {
    const Tensor logits = slice(model(context), 1, kContext - 1, kContext) / kTemperature;
    // With this noise, each logit is the largest as often as its softmax says.
    return argmax(logits - log(-log(random_uniform(logits.shape()))), -1);
  });
  for (int i = 0; i < count; ++i) {
    const Array context({1, kContext}, std::vector<uint8_t>(text.end() - kContext, text.end()));
    text += static_cast<char>(static_cast<uint8_t>(draw(context).item()));
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : "/usr/share/common-licenses/GPL-3";
  const int epochs = argc > 2 ? std::stoi(argv[2]) : 6;
  std::ifstream file(path, std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.size() < 20 * kContext) throw Error("cannot read " + path + ", or it is too short");

  const size_t split = text.size() * 9 / 10;
  auto [model, options] = zoo::get("char_gpt", {.input = Shape{kContext}});
  compile(model, options)
      .fit(windows_of(text.substr(0, split)),
           {.epochs = epochs, .validation = windows_of(text.substr(split))});
  std::cout << continued(model, text.substr(split / 2, kContext), 400) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
