#include "warpfuse/go/search.h"

#include <atomic>
#include <numbers>
#include <thread>

#include "go/bench/rules_benchmarks.h"
#include "go/search/utility.h"
#include "support/backends.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go {
namespace {

Position empty_board(int width, int height, const char* rules = "chinese") {
  return {Board(width, height), parse_rules(rules)};
}

Position after(Position position, std::initializer_list<const char*> moves) {
  for (const char* move : moves) position.play(parse_point(move, position.board()).value());
  return position;
}

int64_t edge_visits(const SearchReport& report) {
  int64_t sum = 0;
  for (const MoveReport& move : report.moves) sum += move.symmetry_of ? 0 : move.edge_visits;
  return sum;
}

class SearchTest : public testing::BackendTest {
 protected:
  Engine& engine(const EngineOptions& options = {}) {
    static const Model model = synthetic_model(ModelShape{.channels = 8, .blocks = 1});
    // More threads would only wait for each other on so small a network.
    const Device one_thread = device().is_gpu() ? device() : Device({.device = "cpu", .threads = 1});
    if (!engine_) engine_.emplace(std::span(&one_thread, 1), model, options);
    return *engine_;
  }

  static SearchReport finish(Search& search, SearchRequest request, const ReportOptions& options = {}) {
    search.start(std::move(request));
    search.wait();
    return search.report(options).value();
  }

  SearchReport finish(SearchRequest request, const ReportOptions& options = {}) {
    Search search(engine());
    return finish(search, std::move(request), options);
  }

 private:
  std::optional<Engine> engine_;
};
WARPFUSE_ON_EVERY_BACKEND(SearchTest);

TEST(Saturation, IsTheMeanOverANormalDistribution) {
  std::mt19937 random(1);
  for (const double deviation : {0.0, 0.3, 1.0, 3.0}) {
    for (const double mean : {-40.0, -1.0, 0.0, 0.05, 0.7, 4.0}) {
      constexpr int kPairs = 20'000;
      double sum = 0;
      for (int i = 0; i < kPairs; ++i) {
        const double noise = deviation * std::normal_distribution()(random);
        sum += std::atan(mean + noise) + std::atan(mean - noise);
      }
      EXPECT_NEAR(expected_saturation(mean, deviation), sum / kPairs / std::numbers::pi, 0.005)
          << mean << " " << deviation;
    }
  }
}

TEST_P(SearchTest, OneVisitIsTheNetworksEvaluation) {
  const Position position = after(empty_board(7, 5), {"C3", "E2"});
  const Logits logits = engine({.varies_symmetry = false}).evaluate(features_of(position));
  const Evaluation expected = evaluation_of(logits, position, engine().model());
  const SearchReport report = finish({position, {.root_policy_optimism = 0}, {.visits = 1}},
                                     {.least_moves = 3, .wants_ownership = true});
  EXPECT_EQ(report.visits, 1);
  EXPECT_NEAR(report.values.win_minus_loss, expected.white_win - expected.white_loss, 1e-9);
  EXPECT_NEAR(report.values.lead, expected.white_lead, 1e-9);
  for (int point = 0; point < 35; ++point) {
    EXPECT_NEAR(report.policy[point], expected.policy[point], 1e-4);
    EXPECT_NEAR(report.white_ownership[point], expected.white_ownership[point], 3e-4);
  }
  ASSERT_EQ(report.moves.size(), 3);
  EXPECT_EQ(report.moves[0].prior, std::ranges::max(report.policy));
}

TEST_P(SearchTest, MakesExactlyItsVisitsWithAnyDescentsAndRules) {
  std::mt19937 random(1);
  const std::array rules = {"chinese", "japanese", "tromp-taylor", "aga-button"};
  for (int i = 0; i < 40; ++i) {
    Position position = empty_board(2 + i % 5, 2 + i % 7, rules[i % 4]);
    for (auto moves = random() % 30; moves > 0; --moves) {
      const int point = static_cast<int>(random() % (position.board().points() + 1)) - 1;
      if (position.is_legal(point)) position.play(point);
    }
    const auto visits = static_cast<int64_t>(2 + random() % 400);
    const SearchParams params{.descents = 1 << i % 8,
                              .merges_transpositions = i % 9 != 0,
                              .wide_root_noise = i % 3 * 0.04,
                              .fills_dame_before_pass = true};
    const SearchReport report = finish({position, params, {.visits = visits}},
                                       {.wants_ownership = true, .wants_moves_ownership = true});
    SCOPED_TRACE(i);
    ASSERT_EQ(report.visits, visits);
    ASSERT_EQ(edge_visits(report), visits - 1);
    ASSERT_LE(std::abs(report.values.win_minus_loss), 1);
    for (const float owned : report.white_ownership) ASSERT_LE(std::abs(owned), 1.001);
    for (const MoveReport& move : report.moves) {
      ASSERT_TRUE(position.is_legal(move.point));
      ASSERT_TRUE(std::isfinite(move.values.utility + move.utility_radius + move.play_weight));
      Position line = position;
      for (const VariationStep& step : move.variation) ASSERT_NO_THROW(line.play(step.point));
    }
  }
}

// The network knows nothing, so only the results of games can tell.
TEST_P(SearchTest, PassesOnlyIfThatWins) {
  for (const float komi : {-20.5F, 20.5F}) {
    Position position = after(empty_board(3, 3, "tromp-taylor"), {"B2", "pass"});
    position.set_komi(komi);
    const SearchReport report =
        finish({position, {.is_conservative_pass = false, .wide_root_noise = 0.5}, {.visits = 1000}});
    const MoveReport& pass = *std::ranges::find(report.moves, kPass, &MoveReport::point);
    EXPECT_DOUBLE_EQ(pass.values.score, komi - 9);
    EXPECT_DOUBLE_EQ(pass.values.win_minus_loss, komi > 0 ? 1 : -1);
    EXPECT_EQ(report.moves[0].point == kPass, komi < 0);
  }
}

TEST_P(SearchTest, KeepsWhatItKnowsOfLaterPositions) {
  Position position = after(empty_board(5, 5), {"B2", "C4"});
  Search search(engine());
  const SearchReport first = finish(search, {position, {}, {.visits = 500}});
  const SearchReport more = finish(search, {position, {}, {.playouts = 100}});
  EXPECT_EQ(more.visits, first.visits + 99);

  const std::vector<VariationStep>& line = more.moves[0].variation;
  position.play(line[0].point);
  position.play(line[1].point);
  EXPECT_EQ(finish(search, {position, {}, {.visits = 1}}).visits, line[1].visits);
  position.set_komi(0.5);
  EXPECT_EQ(finish(search, {position, {}, {.visits = 1}}).visits, 1);
  finish(search, {position, {}, {.visits = 50}});
  EXPECT_EQ(finish(search, {position, {.playout_doubling_advantage = 1}, {.visits = 1}}).visits, 1);
}

TEST_P(SearchTest, SearchesSymmetricMovesOnceAndReportsAll) {
  const SearchReport report = finish({empty_board(5, 5), {.wide_root_noise = 2}, {.visits = 300}});
  EXPECT_EQ(report.moves.size(), 26);
  EXPECT_EQ(std::ranges::count(report.moves, std::optional<int>(), &MoveReport::symmetry_of), 6 + 1);
}

TEST_P(SearchTest, AvoidsMovesToTheirDepth) {
  SearchRequest request{empty_board(4, 4), {}, {.visits = 400}};
  for (int point = kPass; point < 16; ++point) {
    if (point != 5) request.avoided.push_back({{Color::kBlack, point}, 1});
    if (point != 6) request.avoided.push_back({{Color::kWhite, point}, 2});
  }
  const SearchReport report = finish(request);
  ASSERT_EQ(report.moves.size(), 1);
  EXPECT_EQ(report.moves[0].variation.at(0).point, 5);
  EXPECT_EQ(report.moves[0].variation.at(1).point, 6);
  EXPECT_EQ(report.moves[0].variation.at(1).edge_visits, 398);

  request.avoided.push_back({{Color::kBlack, 5}, 1});
  EXPECT_TRUE(finish(request).moves.empty());
}

TEST_P(SearchTest, TheCacheSavesEvaluationsUntilItIsCleared) {
  const SearchRequest request{middle_games(1, 9, 9, 1)[0], {.descents = 1}, {.visits = 200}};
  const int64_t idle_bytes = engine().memory_bytes();
  const int64_t evaluations = finish(request).evaluations;
  EXPECT_EQ(engine().counts().evaluations, evaluations);
  EXPECT_LT(finish(request).evaluations, evaluations / 20);
  engine().clear_cache();
  EXPECT_EQ(engine().memory_bytes(), idle_bytes);
  EXPECT_EQ(finish(request).evaluations, evaluations);
}

TEST_P(SearchTest, StaysWithinItsMemory) {
  constexpr int64_t kBytes = 4 << 20;
  Search search(engine({.max_memory_bytes = kBytes}));
  search.start({middle_games(1, 9, 9, 1)[0], {.descents = 16}, {.visits = 12'000}});
  int64_t most_bytes = 0;
  while (!search.wait(0.002)) most_bytes = std::max(most_bytes, engine().memory_bytes());
  const SearchReport report = search.report().value();
  EXPECT_EQ(report.visits, 12'000);
  EXPECT_GT(report.evaluations * 900, 2 * kBytes) << "all of it would have fitted";
  EXPECT_LE(most_bytes, kBytes);
}

TEST_P(SearchTest, ManySearchesEachEndOnce) {
  const std::vector<Position> positions = middle_games(50, 7, 7, 1);
  std::atomic<int> ends = 0;
  Engine& shared = engine();
  {
    std::vector<std::jthread> owners;
    owners.reserve(4);
    for (uint32_t owner = 0; owner < 4; ++owner) {
      owners.emplace_back([&, owner] {
        std::mt19937 random(owner);
        Search search(shared);
        for (int i = 0; i < 100; ++i) {
          search.start({positions[random() % 50], {.descents = 8}, {.visits = i % 2 == 0 ? 30 : INT64_MAX}},
                       [&] { ++ends; });
          search.wait(static_cast<double>(random() % 4) * 3e-4);
          if (const auto report = search.report()) {
            EXPECT_EQ(edge_visits(*report), report->visits - 1);
          }
          if (i % 7 == 0) search.clear();
        }
      });
    }
  }
  EXPECT_EQ(ends, 400);
}

TEST_P(SearchTest, RefusesBadSettingsAndGoesOn) {
  Search search(engine());
  const Position position = empty_board(5, 5);
  EXPECT_THROW(search.start({position, {.descents = -1}}), ConfigError);
  EXPECT_THROW(search.start({position, {.exploration = NAN}}), ConfigError);
  EXPECT_THROW(search.start({position, {}, {}, {{{Color::kBlack, 25}}}}), ConfigError);
  EXPECT_FALSE(search.report());
  EXPECT_GE(finish(search, {position, {}, {.seconds = 0}}).visits, 2);
}

TEST(ChooseMove, FollowsThePlayWeightsAtItsTemperature) {
  const SearchReport report{
      .moves = {{.point = 1, .play_weight = 30}, {.point = 2, .play_weight = 10}, {.point = 3}}};
  std::mt19937_64 random(1);
  const auto share_of_second = [&](int turn) {
    int count = 0;
    for (int i = 0; i < 4000; ++i) count += choose_move(report, {}, turn, kMaxPoints, random) - 1;
    return count / 4000.0;
  };
  EXPECT_NEAR(share_of_second(0), 1.0 / (1 + 3 * 3), 0.015);
  EXPECT_EQ(share_of_second(300), 0);
}

}  // namespace
}  // namespace warpfuse::go
