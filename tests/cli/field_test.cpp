#include <cmath>
#include <csignal>

#include "cli/field_fixture.h"
#include "warpfuse/io/image.h"

namespace warpfuse::cli {
namespace {

using ::testing::AllOf;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class FieldCommandTest : public FieldFixture {
 protected:
  FieldCommandTest() {
    std::vector<uint16_t> ramp(32 * 16);
    for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = 10'000 + 100 * i;
    io::write_file(shell_ / "ramp.png", io::encode_png({32, 16, 1, ramp}));
  }
};
INSTANTIATE_TEST_SUITE_P(On, FieldCommandTest, ::testing::Values("cpu", "cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(FieldCommandTest, FitsAndRenders) {
  EXPECT_THAT(field("fit ramp.png --steps 200 --batch 1000 --json results.json"),
              FieldsAre(0, AllOf(HasSubstr("Msamples/s"), HasSubstr("dB")), ""));
  EXPECT_EQ(results()["steps"], 200);
  EXPECT_GT(results()["psnr_db"], 30);

  const auto render = [&](const std::string& name, const std::string& flags = "") {
    EXPECT_THAT(field(fmt::format("render ramp.safetensors --output {} {}", name, flags)), succeeds());
    return io::read_image(shell_ / name);
  };
  const io::Image same = render("same.png");
  ASSERT_THAT(same, FieldsAre(32, 16, 1, ::testing::_));
  EXPECT_NEAR(std::get<std::vector<uint16_t>>(same.samples)[300], 40'000, 1500);
  EXPECT_NEAR(std::get<std::vector<float>>(render("linear.EXR").samples)[300],
              std::pow(40'000 / 65'535.0, 2.2), 0.03);
  EXPECT_EQ(render("wide.png", "--width 100").height, 50);
  EXPECT_EQ(render("tall.png", "--height 3").width, 6);
  EXPECT_THAT(render("both.png", "--width 1 --height 9"), FieldsAre(1, 9, 1, ::testing::_));
}

TEST_P(FieldCommandTest, WarnsOfAnUnknownKey) {
  io::write_file(shell_ / "c.json", R"({"network": {"n_neurons": 16, "n_hiden_layers": 1}})");
  EXPECT_THAT(field("fit ramp.png --config c.json --steps 1 --batch 1"),
              FieldsAre(0, HasSubstr("Saved"), AllOf(HasSubstr("warning"), HasSubstr("n_hidden_layers"))));
}

TEST_P(FieldCommandTest, AFailedFitNamesItsCauseAndKeepsTheOldOutput) {
  io::write_file(shell_ / "cut.png", shell_.read("ramp.png").substr(0, 60));
  io::write_file(shell_ / "nan.exr", io::encode_exr({1, 1, 1, std::vector<float>{NAN}}));
  io::write_file(shell_ / "unknown.json", R"({"encoding": {"otype": "Wavelet"}})");
  io::write_file(shell_ / "wild.json",
                 R"({"optimizer": {"learning_rate": 1e30}, "network": {"n_neurons": 16}})");
  EXPECT_THAT(failing("fit absent.png"), fails(1, "absent.png", "No such file"));
  EXPECT_THAT(failing("fit cut.png"), fails(1, "cut.png", "truncated"));
  EXPECT_THAT(failing("fit nan.exr"), fails(1, "nan.exr", "pixel (0, 0)"));
  EXPECT_THAT(failing("fit ramp.png --config unknown.json"), fails(1, "unknown.json", "Wavelet"));
  EXPECT_THAT(failing("fit ramp.png --config wild.json --batch 1000"), fails(1, "diverged", "learning_rate"));
  EXPECT_THAT(failing("fit ramp.png --batch 1000000000000"), fails(1, "memory", "batch of 1000000000000"));
  EXPECT_THAT(failing("fit ramp.png --batch 9000000000000000000"), fails(1, "9000000000000000000"));
  EXPECT_THAT(failing("fit old.safetensors"), fails(1, "also an input"));
  EXPECT_THAT(field("fit ramp.png --steps 1000000000 --output absent/model"), fails(1, "absent"));
}

TEST_P(FieldCommandTest, AFailedRenderNamesItsCauseAndKeepsTheOldOutput) {
  ASSERT_THAT(field("fit ramp.png --steps 1 --output model"), succeeds());
  EXPECT_THAT(failing("render model --width 60000"), fails(1, "60000x30000", "limit"));
  EXPECT_THAT(failing("render ramp.png"), fails(1, "ramp.png", "not a safetensors file"));
  std::string model = shell_.read("model");
  model[model.size() / 2] ^= 1;
  io::write_file(shell_ / "model", model);
  EXPECT_THAT(failing("render model"), fails(1, "'model'", "checksum"));
}

TEST_P(FieldCommandTest, AnInterruptedFitShowsProgressAndSavesWhatItReached) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string endless = command("fit ramp.png --steps 1000000000 --batch 1000 --json results.json");
    EXPECT_THAT(shell_.interrupt(endless, " left", signal),
                FieldsAre(128 + signal, HasSubstr("interrupted"), HasSubstr("steps/s")));
    EXPECT_GT(results()["steps"], 1);
    EXPECT_THAT(field("render ramp.safetensors --output reached.png"), succeeds());
    EXPECT_THAT(shell_.files(),
                UnorderedElementsAre("ramp.png", "ramp.safetensors", "results.json", "reached.png"));
    std::filesystem::remove(shell_ / "ramp.safetensors");
  }
}

TEST_P(FieldCommandTest, AResumedFitIsExact) {
  io::write_file(shell_ / "c.json", R"({"network": {"n_neurons": 16}, "deterministic": true})");
  const std::string fit = "fit ramp.png --config c.json --batch 100 --cooldown 0 ";
  ASSERT_THAT(field(fit + "--steps 9 --output whole"), succeeds());
  ASSERT_THAT(field(fit + "--steps 4 --output parts"), succeeds());
  ASSERT_THAT(field("fit ramp.png --resume parts --steps 9"), succeeds());
  EXPECT_TRUE(shell_.read("parts") == shell_.read("whole"));
}

TEST(Guide, ItsFirstCommandsWork) {
  const std::string guide = io::read_file("docs/pictures.md", 1 << 20);
  const size_t first = guide.find("```sh\n") + 6;
  const Shell shell;
  EXPECT_THAT(shell.run(guide.substr(first, guide.find("```", first) - first)),
              FieldsAre(0, HasSubstr("PSNR"), HasSubstr("Using ")));
  EXPECT_EQ(io::read_image(shell / "small.png").width, 512);
}

}  // namespace
}  // namespace warpfuse::cli
