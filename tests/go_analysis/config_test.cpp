#include "go/config/config.h"

#include <gmock/gmock.h>

#include "go/config/engine_keys.h"
#include "go/config/search_keys.h"
#include "go/config/unused_keys.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::go {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsEmpty;

class GoConfig : public ::testing::Test {
 protected:
  Config load(std::string_view text) {
    io::write_file(folder_ / "a.cfg", text);
    Config config;
    config.load(folder_ / "a.cfg", warn_);
    return config;
  }

  SearchSettings settings_of(std::string_view text) {
    Config config = load(text);
    SearchSettings settings;
    read_search_keys(config, settings);
    warn_of_unused_keys(config, warn_);
    return settings;
  }

  std::string error_of(std::string_view text) {
    try {
      settings_of(text);
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  }

  std::vector<int> gpus_of(std::string_view text) {
    Config config = load(text);
    return read_gpu_keys(config);
  }

  testing::TemporaryDirectory folder_;
  std::vector<std::string> warnings_;
  WarningHandler warn_ = [this](const std::string& message) { warnings_.push_back(message); };
};

TEST_F(GoConfig, ReadsFilesAsPeopleSaveThem) {
  const SearchSettings settings = settings_of(
      "\xef\xbb\xbfmaxVisits=12\r\n\r\n  # maxTime = 3\r\n\tuseGraphSearch = FALSE # = true\r\n"
      "wideRootNoise = \"+5e-1\" # half\r\nplayoutDoublingAdvantagePla = w");
  EXPECT_EQ(settings.limits.visits, 12);
  EXPECT_EQ(settings.limits.seconds, SearchLimits().seconds);
  EXPECT_EQ(settings.params,
            (SearchParams{
                .merges_transpositions = false, .advantaged_player = Color::kWhite, .wide_root_noise = 0.5}));
  EXPECT_THAT(warnings_, IsEmpty());

  EXPECT_EQ(settings_of("# Old Macs end lines so\rmaxVisits = 3\rmaxTime = 1\r").limits.visits, 3);
  EXPECT_EQ(settings_of("MAXVISITS = 4").limits.visits, 4);
  EXPECT_THAT(warnings_, IsEmpty());

  std::string name;
  load(R"(name = "a \"#\" b")").read("name", name);
  EXPECT_EQ(name, R"(a "#" b)");
}

TEST_F(GoConfig, TheLastSettingCountsAndOnlyAFilesOwnConflictIsRemarked) {
  io::create_folder(folder_ / "more");
  io::write_file(folder_ / "more/b.cfg", "@include = c.cfg\nmaxVisits = 2\n");
  io::write_file(folder_ / "more/c.cfg", "maxVisits = 1\nmaxPlayouts = 1\nmaxTime = 1\n");
  const SearchLimits limits =
      settings_of("@include 'more/b.cfg' # base\nmaxTime = 2\nmaxTime = 2\nmaxTime = 3\n").limits;
  EXPECT_EQ(limits.visits, 2);
  EXPECT_EQ(limits.playouts, 1);
  EXPECT_EQ(limits.seconds, 3);
  EXPECT_THAT(warnings_, ElementsAre(EndsWith("a.cfg', line 4: maxTime is set again, and '3' replaces '2'")));
}

TEST_F(GoConfig, OverridesReplaceUnsetAndReachAcrossAliases) {
  Config config = load("maxVisits = 5\nmaxTime = 5\nthreads = 3");
  config.override_with(" maxVisits = 7,,maxTime=,numSearchThreads=4", "flag");
  config.merge_alias("threads", "numSearchThreads");
  SearchSettings settings;
  read_search_keys(config, settings);
  EXPECT_EQ(settings.limits.visits, 7);
  EXPECT_EQ(settings.limits.seconds, SearchLimits().seconds);
  EXPECT_EQ(settings.params.descents, 4);

  config.override_with("threads=9", "flag");
  config.merge_alias("threads", "numSearchThreads");
  read_search_keys(config, settings);
  EXPECT_EQ(settings.params.descents, 9);
  EXPECT_THAT(config.unread(), IsEmpty());
  EXPECT_THROW(config.override_with("maxVisits", "flag"), ConfigError);
}

TEST_F(GoConfig, ErrorsNameTheFileTheLineTheKeyAndTheValue) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"\nmaxVisits = 1.5", "a.cfg', line 2: maxVisits is '1.5', but must be a whole number from 1 to"},
      {"wideRootNoise = nan", "line 1: wideRootNoise is 'nan', but must be a number from 0 to 5"},
      {"wideRootNoise = 0,5", "wideRootNoise is '0,5'"},
      {"useGraphSearch = yes", "useGraphSearch is 'yes', but must be one of false, true"},
      {"maxVisits 5", "line 1: 'maxVisits 5' is not of the form key = value"},
      {"maxVisits = # none", "line 1: maxVisits has no value"},
      {"maxVisits = \"5", "line 1: maxVisits is '\"5', whose quotes"},
      {"@include a.cfg", "does one include itself?"},
      {"@include gone.cfg", "a.cfg', line 1: cannot read"},
      {{"\xff\xfem\0a\0", 6}, "is not UTF-8 text"}};
  for (const auto& [text, words] : cases) EXPECT_THAT(error_of(text), ::testing::HasSubstr(words));
}

TEST_F(GoConfig, ItsSizeCountsWithAllThatItIncludes) {
  io::write_file(folder_ / "b.cfg", '#' + std::string(600'000, ' '));
  EXPECT_EQ(error_of("@include b.cfg"), "no error");
  EXPECT_THAT(error_of("@include b.cfg\n@include b.cfg"),
              ::testing::HasSubstr("line 2: the included files are past the limit of 1048576 bytes"));
}

TEST_F(GoConfig, TheWrongFileGetsOnlySoManyWarnings) {
  std::string text;
  for (int i = 0; i < 500; ++i) text += "key" + std::to_string(i) + " = 1\n";
  settings_of(text);
  ASSERT_EQ(warnings_.size(), 101);
  EXPECT_THAT(warnings_.back(), EndsWith("are left out"));
}

TEST_F(GoConfig, EachUnusedKeyGetsOneWarning) {
  settings_of("maxvisit = 1\nantiMirror = true\nantiMirror = true\nmaxTime = 1");
  EXPECT_THAT(warnings_,
              ElementsAre(EndsWith("line 1: maxvisit has no effect; the nearest known key is maxVisits"),
                          EndsWith("line 3: antiMirror has no effect")));
}

TEST_F(GoConfig, EveryKeyHasAFieldOfItsOwnAndTakesWhatItShows) {
  const SearchSettings defaults;
  for (const std::string_view key : search_keys()) {
    SearchSettings settings;
    const std::string shown = search_key_value(settings, key).value();
    EXPECT_TRUE(set_search_key(settings, key, shown)) << key;
    EXPECT_EQ(settings.params, defaults.params) << key;

    int changes = 0;
    for (const char* value : {"0.625", "12", "true", "false", "BLACK"}) {
      try {
        set_search_key(settings, key, value);
      } catch (const ConfigError&) {
        continue;
      }
      EXPECT_EQ(search_key_value(settings, key), value) << key;
      for (const std::string_view other : search_keys())
        changes += static_cast<int>(search_key_value(settings, other) != search_key_value(defaults, other));
      break;
    }
    EXPECT_EQ(changes, shown == "true" ? 0 : 1) << key;
  }
  SearchSettings settings;
  EXPECT_FALSE(set_search_key(settings, "antiMirror", "true"));
  EXPECT_EQ(search_key_value(settings, "antiMirror"), std::nullopt);
}

TEST_F(GoConfig, TheRootIsNoMoreOptimisticUnlessItIsTold) {
  EXPECT_EQ(settings_of("policyOptimism = 0").params.root_policy_optimism, 0);
  EXPECT_EQ(settings_of("policyOptimism = 0\nrootPolicyOptimism = 1").params.root_policy_optimism, 1);
  SearchSettings settings;
  set_search_key(settings, "policyOptimism", "0");
  EXPECT_EQ(settings.params.root_policy_optimism, 0);
}

TEST_F(GoConfig, ReadsTheEnginesOptions) {
  Config config = load(
      "nnMaxBatchSize = 9000\nnnCacheSizePowerOfTwo = 33\nnnRandomize = False\nmaxMemoryBytes = 9000000000");
  EngineOptions options;
  read_engine_keys(config, options);
  EXPECT_EQ(options.max_batch, 4096);
  EXPECT_EQ(options.cache_entries, int64_t{1} << 33);
  EXPECT_FALSE(options.varies_symmetry);
  EXPECT_EQ(options.max_memory_bytes, 9'000'000'000);
}

TEST_F(GoConfig, FindsTheGpusOfTheServerThreads) {
  EXPECT_THAT(gpus_of("numNNServerThreadsPerModel = 2"), IsEmpty());
  EXPECT_THAT(gpus_of("openclGpuToUse = 3"), ElementsAre(3));
  EXPECT_THAT(gpus_of("cudaDeviceToUseThread0 = 2\ncudaDeviceToUseThread1 = 1"), ElementsAre(2));
  EXPECT_THAT(gpus_of("numNNServerThreadsPerModel = 2\ntrtDeviceToUseThread1 = 1"), ElementsAre(0, 1));
  EXPECT_THAT(gpus_of("numNNServerThreadsPerModel = 3\ncudaDeviceToUse = 4\ngpuToUseThread1 = 5"),
              ElementsAre(4, 5));
}

}  // namespace
}  // namespace warpfuse::go
