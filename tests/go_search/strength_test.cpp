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

class StrengthTest : public testing::BackendTest {
 protected:
  /// `reference_at` points at KataGo's search within a record.
  void expect_agreement(int visits, int descents, const std::string& reference_at) {
    const std::vector<nlohmann::json> records = testing::go_reference_lines("search.jsonl.gz");
    if (records.empty()) GTEST_SKIP() << "there are no reference answers";
    if (!device().is_gpu() && !os::environment("WARPFUSE_SLOW_TESTS"))
      GTEST_SKIP() << "set WARPFUSE_SLOW_TESTS";
    Engine engine({&device(), 1}, load_model(testing::reference_directory().value() /
                                             "go/models/g170-b6c96-s175395328-d26788732.bin.gz"));
    Search search(engine);
    int firsts = 0, among_three = 0;
    std::vector<double> differences;
    for (const nlohmann::json& record : records) {
      const nlohmann::json& reference = record[nlohmann::json::json_pointer(reference_at)];
      const Position position = position_of(record["query"], {}, Cleanup::kPostponed);
      search.start({position, {.descents = descents}, {.visits = visits}});
      search.wait();
      const SearchReport report = search.report().value();
      const std::string move = point_name(report.moves.at(0).point, position.board());
      const nlohmann::json& candidates = reference["candidates"];
      for (size_t i = 0; i < std::min<size_t>(3, candidates.size()); ++i)
        among_three += candidates[i]["move"] == move ? 1 : 0;
      firsts += reference["bestMove"] == move ? 1 : 0;
      differences.push_back(
          std::abs((1 + report.values.win_minus_loss) / 2 - reference["winrate"].get<double>()));
    }
    std::ranges::sort(differences);
    const double median = differences[differences.size() / 2];
    fmt::print(
        "{} visits, {} in flight: of {} moves {} are the reference's and {} among its first three; median "
        "winrate difference {:.4f}\n",
        visits, descents, records.size(), firsts, among_three, median);
    EXPECT_GE(among_three, 0.85 * static_cast<double>(records.size()));
    EXPECT_LT(median, 0.03);
  }
};
WARPFUSE_ON_EVERY_BACKEND(StrengthTest);

TEST_P(StrengthTest, AgreesOneDescentAtATime) { expect_agreement(1000, 1, ""); }
TEST_P(StrengthTest, AgreesWithManyInFlight) { expect_agreement(8000, 96, "/deep"); }

}  // namespace
}  // namespace warpfuse::go
