// Against KataGo's searches of the same positions. The CPU needs minutes, so it runs only if
// WARPFUSE_SLOW_TESTS is set.
#include <fmt/core.h>

#include "base/os.h"
#include "go/rules/query.h"
#include "go_rules/reference_lines.h"
#include "support/backends.h"
#include "warpfuse/go/model.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {
namespace {

/// Searches of ours, held against KataGo's.
struct Agreement {
  int firsts = 0;
  int among_three = 0;
  std::vector<double> winrate_differences;

  void add(const SearchReport& report, const Board& board, const nlohmann::json& reference) {
    const std::string move = point_name(report.moves.at(0).point, board);
    const nlohmann::json& candidates = reference["candidates"];
    for (size_t i = 0; i < std::min<size_t>(3, candidates.size()); ++i)
      among_three += candidates[i]["move"] == move ? 1 : 0;
    firsts += reference["bestMove"] == move ? 1 : 0;
    winrate_differences.push_back(
        std::abs((1 + report.values.win_minus_loss) / 2 - reference["winrate"].get<double>()));
  }
};

class StrengthTest : public testing::BackendTest {
 protected:
  /// `reference_at` points at KataGo's search within a record.
  void expect_agreement(int visits, int descents, const std::string& reference_at, uint64_t seeds) {
    const std::vector<nlohmann::json> records = testing::go_reference_lines("search.jsonl.gz");
    if (records.empty()) GTEST_SKIP() << "there are no reference answers";
    if (!device().is_gpu() && !os::environment("WARPFUSE_SLOW_TESTS"))
      GTEST_SKIP() << "set WARPFUSE_SLOW_TESTS";
    const Model model = load_model(testing::reference_directory().value() /
                                   "go/models/g170-b6c96-s175395328-d26788732.bin.gz");
    Agreement agreement;
    for (uint64_t seed = 1; seed <= seeds; ++seed) {
      Engine engine({&device(), 1}, model, {.seed = seed});
      Search search(engine);
      for (const nlohmann::json& record : records) {
        const Position position = position_of(record["query"], {}, Cleanup::kPostponed);
        search.start({position, {.descents = descents}, {.visits = visits}});
        search.wait();
        agreement.add(search.report().value(), position.board(),
                      record[nlohmann::json::json_pointer(reference_at)]);
      }
    }
    std::vector<double>& differences = agreement.winrate_differences;
    std::ranges::sort(differences);
    const double median = differences[differences.size() / 2];
    fmt::print(
        "{} visits, {} in flight: of {} moves {} are the reference's and {} among its first three; median "
        "winrate difference {:.4f}\n",
        visits, descents, differences.size(), agreement.firsts, agreement.among_three, median);
    EXPECT_GE(agreement.among_three, 0.85 * static_cast<double>(differences.size()));
    EXPECT_LT(median, 0.03);
  }
};
WARPFUSE_ON_EVERY_BACKEND(StrengthTest);

TEST_P(StrengthTest, AgreesOneDescentAtATime) { expect_agreement(1000, 1, "", 1); }

// A GPU's waves form differently in each run, and 30 moves are too few to tell that from a loss of strength.
TEST_P(StrengthTest, AgreesWithManyInFlight) {
  expect_agreement(8000, 96, "/deep", device().is_gpu() ? 8 : 1);
}

}  // namespace
}  // namespace warpfuse::go
