// Saved runs: their files, their comparison and their report.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "base/text.h"
#include "measure/report/page.h"
#include "measure/run_comparison.h"
#include "warpfuse/io/file.h"

namespace warpfuse::measure {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;
using SavedRun = Run;  // a test has a method of that name

Result steady(const std::string& name, double value, const std::string& unit = "Msamples/s") {
  Result result{
      .name = name, .unit = unit, .estimate = {{value, 0.999 * value, 1.001 * value}}, .verified = true};
  for (int i = 0; i < 21; ++i) result.samples.push_back(value * (1 + 0.001 * (i % 3 - 1)));
  return result;
}

Result wrong(const std::string& name) {
  return {.name = name, .verified = false, .checks = {{"loss", NAN, 1}}};
}

/// Has `text` wherever text can be.
SavedRun run_full_of(const std::string& text) {
  Result result = steady(text + "/2^10", 5, text);
  result.variant = result.device = result.compiler = result.tuning = result.cache = text;
  result.readings = {{1.5, 1980, 41, 350, {text}, 0.25}};
  result.checks = {{text, 0.5, 1}};
  result.call_us = 12;
  result.call_cycles = 23760;
  result.throttled = 1;
  result.ratio = {{1.5, 1.4, 1.6}, Verdict::kFaster};
  result.share_of_ceiling = {{text, 0.5}};
  result.why = {1e9, 1e6, 8e14, 3e12, {{.name = text, .us = 9, .occupancy_limit = text, .diagnosis = text}},
                text};
  return {{{text, text}},
          {{text, text}},
          {result, wrong(text), {.name = text, .verified = false, .error = text}}};
}

TEST(RunFile, ComesBackAsItWasWritten) {
  const std::string json = to_json(run_full_of("a \"b\" \\ é\n"));
  const SavedRun run = parse_run(json, "run");
  EXPECT_EQ(to_json(run), json);
  EXPECT_THAT(run.results[0].readings,
              ElementsAre(FieldsAre(1.5, 1980, 41, 350, ElementsAre("a \"b\" \\ é\n"), 0.25)));
  EXPECT_FALSE(run.results[1].estimate);
  EXPECT_EQ(to_json(parse_run("\xEF\xBB\xBF// Tuesday\r\n" + json, "run")), json);
}

TEST(RunFile, Version1StillOpens) {
  // It has every field. Never regenerate it.
  constexpr const char* kPath = "tests/measure/version1_run.json";
  const SavedRun run = load_run(kPath);
  EXPECT_THAT(run.tags, ElementsAre(FieldsAre("commit", "abc")));
  ASSERT_EQ(run.results.size(), 2);
  const Result& result = run.results[0];
  EXPECT_THAT(result.estimate.value(), FieldsAre(5, 4, 6));
  EXPECT_THAT(result.readings, ElementsAre(FieldsAre(1.5, 1980, 41, 350, ElementsAre("power"), 0.25)));
  EXPECT_THAT(result.why.value().kernels,
              ElementsAre(FieldsAre("k", 9, 132, 256, 64, 1024, 8, true, 2, 0.25, "registers", 0.5, 0.75,
                                    1e14, 1e11, "spills")));
  EXPECT_THAT(result.opponent.value().ratio.value(), FieldsAre(FieldsAre(2, 1.5, 2.5), Verdict::kFaster));
  EXPECT_EQ(run.results[1].error, "no memory");

  // A later version may write more lines, but must lose none.
  const std::string written = to_json(run);
  for (std::string line : split(io::read_file(kPath, kMaxRunBytes), '\n')) {
    std::erase(line, ',');
    if (line.find("version") != std::string::npos) continue;
    EXPECT_THAT(written, HasSubstr(line));
  }
}

TEST(RunFile, NeedsOnlyNamesAndValues) {
  const SavedRun run = parse_run(R"({"results": [{"name": "a", "value": 2, "later": []}]})", "run");
  EXPECT_THAT(run.results.at(0).estimate.value(), FieldsAre(2, 2, 2));
}

TEST(RunFile, AFaultIsNamedWithItsPlace) {
  for (const auto& [json, cause] :
       {std::pair<std::string, std::string>{"name,value", "not valid JSON"},
        {R"({"network": {}})", "no \"results\""},
        {R"({"version": 2, "results": []})", "later warpfuse"},
        {R"({"results": [{"name": "a"}]})", "results[0] is"},
        {R"({"results": [{"samples": [1, "2"]}]})", "results[0].samples[1] is \"2\""},
        {std::string(99, '[') + std::string(99, ']'), "levels deep"}}) {
    EXPECT_THAT([&text = json] { parse_run(text, "a.json"); },
                ThrowsMessage<ConfigError>(AllOf(HasSubstr("a.json"), HasSubstr(cause))));
  }
}

TEST(RunFile, CsvKeepsTextAsText) {
  EXPECT_THAT(to_csv(run_full_of("=1+1")),
              AllOf(HasSubstr(R"("'=1+1")"), Not(HasSubstr(R"("=1+1)")), Not(HasSubstr(",="))));
  EXPECT_THAT(to_csv({.tags = {{"who", " @a,\"b\"\n"}}, .results = {steady("a", 1)}}),
              AllOf(HasSubstr(",\"tag.who\"\r\n"), HasSubstr(",\"' @a,\"\"b\"\"\n\"\r\n")));
}

TEST(RunFile, ATableCannotSteerATerminal) {
  EXPECT_THAT(to_table(run_full_of("\x1b[2J").results),
              AllOf(HasSubstr("WRONG loss"), Not(HasSubstr("\x1b"))));
}

TEST(SavedRuns, KnowWhichWayIsFasterAndWhatIsARegression) {
  const SavedRun before{.results = {steady("rate", 100), steady("time", 100, "us"), steady("same", 100),
                                    steady("broken", 1), wrong("mended"), steady("unit", 1),
                                    steady("gone", 1)}};
  const SavedRun after{.results = {steady("new", 1), steady("unit", 1, "GB/s"), steady("mended", 1),
                                   wrong("broken"), steady("same", 100.5), steady("time", 80, "us"),
                                   steady("rate", 80)}};
  std::vector<std::string> found;
  const RunComparison comparison(before, after);
  for (const ResultChange& change : comparison.changes) {
    found.push_back(change.label + ": " +
                    std::string(change.ratio ? name_of(change.ratio->verdict) : change.note) +
                    (change.is_regression() ? "!" : ""));
  }
  EXPECT_THAT(found, ElementsAre("rate: slower!", "time: faster", "same: no detectable difference",
                                 "broken: now WRONG loss: error nan, limit 1!", "mended: was wrong",
                                 "unit: was in Msamples/s", "gone: only in the first run",
                                 "new: only in the second run"));
  EXPECT_NEAR(comparison.changes[1].ratio.value().speedup.value, 1.25, 1e-9);
}

TEST(SavedRuns, MayBeInOtherUnitsOfTimeOrInNone) {
  const SavedRun before{.results = {steady("a", 100, "us"), steady("b", 100, "us")}};
  const SavedRun after = parse_run(
      R"({"results": [{"name": "a", "value": 5, "unit": "ms"}, {"name": "b", "value": 5000}]})", "run");
  const RunComparison comparison(before, after);
  for (const ResultChange& change : comparison.changes) {
    EXPECT_NEAR(change.ratio.value().speedup.value, 0.02, 1e-9);
    EXPECT_THAT(change.note, HasSubstr("spread that is not given"));
  }
}

TEST(SavedRuns, ListWhatCouldExplainADifference) {
  SavedRun before{{{"compiler", "12.9"}, {"device", "H100"}}, {}, {steady("a", 100)}};
  SavedRun after{{{"device", "H100"}, {"compiler", "13.1"}}, {{"fan", "off"}}, {steady("a", 90)}};
  before.results[0].readings = {{.sm_mhz = 2000}};
  after.results[0].readings = {{.sm_mhz = 1800}};
  before.results[0].call_cycles = after.results[0].call_cycles = 5000;
  const RunComparison comparison(before, after);
  EXPECT_THAT(comparison.differences,
              ElementsAre(FieldsAre("compiler", "12.9", "13.1"), FieldsAre("tag fan", "", "off")));
  EXPECT_EQ(comparison.changes[0].note, "clock: 2000 -> 1800 MHz, and 1.000x in cycles");
}

TEST(SavedRuns, DifferOnlyByMoreThanTheirWaitsForCoresExplain) {
  const auto change = [](double rate_before, double wait_before, double rate_after, double wait_after) {
    SavedRun before{.results = {steady("a", rate_before)}};
    SavedRun after{.results = {steady("a", rate_after)}};
    before.results[0].readings = {{.core_wait = wait_before}};
    after.results[0].readings = {{.core_wait = wait_after}};
    const ResultChange found = RunComparison(before, after).changes.at(0);
    return std::pair{found.ratio.value().verdict, found.note};
  };
  EXPECT_THAT(change(100, 0, 60, 0.5),
              FieldsAre(Verdict::kNoDifference, "waited for cores: 0% -> 50% of the time"));
  EXPECT_EQ(change(60, 0.5, 100, 0).first, Verdict::kNoDifference);
  EXPECT_EQ(change(100, 0, 40, 0.5).first, Verdict::kSlower);
  EXPECT_EQ(change(100, 0.5, 90, 0).first, Verdict::kSlower);
  EXPECT_THAT(change(100, 0.001, 98, 0.001), FieldsAre(Verdict::kSlower, ""));
}

TEST(Report, HasEveryPlotAndLoadsNothing) {
  const std::string page = report_page({{"a", run_full_of("x")}, {"b", run_full_of("x")}});
  for (const char* part :
       {"batch size", "99% interval", "FLOPs for each byte", "SM clock", "prefers-color-scheme"})
    EXPECT_THAT(page, HasSubstr(part));
  for (const char* part : {"<script", "src=", "href=", "url("}) EXPECT_THAT(page, Not(HasSubstr(part)));
}

TEST(Report, KeepsTextAsText) {
  const std::string markup = "<q x=\"1\" y='2'>&amp;";
  const Runs runs = {{markup, run_full_of(markup)}, {markup, run_full_of(markup + "2")}};
  for (const std::string& output : {report_page(runs), report_picture(runs)}) {
    EXPECT_THAT(output, HasSubstr("&#60;q x=&#34;1&#34; y=&#39;2&#39;&#62;&#38;amp;"));
    EXPECT_THAT(output, AllOf(Not(HasSubstr("<q")), Not(HasSubstr("&amp;"))));
  }
}

TEST(Report, DrawsAnyNumbersAtRealCoordinates) {
  std::mt19937 random(1);
  const auto any = [&] { return std::array{0.0, -1.0, 1e-300, 1e300, 1.0, 1 + 1e-15, 7e9}[random() % 7]; };
  for (int trial = 0; trial < 200; ++trial) {
    Runs runs = {{"a", run_full_of("x")}, {"b", run_full_of("x")}};
    for (NamedRun& named : runs) {
      Result& result = named.run.results[0];
      result.estimate = {any(), any(), any()};
      result.ratio = Ratio{{any(), any(), any()}};
      result.samples = {any(), any()};
      result.readings = {{any(), any()}, {any(), any()}};
      result.why = {any(), any(), any(), any()};
      result.call_us = any();
    }
    const std::string page = report_page(runs);
    ASSERT_LT(page.size(), 100'000);
    for (const char* unreal :
         {"\"nan", "\"-nan", "\"inf", "Mnan", "M-nan", "Lnan", "L-nan", "nan\"", "inf\""})
      ASSERT_EQ(page.find(unreal), std::string::npos) << page;
  }
}

}  // namespace
}  // namespace warpfuse::measure
