// Against KataGo's answers, and the queries that they come in.
#include <gtest/gtest.h>

#include "go/rules/query.h"
#include "go_rules/diagrams.h"
#include "go_rules/reference_lines.h"
#include "warpfuse/go/features.h"

namespace warpfuse::go {
namespace {

using nlohmann::json;

std::string joined(const json& rows) {
  std::string text;
  for (const json& row : rows) text += row.get<std::string>() + '\n';
  return text;
}

void expect_check(const Position& position, const json& check) {
  SCOPED_TRACE("turn " + check["turn"].dump());
  const Board& board = position.board();
  EXPECT_EQ(to_string(board), joined(check["board"]));
  EXPECT_EQ(position.to_move(), parse_player(check["toMove"].get<std::string>()));
  EXPECT_EQ(static_cast<int>(position.phase()), check["phase"].get<int>());
  EXPECT_EQ(board.stones_lost(Color::kBlack), check["blackStonesLost"].get<int>());
  EXPECT_EQ(board.stones_lost(Color::kWhite), check["whiteStonesLost"].get<int>());
  EXPECT_EQ(drawn(position.pass_alive(), board), joined(check["passAlive"]));
  if (!check.contains("legal")) return;
  const PointSet legal = position.legal_points();
  EXPECT_EQ(drawn(board, [&](int point) { return legal[point] ? '1' : '0'; }), joined(check["legal"]));
  EXPECT_EQ(drawn(board, [&](int point) { return position.is_legal(point) ? '1' : '0'; }),
            joined(check["legal"]));
}

TEST(Reference, GamesFollowTheSameRules) {
  const std::vector<json> records = testing::go_reference_lines("rules.jsonl.gz");
  if (records.empty()) GTEST_SKIP() << "no reference answers";
  size_t checks = 0;
  for (const json& record : records) {
    SCOPED_TRACE(record["query"]["id"].dump());
    const Game game = game_of(record["query"]);
    EXPECT_EQ(json::parse(to_json_text(game.start.rules())), record["rulesInFull"]);
    std::vector<Position> positions = {game.start};
    for (size_t i = 0; i < game.moves.size(); ++i) {
      Position position = positions.back();
      EXPECT_FALSE(position.is_over()) << i;
      EXPECT_TRUE(position.is_legal(game.moves[i].point)) << i;
      replay_move(game, i, position);
      positions.push_back(position);
    }
    for (const json& check : record["checks"]) expect_check(positions.at(check["turn"].get<size_t>()), check);
    checks += record["checks"].size();
    EXPECT_EQ(positions.back().status(), record["end"] == "scored" ? Status::kScored : Status::kNoResult);
    if (record["end"] == "scored") {
      EXPECT_EQ(positions.back().white_minus_black(), record["whiteMinusBlack"].get<float>());
    }
  }
  EXPECT_EQ(checks, 1194);
}

TEST(Reference, FeaturesAreTheSame) {
  const std::vector<json> records = testing::go_reference_lines("features.jsonl.gz");
  if (records.empty()) GTEST_SKIP() << "no reference answers";
  for (const json& record : records) {
    SCOPED_TRACE(record["query"]["id"].dump());
    const Features features = features_of(position_of(record["query"]));
    for (int plane = 0; plane < kPlanes; ++plane)
      EXPECT_EQ(points_in(features, plane), record["spatial"][plane].get<std::vector<int>>())
          << "plane " << plane;
    for (int i = 0; i < kGlobals; ++i)
      EXPECT_NEAR(features.globals[i], record["global"][i].get<float>(), 1e-5) << "global " << i;
  }
  EXPECT_EQ(records.size(), 242);
}

json query_with(const char* fields) {
  json query = {{"rules", "Chinese"}, {"boardXSize", 9}, {"boardYSize", 7}, {"moves", json::array()}};
  query.merge_patch(json::parse(fields));
  return query;
}

TEST(Query, TakesRulesInEveryForm) {
  const Rules japanese = parse_rules("japanese");
  EXPECT_EQ(rules_of("JAPANESE"), japanese);
  EXPECT_EQ(rules_of("koSIMPLEscoreTERRITORYsui0"), japanese);
  const char* object = R"({"ko": "SIMPLE", "scoring": "TERRITORY", "suicide": false})";
  EXPECT_EQ(rules_of(object), japanese);
  EXPECT_EQ(rules_of(json::parse(object)), japanese);
  EXPECT_EQ(rules_of(json::parse(R"({"hasButton": true})")).komi, 7);
  EXPECT_EQ(rules_of(json::parse(R"({"komi": -2.5})")).komi, -2.5);
}

TEST(Query, OverridesKomiAndBonusAndInfersThePlayer) {
  const Position position = position_of(query_with(
      R"json({"komi": 0.5, "whiteHandicapBonus": "N-1", "initialStones": [["b", "c3"], ["B", "(6, 1)"]]})json"));
  EXPECT_EQ(position.board().at(4 * 9 + 2), Color::kBlack);
  EXPECT_EQ(position.board().at(1 * 9 + 6), Color::kBlack);
  EXPECT_EQ(position.white_bonus(), 1.5);
  EXPECT_EQ(position.to_move(), Color::kWhite);
  EXPECT_EQ(position_of(query_with("{}")).to_move(), Color::kBlack);
  EXPECT_EQ(position_of(query_with(R"({"initialPlayer": "white"})")).to_move(), Color::kWhite);
  EXPECT_EQ(game_of(query_with(R"({"moves": [["W", "A1"]]})")).start.to_move(), Color::kWhite);
}

TEST(Query, TakesBlacksOpeningMovesForHandicap) {
  const json query =
      query_with(R"({"moves": [["B", "C3"], ["B", "G5"], ["B", "C5"], ["W", "G3"], ["B", "E4"]]})");
  EXPECT_EQ(position_of(query).handicap(), 3);
  EXPECT_EQ(position_of(query).turn(), 5);
  EXPECT_EQ(position_of(query).recent_moves(), 3);
}

TEST(Query, ErrorsNameTheFieldAndTheValue) {
  struct Case {
    const char* patch;
    const char* field;
    const char* words;
  };
  for (const auto& [patch, field, words] : std::vector<Case>{
           {R"({"boardXSize": 29})", "boardXSize", "29"},
           {R"({"boardYSize": 4294967305})", "boardYSize", "4294967305"},
           {R"({"boardYSize": "9"})", "boardYSize", "\"9\""},
           {R"({"rules": null})", "rules", "required"},
           {R"({"rules": "klingon"})", "rules", "klingon"},
           {R"({"rules": 3})", "rules", "3"},
           {R"({"rules": "{"})", "rules", "the text"},
           {R"({"rules": {"ko": "SPIGHT"}})", "rules", "SPIGHT"},
           {R"({"rules": {"suicide": [1]}})", "rules", "[1]"},
           {R"({"rules": {"taxes": "ALL"}})", "rules", "taxes"},
           {R"({"komi": 6.25})", "komi", "6.25"},
           {R"({"komi": 1e300})", "komi", "1e+300"},
           {R"({"komi": "six"})", "komi", "six"},
           {R"({"whiteHandicapBonus": "N-2"})", "whiteHandicapBonus", "N-2"},
           {R"({"initialPlayer": "red"})", "initialPlayer", "red"},
           {R"({"initialStones": [["B", "pass"]]})", "initialStones", "pass"},
           {R"({"initialStones": [["B", "A1"], ["W", "A1"]]})", "initialStones", "A1"},
           {R"({"initialStones": [["B", "A1"], ["W", "A2"], ["W", "B1"]]})", "initialStones",
            "A1 has no liberties"},
           {R"({"moves": null})", "moves", "required"},
           {R"({"moves": "A1"})", "moves", "A1"},
           {R"({"moves": [["B"]]})", "moves", "[\"B\"]"},
           {R"({"moves": [["B", "A8"]]})", "moves", "A8"},
           {R"({"moves": [["B", "I1"]]})", "moves", "I1"},
           {R"({"moves": [["B", 17]]})", "moves", "17"},
           {R"({"moves": [["B", "A1"], ["W", "A1"]]})", "moves", "Illegal move 1: A1"},
       }) {
    try {
      position_of(query_with(patch));
      ADD_FAILURE() << "accepted " << patch;
    } catch (const QueryError& error) {
      EXPECT_EQ(error.field(), field) << patch;
      EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
  }
  EXPECT_THROW(position_of(json::array()), QueryError);
}

}  // namespace
}  // namespace warpfuse::go
