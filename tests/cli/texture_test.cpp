#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <nlohmann/json.hpp>
#include <regex>

#include "cli/process.h"
#include "support/backends.h"
#include "warpfuse/io/file.h"
#include "warpfuse/io/image.h"

namespace warpfuse::cli {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int kWidth = 96;
constexpr int kHeight = 64;

template <class Sample>
io::Image waves(int channels) {
  std::vector<Sample> samples(kWidth * kHeight * channels);
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int pixel = i / channels, row = pixel / kWidth;
    const double level = 0.5 + 0.4 * std::sin(pixel % kWidth * 0.13 + i % channels) * std::cos(row * 0.2);
    samples[i] = static_cast<Sample>(level * std::numeric_limits<Sample>::max());
  }
  return {kWidth, kHeight, channels, samples};
}

/// Matches output with a line that starts so, where <x> and <n> are numbers as ntc-cli's scripts take them.
auto has_line(const std::string& pattern) {
  const std::string text = std::regex_replace(pattern, std::regex("<x>"), "([0-9]+\\.[0-9]+|inf)");
  return ContainsRegex("(^|\n)" + std::regex_replace(text, std::regex("<n>"), "[0-9]+"));
}

class TextureFolder {
 protected:
  TextureFolder() {
    io::create_folder(shell_ / "Oak");
    io::write_file(shell_ / "Oak/oak_Color.png", io::encode_png(waves<uint8_t>(3)));
    io::write_file(shell_ / "Oak/oak_Height.png", io::encode_png(waves<uint16_t>(1)));
    io::write_file(shell_ / "oak.json", R"({"textures": [
        {"fileName": "Oak/oak_Color.png", "name": "Base color", "isSRGB": true, "bcFormat": "BC1"},
        {"fileName": "Oak/oak_Height.png", "name": "../Height"}]})");
  }

  Outcome texture(const std::string& arguments) const {
    return shell_.run(fmt::format("warpfuse texture --device {} {}", device_, arguments));
  }
  Outcome compress(const std::string& arguments) const {
    return texture("-c --trainingSteps 40 --kPixelsPerBatch 2 " + arguments);
  }
  nlohmann::json results() const { return nlohmann::json::parse(shell_.read("results.json")); }

  Shell shell_;
  std::string device_ = "cpu";
};

class TextureCommand : public ::testing::Test, protected TextureFolder {};

class TextureCommandTest : public testing::BackendTest, protected TextureFolder {
 protected:
  TextureCommandTest() { device_ = GetParam(); }
};
INSTANTIATE_TEST_SUITE_P(On, TextureCommandTest, ::testing::Values("cpu", "cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(TextureCommandTest, TakesThePeersFlagsAndPrintsItsLines) {
  const Outcome made = texture(
      "--loadManifest=oak.json -c -g -b 60 --gridLearningRate=0.1 --kPixelsPerBatch=2 "
      "--networkLearningRate=0.005 "
      "--randomSeed=3 --stepsPerIteration=70 --trainingSteps=200 --stableTraining -o oak.wft --json "
      "results.json");
  ASSERT_THAT(made, succeeds());
  EXPECT_THAT(made.out,
              AllOf(has_line(R"(Dimensions: 96x64, 4 channels, 7 mip level\(s\))"),
                    has_line("Training: 140 steps, <x> ms/step, intermediate PSNR: <x> dB\nTraining: 200 "),
                    has_line("Base compression rate: --bitsPerPixel <x>"),
                    has_line("Latent shape: --gridSizeScale <n> --numFeatures <n>"),
                    has_line("File size: <n> bytes, <x> bits per pixel"), has_line("MIP 6 PSNR: <x> dB"),
                    has_line("Overall PSNR \\(FP16 weights\\): <x> dB\n"
                             "  Base_color : <x> dB \\[[^\n]+\n  .._Height  : <x> dB \\[[^\n]+\n$")));
  EXPECT_EQ(results()["bytes"], shell_.read("oak.wft").size());
  EXPECT_LE(results()["bits_per_texel"], 60);
  EXPECT_GT(results()["psnr_db"], 25);

  const std::string quality = made.out.substr(made.out.find("MIP 0"));
  EXPECT_THAT(texture("oak.wft oak.json --report oak.html"), FieldsAre(0, ::testing::EndsWith(quality), ""));
  EXPECT_THAT(shell_.read("oak.html"), HasSubstr("<h2>Base color: "));
  EXPECT_THAT(texture("--loadCompressed oak.wft --benchmark 2").out,
              has_line("CUDA decompression time: <x> ms"));
}

TEST_P(TextureCommandTest, MeetsATarget) {
  const Outcome made = texture("Oak -c -p 25 --trainingSteps 200 --kPixelsPerBatch 2 --json results.json");
  EXPECT_THAT(made, FieldsAre(0,
                              AllOf(has_line("Experiment 1: <x> bpp"),
                                    has_line("Selected compression rate: <x> bpp, <x> dB PSNR")),
                              HasSubstr("not saved")));
  EXPECT_GE(results()["psnr_db"], 25);
  EXPECT_THAT(compress("Oak --matchBcPsnr --maxBitsPerPixel 50 --json results.json").out,
              has_line("Combined BCn PSNR: <x> dB, bit rate: 12.0 bpp"));
  EXPECT_LE(results()["bits_per_texel"], 50);
}

TEST_P(TextureCommandTest, CtrlCSavesWhatWasReached) {
  const Outcome cut = shell_.interrupt(
      "warpfuse texture Oak -c --trainingSteps 100000000 --stepsPerIteration 10 -o oak.wft --device " +
          device_,
      "left", SIGINT);
  EXPECT_THAT(cut, FieldsAre(128 + SIGINT, HasSubstr("Overall PSNR"), HasSubstr("interrupted after")));
  EXPECT_THAT(texture("oak.wft -D"), succeeds());
}

TEST_F(TextureCommand, TheBytesDependOnTheSeedAndNotOnTheReports) {
  ASSERT_THAT(compress("Oak --seed 5 -o a.wft"), succeeds());
  ASSERT_THAT(compress("Oak/*.png --randomSeed 5 --stepsPerIteration 7 -o b.wft"), succeeds());
  ASSERT_THAT(compress("--loadImages Oak -o c.wft"), succeeds());
  EXPECT_TRUE(shell_.read("a.wft") == shell_.read("b.wft"));
  EXPECT_FALSE(shell_.read("a.wft") == shell_.read("c.wft"));
}

TEST_F(TextureCommand, SavesAShaderAndItsBuffer) {
  ASSERT_THAT(compress("Oak --fixedRate -o oak.wft --saveShader first.glsl"), succeeds());
  ASSERT_THAT(texture("oak.wft --saveShader second.cuh"), succeeds());
  EXPECT_THAT(shell_.read("first.glsl"), HasSubstr("layout(std430"));
  EXPECT_THAT(shell_.read("second.cuh"), HasSubstr("__device__"));
  EXPECT_TRUE(shell_.read("first.bin") == shell_.read("second.bin"));

  EXPECT_THAT(compress("Oak --saveShader a.glsl"), FieldsAre(2, "", HasSubstr("--fixedRate")));
  EXPECT_THAT(texture("Oak --saveShader a.glsl"), FieldsAre(2, "", HasSubstr("needs a .wft file")));
  EXPECT_THAT(texture("oak.wft --saveShader a.hlsl"), FieldsAre(2, "", HasSubstr(".glsl")));
  EXPECT_THAT(texture("--loadCompressed oak.wft --saveShader a.cuh --json a.bin"),
              FieldsAre(2, _, HasSubstr("two outputs")));
  ASSERT_THAT(compress("Oak -b 30 -o variable.wft"), succeeds());
  EXPECT_THAT(texture("variable.wft --saveShader a.glsl"), FieldsAre(1, _, HasSubstr("--fixedRate")));
}

TEST_F(TextureCommand, DecompressesToImagesAndBlocks) {
  ASSERT_THAT(compress("--readManifestFromStdin -g --fixedRate -o oak.wft < oak.json"), succeeds());
  EXPECT_THAT(texture("oak.wft --describe").out, AllOf(HasSubstr("channels 0-2, 8-bit, sRGB, BC1"),
                                                       HasSubstr("fixed rate"), Not(HasSubstr("PSNR"))));

  ASSERT_THAT(texture("oak.wft -D -i new/out --saveMips --saveManifest new/out/m.json"), succeeds());
  EXPECT_THAT(io::read_image(shell_ / "new/out/Base color.png"), FieldsAre(kWidth, kHeight, 3, _));
  EXPECT_EQ(io::read_image(shell_ / "new/out/mips/_.._Height.6.png").bit_depth(), 16);
  EXPECT_THAT(texture("oak.wft new/out/m.json").out,
              AllOf(has_line("MIP 6 PSNR: inf dB"), HasSubstr("s): inf dB")));
  EXPECT_THAT(texture("--loadImages new/out --loadMips").out, HasSubstr("7 mip level"));

  ASSERT_THAT(texture("oak.wft -D -i tga --imageFormat=TGA"), succeeds());
  EXPECT_EQ(io::read_image(shell_ / "tga/Base color.tga"), io::read_image(shell_ / "new/out/Base color.png"));
  EXPECT_THAT(texture("oak.wft -D -i dds -B auto --vk --no-dithering --optimizeBC"),
              FieldsAre(0, _, AllOf(HasSubstr("--vk has no effect"), HasSubstr("--optimizeBC"))));
  EXPECT_THAT(shell_.read("dds/Base color.dds"), ::testing::StartsWith("DDS "));
  EXPECT_THAT(texture("oak.wft Oak/oak_Color.png"), FieldsAre(1, _, HasSubstr("oak.wft")));
}

TEST_F(TextureCommand, ConvertsImagesWithoutCompressing) {
  EXPECT_THAT(texture("Oak --dimensions 10x5 --keepFileNames -F exr -i out"),
              FieldsAre(0, _, HasSubstr("resampled")));
  EXPECT_THAT(io::read_image(shell_ / "out/oak_Height.exr"), FieldsAre(10, 5, 1, _));
  const Outcome guessed = texture("Oak --saveManifest Oak/Manifest.json");
  EXPECT_THAT(texture("Oak"), FieldsAre(0, guessed.out, HasSubstr("Manifest.json")));
}

TEST_F(TextureCommand, ThePeersLatentShapeStandsForItsRate) {
  EXPECT_THAT(compress("Oak --gridSizeScale 2 --numFeatures 12 -o a.wft").err, HasSubstr("-b 15"));
  ASSERT_THAT(compress("Oak -b 15 -o b.wft"), succeeds());
  EXPECT_TRUE(shell_.read("a.wft") == shell_.read("b.wft"));
}

TEST_F(TextureCommand, CompressesAFolderOfMaterials) {
  shell_.run("mkdir -p all/Bad; cp -r Oak oak.json all; echo x > all/Bad/Color.png");
  EXPECT_THAT(compress("all -o out --json results.json"),
              FieldsAre(1, HasSubstr("2 compressed, 0 skipped, 1 failed"), HasSubstr("Bad/Color.png")));
  EXPECT_EQ(results()["materials"][2]["output"], "out/oak_2.wft");

  shell_.run("rm -r all/Bad");
  EXPECT_THAT(compress("all -o out"), FieldsAre(0, HasSubstr("0 compressed, 2 skipped"), ""));
  shell_.run("touch -d 2001-01-01 out/Oak.wft; echo cut > out/oak_2.wft");
  EXPECT_THAT(compress("--loadMaterials all -o out").out, HasSubstr("2 compressed, 0 skipped"));

  EXPECT_EQ(
      shell_
          .interrupt(
              "warpfuse texture all -c --trainingSteps 100000000 --kPixelsPerBatch 1 -o cut --device cpu",
              "left", SIGINT)
          .status,
      128 + SIGINT);
  EXPECT_EQ(shell_.run("ls cut").out, "Oak.wft.partial\n");
  EXPECT_THAT(compress("all -o cut"), succeeds());
  EXPECT_EQ(shell_.run("ls cut").out, "Oak.wft\noak_2.wft\n");
  EXPECT_THAT(compress("all -o out --json all/oak.json"), fails(2, "--json"));
  EXPECT_THAT(compress("all -o all.wft"), fails(2, "several materials"));
}

TEST_F(TextureCommand, BadInputIsNamed) {
  io::write_file(shell_ / "old.ntc", "NTEX");
  io::write_file(shell_ / "cut.wft", "WF");
  EXPECT_THAT(texture("old.ntc -D"), fails(1, "old.ntc", "RTXNTC"));
  EXPECT_THAT(texture("cut.wft -D"), fails(1, "cut.wft"));
  EXPECT_THAT(texture("Elm"), fails(1, "Elm"));
  EXPECT_THAT(shell_.run("mkdir Elm; warpfuse texture Elm"), fails(1, "Elm", "holds no"));
  shell_.run("rm Oak/oak_Height.png");
  EXPECT_THAT(compress("oak.json -o oak.wft"), fails(1, "oak_Height.png", "missing"));
}

TEST_F(TextureCommand, BadOutputsAreRefusedBeforeTraining) {
  const std::string colour = shell_.read("Oak/oak_Color.png");
  EXPECT_THAT(compress("Oak -o absent/a.wft"), fails(1, "absent"));
  EXPECT_THAT(compress("Oak -o a.wft --report absent/a.html"), fails(1, "absent"));
  EXPECT_THAT(compress("Oak -o a.wft -i oak.json/out"), fails(1, "oak.json/out"));
  EXPECT_THAT(compress("oak.json -o Oak/oak_Color.png"), fails(1, "also an input"));
  EXPECT_THAT(compress("Oak --keepFileNames -o a.wft -i Oak"), fails(1, "also an input"));
  EXPECT_THAT(compress("Oak -o a.wft --json Oak/oak_Color.png"), fails(2, "--json"));
  EXPECT_THAT(compress("Oak -o a.wft --report ./a.wft"), fails(2, "two outputs"));
  EXPECT_TRUE(shell_.read("Oak/oak_Color.png") == colour);
  EXPECT_THAT(shell_.files(), ::testing::UnorderedElementsAre("Oak", "oak.json"));
}

TEST_F(TextureCommand, BadUsageIsNamed) {
  for (const auto& [arguments, word] : {std::pair("", "--help"),
                                        {"Oak oak.json", "one manifest"},
                                        {"Oak -o a.wft", "add -c"},
                                        {"Oak -c a.wft", "put -o"},
                                        {"Oak -c -o a.ntc", ".wft"},
                                        {"Oak -D", "-D"},
                                        {"Oak -c -b 0", "--bitsPerPixel"},
                                        {"Oak -c -p nan", "--targetPsnr"},
                                        {"Oak -c -p 30 --matchBcPsnr", "not both"},
                                        {"Oak --dimensions 20000x1", "20000x1"},
                                        {"Oak -i out -F gif", "gif"},
                                        {"Oak -i out -B BC6", "BC6"},
                                        {"Oak -i out -B BC7 --saveManifest m.json", "DDS"},
                                        {"Oak --report a.html", "--report"},
                                        {"Oak --cudaDevice 0", "--cudaDevice"}}) {
    EXPECT_THAT(texture(arguments), fails(2, word)) << arguments;
  }
  EXPECT_THAT(texture("--listCudaDevices"), succeeds());
}

TEST_F(TextureCommand, TheGuidesCommandsWork) {
  const std::string guide = io::read_file("docs/textures.md", 1 << 20);
  const size_t start = guide.find("```sh\n") + 6;
  ASSERT_THAT(shell_.run(guide.substr(start, guide.find("```", start) - start)), succeeds());
  EXPECT_EQ(io::read_image(shell_ / "decoded/Normal.png").width, 256);
}

}  // namespace
}  // namespace warpfuse::cli
