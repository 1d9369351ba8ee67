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
      warpfuse bench --config mine.json --n-inputs 5 --n-outputs 1 --device cpu --seconds 0.01 --json out.json)");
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

class Measuring : public ::testing::Test {
 protected:
  /// In `script`, $model is a small one that is timed briefly on the CPU.
  Outcome run(const std::string& script) const {
    return shell_.run(R"(echo '{"network": {"n_neurons": 16, "n_hidden_layers": 1}}' > m.json
        export WARPFUSE_TUNING_DIR=tunings
        model='--config m.json --batch 1000 --device cpu --threads 1 --seconds 0.01'
        )" + script);
  }
  nlohmann::json json(const std::string& name) const { return nlohmann::json::parse(shell_.read(name)); }

  Shell shell_;
};

TEST_F(Measuring, ComparesVariantsAndKeepsTags) {
  const Outcome outcome =
      run("warpfuse bench $model '*/infer/*/cpu' --vs threads=1,2,tasks=1,4 --vs cache=cold --why "
          "--tag 'note==1+<b>' --json a.json --csv a.csv; warpfuse report a.json");
  ASSERT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("=> "));
  std::vector<std::string> variants;
  const nlohmann::json results = json("a.json")["results"];
  for (const auto& result : results) {
    EXPECT_EQ(result.contains("ratio"), !variants.empty());
    variants.push_back(result["variant"]);
  }
  EXPECT_THAT(variants, ::testing::ElementsAre("baseline", "threads=1,tasks=1", "threads=2,tasks=1",
                                               "threads=1,tasks=4", "threads=2,tasks=4", "cache=cold"));
  EXPECT_EQ(results[4]["tuning"], "tasks=4");
  EXPECT_THAT(results[4]["device"], HasSubstr("2 threads"));
  EXPECT_EQ(json("a.json")["tags"]["note"], "=1+<b>");
  EXPECT_THAT(shell_.read("a.csv"), HasSubstr("\"'=1+<b>\""));
  EXPECT_THAT(shell_.read("report.html"), HasSubstr("=1+&#60;b&#62;"));
}

TEST_F(Measuring, NamesWhatIsWrongWithAVariant) {
  for (const auto& [flags, status, cause] : {std::tuple{"--vs threads", 2, "KEY=VALUE"},
                                             {"--vs cache=warm", 2, "warm"},
                                             {"--vs arch=sm_1", 2, "sm_1"},
                                             {"--vs taks=4", 1, "only tasks"},
                                             {"--vs tasks=3", 1, "may be 1,"},
                                             {"--set threads=1,2", 2, "--vs"},
                                             {"--tag note", 2, "KEY=VALUE"},
                                             {"--precision 5", 2, "0.01 means 1%"},
                                             {"--csv m.json", 1, "also an input"}})
    EXPECT_THAT(run(std::string("warpfuse bench $model '*/cpu' ") + flags), fails(status, cause)) << flags;
}

TEST_F(Measuring, CompareFailsOnARegressionOnlyIfAsked) {
  run(R"(save() { echo '{"environment": {"compiler": "'$1'"}, "results": [{"name": "x", "value": '$2'}]}'; }
         save 12.9 100 > a.json; save 13.1 50 > b.json; echo '{"results": []}' > none.json)");
  const Outcome outcome = run("warpfuse compare a.json b.json");
  EXPECT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, ::testing::AllOf(HasSubstr("0.500x"), HasSubstr("slower"),
                                            HasSubstr("compiler: 12.9 -> 13.1")));
  EXPECT_EQ(run("warpfuse compare a.json b.json --fail-on-regression").status, 1);
  EXPECT_THAT(run("warpfuse compare b.json a.json --fail-on-regression"), succeeds());
  EXPECT_THAT(run("warpfuse compare a.json none.json"), fails(1, "in common"));
  EXPECT_THAT(run("warpfuse compare a.json m.json"), fails(1, "m.json", "results"));
}

TEST_F(Measuring, WhatIsTunedIsUsedAndWhatIsDamagedIsNot) {
  ASSERT_THAT(run("warpfuse tune $model --json tuned.json"), succeeds());
  EXPECT_EQ(json("tuned.json")["tunings"].size(), 2);
  // Which settings won is up to the machine.
  const std::string bench = "; warpfuse bench $model '*/cpu' --json a.json";
  const auto edit = [](const std::string& settings) {
    return R"(sed -zi 's/"settings": {[^}]*}/"settings": )" + settings + "/' tunings/*/1000.json";
  };
  ASSERT_THAT(run(edit(R"({"tasks": 4})") + bench), succeeds());
  EXPECT_EQ(json("a.json")["results"][0]["tuning"], "tasks=4");
  EXPECT_THAT(run("warpfuse bench $model '*/cpu' --cache cold --vs threads=2").out,
              ::testing::ContainsRegex("baseline [^\n]*tuned: tasks=4"));

  const Outcome damaged = run(edit("{") + bench);
  EXPECT_THAT(damaged, succeeds());
  EXPECT_THAT(damaged.err, ::testing::AllOf(HasSubstr("warning: ignoring a tuning"), HasSubstr("1000.json")));
  EXPECT_FALSE(json("a.json")["results"][0].contains("tuning"));
}

}  // namespace
}  // namespace warpfuse::cli
