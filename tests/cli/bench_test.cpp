#include <nlohmann/json.hpp>

#include "cli/process.h"

namespace warpfuse::cli {
namespace {

using ::testing::HasSubstr;

TEST(Bench, ListsWhatAPatternSelects) {
  const Shell shell;
  EXPECT_EQ(shell.run("warpfuse bench --list 'field/hash/*/2^14'").out,
            "field/hash/train/2^14\nfield/hash/infer/2^14\n");
  EXPECT_EQ(shell.run("warpfuse bench --list --arch sm_75 'field/nerf/infer/2^21'").out,
            "field/nerf/infer/2^21/sm_75\n");
  EXPECT_THAT(shell.run("warpfuse bench 'feild/*'"), fails(1, "feild/*", "--list"));
  EXPECT_THAT(shell.run("warpfuse bench --list --n-inputs 3"), fails(2, "--config"));
}

TEST(Bench, NeverTimesAGpuBenchmarkOnTheCpu) {
  EXPECT_THAT(Shell().run("warpfuse bench --device cpu 'field/hash/train/2^14'"),
              fails(1, "need a GPU", "/cpu"));
}

TEST(Bench, TimesAndVerifiesAUsersModel) {
  const Shell shell;
  const Outcome outcome = shell.run(R"(
      echo '{"encoding": {"otype": "Identity"}, "network": {"n_neurons": 16, "n_hidden_layers": 1}}' > mine.json
      warpfuse bench --config mine.json --n-inputs 5 --n-outputs 1 --device cpu --json out.json)");
  ASSERT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("field/mine/train/2^16/cpu"));

  const auto report = nlohmann::json::parse(shell.read("out.json"));
  for (const char* key : {"commit", "device", "driver", "compiler"})
    EXPECT_TRUE(report["environment"].contains(key));
  EXPECT_EQ(report["results"].size(), 4);
  for (const auto& result : report["results"]) {
    EXPECT_EQ(result["verified"], true);
    EXPECT_GT(result["low"], 0);
    EXPECT_LE(result["low"], result["value"]);
    EXPECT_LE(result["value"], result["high"]);
  }
}

}  // namespace
}  // namespace warpfuse::cli
