#include "measure/tuner.h"

#include <gmock/gmock.h>

#include <map>

#include "base/digest.h"
#include "measure/tuning_store.h"
#include "simulated_machine.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::measure {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Device kCpu({"cpu", 1});

Settings unroll(int64_t factor) { return {{"unroll", factor}}; }

SearchSpace unrolling(int64_t size = 1000) {
  return {.problem = "a loop",
          .size = size,
          .parameters = {{"unroll", {1, 2, 3, 4, 5, 6, 7}}},
          .defaults = unroll(1),
          .forecast =
              [](const Settings& settings) {
                return Forecast{settings == unroll(7) ? "too many registers" : "",
                                settings == unroll(6) ? 3.0 : 1.0};
              },
          .compile = [](const Settings& settings) { return settings == unroll(5) ? "spills" : ""; }};
}

/// `call_ms` is by the unroll factor, and must have all that are run.
TuningOutcome tune_loop(const std::map<int64_t, double>& call_ms, int64_t wrong_factor = 0) {
  SimulatedMachine machine({.noise = 0.01, .outliers = 0.05});
  const auto prepare = [&](const Stream& stream, uint32_t /*seed*/) {
    const std::vector<Tuning> tunings = tunings_for(stream.device(), unrolling());
    const int64_t factor = tunings.empty() ? 1 : tunings.front().settings.at("unroll");
    return machine.workload(call_ms.at(factor) / 1e3, factor != wrong_factor);
  };
  Harness harness({}, [&](const Stream&, Cache, Clock) { return machine.timer(); });
  return tune(harness, {"", {"loop", "calls/s", 1, prepare}, kCpu}, unrolling());
}

TEST(Tuner, RacesOnlyWhatFitsLooksPromisingAndCompilesWell) {
  const TuningOutcome outcome = tune_loop({{1, 1}, {2, 0.9}, {3, 0.8}, {4, 1.5}});
  EXPECT_EQ(outcome.winner, unroll(3));
  EXPECT_NEAR(outcome.finalists.at(1).ratio.value().speedup.value, 1.25, 0.02);
  std::vector<std::string> rejections;
  for (const Candidate& candidate : outcome.candidates) rejections.push_back(candidate.rejection);
  EXPECT_THAT(rejections, ElementsAre("", "", "", "spills", "forecast to be slow"));
}

TEST(Tuner, PassesOverAFastKernelThatIsWrong) {
  EXPECT_EQ(tune_loop({{1, 1}, {2, 0.9}, {3, 0.5}, {4, 1.5}}, 3).winner, unroll(2));
  EXPECT_THROW(tune_loop({{1, 1}, {2, 0.9}, {3, 0.5}, {4, 1.5}}, 1), Error);
}

TEST(Tuner, KeepsTheDefaultsAgainstLuck) {
  EXPECT_THAT(tune_loop({{1, 1}, {2, 1}, {3, 1}, {4, 1}}).winner, IsEmpty());
}

TEST(Tuner, FailsIfTheCompilerDoes) {
  SearchSpace space = unrolling();
  space.compile = [](const Settings&) -> std::string { throw DeviceError("no such kernel"); };
  Harness harness({});
  EXPECT_THROW(tune(harness, {"", {}, kCpu}, space), DeviceError);
}

TEST(Settings, AreCompletedByTheDefaultsOrByWhatFits) {
  const SearchSpace space{.parameters = {{"tiles", {1, 2}}, {"warps", {4, 8, 16}}},
                          .defaults = {{"tiles", 1}, {"warps", 16}},
                          .forecast = [](const Settings& settings) {
                            const int64_t rows = settings.at("tiles") * settings.at("warps");
                            return Forecast{rows > 16 ? "too large" : "", 1 / static_cast<double>(rows)};
                          }};
  EXPECT_EQ(to_string(completed(space, {{"warps", 4}})), "tiles=1,warps=4");
  EXPECT_EQ(to_string(completed(space, {{"tiles", 2}})), "tiles=2,warps=8");
}

class StoreTest : public ::testing::Test {
 protected:
  testing::TemporaryDirectory directory_;
  std::vector<std::string> warnings_;
  TuningStore store_{directory_ / "tunings", [this](const std::string& text) { warnings_.push_back(text); }};
};

TEST_F(StoreTest, KeepsDevicesAndProblemsApart) {
  store_.store(kCpu, unrolling(), unroll(2));
  store_.store(kCpu, unrolling(), unroll(3));
  EXPECT_THAT(store_.find(kCpu, unrolling(5)), ElementsAre(unrolling().tuning(unroll(3))));
  EXPECT_THAT(store_.find(Device({"cpu", 2}), unrolling()), IsEmpty());
  EXPECT_THAT(store_.find(kCpu, {.problem = "another loop"}), IsEmpty());
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(StoreTest, FindsWhatVersion1Stored) {
  const std::filesystem::path folder =
      directory_ / "tunings" / digest(kCpu.tuning_key() + '\n' + kCpu.compiler() + "\na loop");
  io::create_folder(folder);
  io::write_file(folder / "1000.json",
                 R"({"format": "warpfuse tuning", "version": 1, "problem": "a loop", "size": 1000,
                     "settings": {"unroll": 2}, "device": ")" +
                     kCpu.tuning_key() + R"(", "compiler": ")" + kCpu.compiler() + "\"}");
  EXPECT_THAT(store_.find(kCpu, unrolling()), ElementsAre(unrolling().tuning(unroll(2))));
}

TEST_F(StoreTest, ServesNearbySizes) {
  store_.store(kCpu, unrolling(1000), unroll(2));
  store_.store(kCpu, unrolling(1200), {});
  store_.store(kCpu, unrolling(9000), unroll(4));
  const std::vector<Tuning> all = store_.find(kCpu, unrolling());
  for (const auto& [size, factor] :
       {std::pair{600, 0}, {700, 2}, {1050, 2}, {1150, 0}, {3000, 0}, {13000, 4}}) {
    const Tuning* tuning = nearest(all, size);
    EXPECT_EQ(tuning != nullptr ? tuning->settings.at("unroll") : 0, factor) << size;
  }
}

TEST_F(StoreTest, IgnoresADamagedOrForeignFileWithAWarning) {
  store_.store(kCpu, unrolling(), unroll(2));
  const std::filesystem::path path = store_.prepare(kCpu, unrolling());
  const std::string intact = io::read_file(path, 1 << 20);
  const auto with = [&](const std::string& old, const std::string& replacement) {
    return std::string(intact).replace(intact.find(old), old.size(), replacement);
  };
  for (const auto& [text, cause] : {std::pair<std::string, std::string>{"", "not valid JSON"},
                                    {intact.substr(0, intact.size() / 2), "not valid JSON"},
                                    {std::string(2 << 20, ' '), "bytes"},
                                    {"[1]", "is an object"},
                                    {"{}", "its format"},
                                    {with(R"("version": 1)", R"("version": 2)"), "its version"},
                                    {with("1 threads", "64 threads"), "its device"},
                                    {with(kCpu.compiler(), "NVRTC 13.0"), "its compiler"},
                                    {with("a loop", "a fold"), "its problem"},
                                    {with(R"("size": 1000)", R"("size": -1)"), "its size"},
                                    {with(R"("unroll": 2)", R"("unroll": "2")"), "its settings"},
                                    {with(R"("unroll": 2)", R"("unroll": 99)"), "may be 1, 2"},
                                    {with(R"("unroll": 2)", R"("unroll": 7)"), "too many registers"},
                                    {with("unroll", "stages"), "no parameter 'stages'"}}) {
    io::write_file(path, text);
    EXPECT_THAT(store_.find(kCpu, unrolling()), IsEmpty()) << cause;
    EXPECT_THAT(std::exchange(warnings_, {}), ElementsAre(AllOf(HasSubstr(path.string()), HasSubstr(cause))));
  }
  io::write_file(path, "\xEF\xBB\xBF// by hand\r\n" + intact);
  EXPECT_THAT(store_.find(kCpu, unrolling()), ElementsAre(unrolling().tuning(unroll(2))));
}

TEST_F(StoreTest, FallsBackToTheDefaultsForAKernelThatSpills) {
  store_.store(kCpu, unrolling(), unroll(5));
  EXPECT_THAT(store_.find(kCpu, unrolling()), ElementsAre(unrolling().tuning({})));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("unroll=5: spills")));
}

TEST_F(StoreTest, RefusesAFolderThatCannotBeMade) {
  io::write_file(directory_ / "tunings", "a file");
  EXPECT_THAT(store_.find(kCpu, unrolling()), IsEmpty());
  EXPECT_THROW(store_.prepare(kCpu, unrolling()), FileError);
}

}  // namespace
}  // namespace warpfuse::measure
