#include <cmath>

#include "temp_dir.h"
#include "weft/runtime/data/predictions_file.h"
#include "weft/runtime/files/io.h"
#include "weft_command.h"

namespace weft::testing {
namespace {

const Words kSmallJob{"zoo:fashion_cnn", "--devices", "cpu", "--batch", "4", "--data"};

}  // namespace

TEST_CASE("predict --fetch writes the tensors that summary --tensors lists") {
  const TempDir folder;
  const std::string images = write_images(folder / "images.npz", 6);
  const std::string out = folder / "out.npz";
  const Words predict = Words{"predict"} + kSmallJob + Words{images, "-o", out};
  check_contains(output_of({"summary", "zoo:fashion_cnn", "--data", images, "--tensors"}),
                 {"rescale ", "f32[N,8,8,1]", "grad:conv2d/kernel"});

  output_of(predict + Words{"--fetch", "rescale,grad:conv2d/kernel"});
  const auto fetched = data::load_npz(out);
  REQUIRE(fetched.size() == 2);
  CHECK(fetched.at("rescale").shape() == Shape{6, 8, 8, 1});
  CHECK(fetched.at("rescale").at(5 * 64) ==
        doctest::Approx(data::load_npz(images).at("x").at(5 * 64) / 255));
  CHECK(fetched.at("grad:conv2d/kernel").shape() == Shape{3, 3, 1, 32});

  check_refused(predict + Words{"--fetch", "rescal"}, {"'rescal'", "are: rescale,"});
  check_refused(predict + Words{"--training"}, {"--training", "--fetch"});
  check_refused(predict + Words{"--fetch", "x", "-o", folder / "x.npy"}, {"an .npz"});
}

TEST_CASE("a sample that gives NaN is named, and gets no class") {
  const TempDir folder;
  const std::string images = folder / "images.npz";
  Array x(TensorType{DType::f32, {3, 8, 8, 1}});
  x.set(64, NAN);
  data::save_npz(images, {{"x", x}, {"y", Array({3}, std::vector{0, 1, 0})}});
  const Words job = kSmallJob + Words{images};
  const Finished predicted = weft(Words{"predict"} + job + Words{"-o", folder / "out.npy"});
  CHECK(predicted.exit_code == 0);
  check_contains(predicted.err, {"NaN for 1 of 3 samples, first for sample 1"});
  check_contains(weft(Words{"eval"} + job).err, {"the loss is not finite"});
  check_refused(Words{"predict"} + job + Words{"-o", folder / "out.json"}, {".npy, .npz or .csv"});

  data::save_predictions(folder / "out.csv", Array::matrix({{0, 1}, {-NAN, 1}, {1, 0}}), {x},
                         {"cat", "dog"});
  CHECK(runtime::read_file(folder / "out.csv") ==
        "sample,class,cat,dog\n0,dog,0,1\n1,,nan,1\n2,cat,1,0\n");
}

TEST_CASE("a program that checks numerics can be dumped") {
  const TempDir folder;
  output_of({"predict", "zoo:fashion_cnn", "--data", write_images(folder / "images.npz", 3), "-o",
             folder / "out.npy", "--check-numerics", "--dump-ir", folder / "dump"});
  for (const char* file : {"dump/watch-predict.dot", "dump/report.html"})
    CHECK(std::filesystem::exists(folder / file));
}

TEST_CASE("--check-numerics fails weft and a runner alike, and writes no predictions") {
  const TempDir folder;
  const std::string images = folder / "images.npz";
  const std::string out = folder / "out.npy";
  Array x(TensorType{DType::f32, {6, 8, 8, 1}});
  x.set(x.size() - 1, NAN);
  data::save_npz(images, {{"x", x}});
  const Words job = kSmallJob + Words{images, "--check-numerics", "-o"};
  output_of(Words{"compile", "--predict-only"} + job + Words{folder / "runner"});
  for (const Finished& failed :
       {weft(Words{"predict"} + job + Words{out}),
        run_process({folder / "runner", "predict", "--data", images, "-o", out})}) {
    CHECK(failed.exit_code == 1);
    check_contains(failed.err, {"the input 'x' holds NaN, which reached output 0"});
  }
  CHECK_FALSE(std::filesystem::exists(out));
}

}  // namespace weft::testing
