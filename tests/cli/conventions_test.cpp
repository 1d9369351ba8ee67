#include "cli/process.h"
#include "warpfuse/base/version.h"

namespace warpfuse::cli {
namespace {

using ::testing::HasSubstr;

TEST(Cli, EveryHelpShowsAnExample) {
  for (const std::string command :
       {"",           "info",         "bench",         "profile",       "tune",
        "compare",    "report",       "precompile",    "field",         "field fit",
        "field eval", "field render", "field weights", "field export",  "field draw",
        "texture",    "go",           "go info",       "go synthesize", "go evaluate",
        "spike",      "spike train",  "spike replay",  "spike model",   "spike benchmark",
        "spike test"}) {
    const Outcome help = Shell().run("warpfuse " + command + " --help");
    EXPECT_THAT(help, succeeds());
    EXPECT_THAT(help.out, HasSubstr("Example:\n  warpfuse " + command));
  }
}

TEST(Cli, PrintsItsVersion) {
  EXPECT_EQ(Shell().run("warpfuse --version").out, "warpfuse " + std::string(version()) + "\n");
}

TEST(Cli, BadUsageNamesTheProblem) {
  const Shell shell;
  EXPECT_THAT(shell.run("warpfuse"), fails(2, "Usage"));
  EXPECT_THAT(shell.run("warpfuse field"), fails(2, "render"));
  EXPECT_THAT(shell.run("warpfuse paint"), fails(2, "paint"));
  EXPECT_THAT(shell.run("warpfuse field fit"), fails(2, "IMAGE", "warpfuse field fit --help"));
  EXPECT_THAT(shell.run("warpfuse info --device tpu"), fails(2, "tpu"));
  EXPECT_THAT(shell.run("warpfuse info --arch sm_1"), fails(2, "sm_1"));
  EXPECT_THAT(shell.run("warpfuse field render m -o x.gif"), fails(2, "x.gif", ".png or .exr"));
  for (const std::string number : {"0", "-1", "1e3", "99999999999999999999"}) {
    EXPECT_THAT(shell.run("warpfuse field fit x.png --steps " + number), fails(2, "--steps", number));
  }
}

TEST(Cli, InfoServesPeopleAndScripts) {
  const Shell shell;
  const Outcome info = shell.run("warpfuse info --device cpu --threads 1 --json facts.json");
  EXPECT_THAT(info, succeeds());
  EXPECT_THAT(info.out, HasSubstr("simd"));
  EXPECT_THAT(shell.read("facts.json"), HasSubstr(R"("device": "cpu)"));
}

TEST(Cli, AMissingGpuIsAnErrorNotAFallback) {
  EXPECT_THAT(Shell().run("CUDA_VISIBLE_DEVICES= warpfuse info --device cuda"), fails(1, "error"));
}

TEST(Cli, JsonNeverTakesThePlaceOfAnotherFile) {
  const Shell shell;
  EXPECT_THAT(shell.run("warpfuse field fit a.png --json ./a.png"), fails(2, "--json", "IMAGE"));
  EXPECT_THAT(shell.run("warpfuse field fit a.png -o model --json model"), fails(2, "--json", "--output"));
  EXPECT_THAT(shell.run("warpfuse bench --config c.json --json c.json"), fails(2, "--json", "--config"));
}

TEST(Cli, AnUnwritableJsonFileIsRefusedBeforeTheWork) {
  EXPECT_THAT(Shell().run("warpfuse info --json absent/facts.json"), fails(1, "absent"));
}

}  // namespace
}  // namespace warpfuse::cli
