#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "cli/process.h"
#include "support/backends.h"
#include "warpfuse/io/file.h"

namespace warpfuse::cli {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

std::string query(const std::string& id, int width, int height, const std::string& moves) {
  return fmt::format(R"({{"id":"{}","rules":"chinese","boardXSize":{},"boardYSize":{},"moves":[{}]}})", id,
                     width, height, moves);
}

std::vector<Json> replies_in(const Outcome& outcome) {
  std::vector<Json> replies;
  for (const std::string& line : split(outcome.out, '\n')) {
    if (!line.empty()) replies.push_back(Json::parse(line));
  }
  return replies;
}

std::vector<double> numbers(const Json& list) { return list; }

TEST(GoCli, TheGuidesCommandsWork) {
  const std::string guide = io::read_file("docs/go.md", 1 << 20);
  const size_t start = guide.find("```sh\n") + 6;
  const Outcome outcome = Shell().run("set -e\n" + guide.substr(start, guide.find("```", start) - start));
  EXPECT_THAT(outcome, succeeds());
  EXPECT_THAT(outcome.out, HasSubstr("whiteOwnership"));
}

TEST(GoCli, DescribesASyntheticNetworkAndItsFiles) {
  const Shell shell;
  const Outcome named = shell.run("warpfuse go info b6c96 --json info.json");
  EXPECT_THAT(named.out,
              AllOf(HasSubstr("convolutional"), HasSubstr("6 blocks of 96"), HasSubstr("0.72 GFLOP")));
  EXPECT_EQ(Json::parse(shell.read("info.json"))["version"], 8);

  for (const std::string name : {"a.bin.gz", "a.txt"}) {
    ASSERT_THAT(shell.run("warpfuse go synthesize b6c96 --output " + name), succeeds());
    EXPECT_EQ(shell.run("warpfuse go info " + name).out, named.out);
  }
  EXPECT_TRUE(shell.read("a.txt").starts_with("b6c96\n8\n"));
  EXPECT_EQ(shell.run("cat a.bin.gz | warpfuse go info /dev/stdin").out, named.out);
  EXPECT_THAT(shell.run("head -c 1000000 a.bin.gz > cut.gz; warpfuse go info cut.gz"),
              fails(1, "cut.gz", "layer 'linear", "truncated"));
}

TEST(GoCli, BenchmarksEachNumberOfDescents) {
  const Shell shell;
  const std::string command = "warpfuse go benchmark -model b6c96 --device cpu -boardsize 5 -v 60 -t ";
  const Outcome outcome = shell.run(command + "8,1 --json rows.json");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("nnBatches/s"), HasSubstr("Recommended: numSearchThreads")));
  const Json rows = Json::parse(shell.read("rows.json"))["rows"];
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0]["avgBatchSize"]["most"], 1);
  EXPECT_GT(rows[1]["avgBatchSize"]["least"], 2);
  EXPECT_THAT(shell.run(command + "8,many"), fails(2, "-t", "many"));
}

TEST(GoCli, RefusesBadUsageAndMissingFiles) {
  const Shell shell;
  EXPECT_THAT(shell.run("warpfuse go"), fails(2, "evaluate"));
  EXPECT_THAT(shell.run("warpfuse go evaluate"), fails(2, "--model"));
  EXPECT_THAT(shell.run("warpfuse go evaluate -model b6c96 --symmetry 8"), fails(2, "--symmetry", "8"));
  EXPECT_THAT(shell.run("warpfuse go evaluate -model b6c96 --optimism nan"), fails(2, "--optimism"));
  EXPECT_THAT(shell.run("warpfuse go evaluate -model b6c96 absent.jsonl"), fails(1, "absent.jsonl"));
  EXPECT_THAT(shell.run("warpfuse go evaluate -model b6c96 ."), fails(1, "'.'", "directory"));
  EXPECT_THAT(shell.run("warpfuse go evaluate -model b6c96 /dev/zero"), fails(1, "line 1", "limit"));
  EXPECT_THAT(shell.run("warpfuse go info b7c96"), fails(1, "b7c96", "b20c256"));
  EXPECT_THAT(shell.run("warpfuse go synthesize b7c96 -o a.bin"), fails(2, "b7c96", "b20c256"));
  EXPECT_THAT(shell.run("warpfuse go synthesize b6c96 -o absent/a.bin"), fails(1, "absent"));
  EXPECT_THAT(shell.files(), ::testing::IsEmpty());
}

class GoEvaluate : public testing::BackendTest {
 protected:
  Outcome evaluate(const std::string& arguments, const std::string& lines) const {
    io::write_file(shell_ / "queries.jsonl", lines);
    return shell_.run(fmt::format("warpfuse go evaluate --device {} {}", GetParam(), arguments));
  }
  double tolerance() const { return device().is_gpu() ? 0.015 : 1e-4; }

  Shell shell_;
};
INSTANTIATE_TEST_SUITE_P(On, GoEvaluate, ::testing::Values("cpu", "cuda"),
                         [](const auto& backend) { return backend.param; });

TEST_P(GoEvaluate, AnswersEachLineInOrderHoweverItIsWritten) {
  const std::string queries[] = {query("a", 9, 9, R"(["B","A9"])"), query("b", 5, 3, ""),
                                 query("c", 19, 19, "")};
  const Outcome plain =
      evaluate("--model b6c96 queries.jsonl", fmt::format("{}\n", fmt::join(queries, "\n")));
  ASSERT_THAT(plain, succeeds());
  const std::vector<Json> replies = replies_in(plain);
  ASSERT_EQ(replies.size(), 3);
  EXPECT_EQ(replies[1]["id"], "b");
  EXPECT_EQ(replies[1]["whiteOwnership"].size(), 15);
  EXPECT_EQ(replies[0]["policy"][0], -1);
  const std::vector<double> policy = replies[2]["policy"];
  EXPECT_EQ(policy.size(), 362);
  EXPECT_NEAR(std::reduce(policy.begin(), policy.end()), 1, 1e-5);

  ASSERT_THAT(shell_.run("warpfuse go synthesize b6c96 -o net.bin"), succeeds());
  const std::vector<Json> again =
      replies_in(evaluate("-model net.bin --batch 2 < queries.jsonl",
                          fmt::format("\xef\xbb\xbf\r\n{}", fmt::join(queries, "\r\n \r\n"))));
  ASSERT_EQ(again.size(), 3);
  for (size_t i = 0; i < 3; ++i)
    EXPECT_THAT(numbers(again[i]["policy"]),
                Pointwise(DoubleNear(tolerance()), numbers(replies[i]["policy"])));
}

TEST_P(GoEvaluate, ReportsBadLinesAndAnswersTheRest) {
  const Outcome outcome =
      evaluate("-model b6c96 queries.jsonl --json results.json",
               fmt::format("{{\xff\n\n{}\n{}\n[]\n{}\n", query("a", 5, 5, R"(["B","A1"],["W","A1"])"),
                           query("b", 5, 5, ""), query("c", 29, 29, "")));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("'queries.jsonl', line 1: not valid JSON"), HasSubstr("line 3: moves"),
                    HasSubstr("line 5"), HasSubstr("line 6: boardXSize"), HasSubstr("4 of 5")));
  const std::vector<Json> replies = replies_in(outcome);
  ASSERT_EQ(replies.size(), 5);
  EXPECT_EQ(replies[1]["id"], "a");
  EXPECT_THAT(replies[1]["error"], HasSubstr("Illegal move"));
  EXPECT_EQ(replies[2]["policy"].size(), 26);
  EXPECT_EQ(Json::parse(shell_.read("results.json"))["errors"], 4);
}

TEST_P(GoEvaluate, ShowsTheNetworkAMirroredBoard) {
  const auto ownership = [&](const std::string& flags, const std::string& move) {
    const Outcome outcome =
        evaluate("-model b6c96 queries.jsonl " + flags, query("a", 4, 4, R"(["B",")" + move + "\"]"));
    return numbers(replies_in(outcome).at(0)["whiteOwnership"]);
  };
  std::vector<double> turned = ownership("--symmetry 3", "A2");
  std::ranges::reverse(turned);
  EXPECT_THAT(turned, Pointwise(DoubleNear(2 * tolerance()), ownership("", "D3")));
}

TEST_P(GoEvaluate, GivesKataGosFieldsAndItsOptimisticPolicy) {
  const auto reference = testing::reference_directory();
  if (!reference || !exists(*reference / "go")) GTEST_SKIP() << "no reference folder";
  const std::string folder = absolute(*reference / "go").string();
  const Json row = Json::parse(
      shell_.run(fmt::format("zgrep -m 1 optimisticPolicy '{}/raw/random-b3c32nbt-v15.jsonl.gz'", folder))
          .out);
  const Json reply = Json::parse(
      evaluate(
          fmt::format("-model '{}/models/random-b3c32nbt-v15.bin.gz' --optimism 1 queries.jsonl", folder),
          row["query"].dump())
          .out);
  EXPECT_EQ(reply.size(), row["raw"].size() + 1);
  for (const auto& [key, value] : row["raw"].items()) {
    if (!value.is_number()) continue;
    const double rounding = 5e-4;
    EXPECT_NEAR(reply.at(key), value, rounding + tolerance() * std::max(1.0, std::abs(value.get<double>())))
        << key;
  }
  EXPECT_THAT(numbers(reply["policy"]), Pointwise(DoubleNear(tolerance()), numbers(row["optimisticPolicy"])));
}

}  // namespace
}  // namespace warpfuse::cli
