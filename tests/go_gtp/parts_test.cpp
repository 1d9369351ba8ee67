// What the engine knows without a network: records, clocks, counting and when to give up.
#include <gtest/gtest.h>

#include "base/text.h"
#include "go/gtp/analysis.h"
#include "go/gtp/clock.h"
#include "go/gtp/handicap.h"
#include "go/gtp/outlook.h"
#include "go/gtp/passing.h"
#include "go/gtp/scoring.h"
#include "go/gtp/sgf.h"
#include "warpfuse/io/file.h"

namespace warpfuse::go::gtp {
namespace {

GameRecord new_game(int side = 19) { return {Position(Board(side, side), Rules{}), Cleanup::kPostponed}; }

GameRecord loaded(const std::string& text, int64_t most_moves = kMaxGameMoves + 1) {
  return parse_sgf(text, new_game(), most_moves, {});
}

std::string refusal_of(const std::string& text) {
  try {
    loaded(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "none";
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Sgf, FollowsTheFirstBranchPastCommentsPassesAndLineEnds) {
  const std::string text =
      "\xef\xbb\xbf(\r\n;GM[1]SZ[4:3]KM[ 0.5 ]RU[Japanese]C[a ) ;B[cc\\] "
      "\\\\]\r\nAddBlack[aa:ba]\r\n[ac]AW[dc]"
      ";W[bb]\r\n(;B[tt];W[](;B[cb])(;B[da]))(;B[ca]))(;SZ[9])";
  const GameRecord game = loaded(text);
  EXPECT_EQ(to_string(game.board()), "XX..\n.OX.\nX..O\n");
  EXPECT_EQ(game.moves().size(), 4U);
  EXPECT_EQ(game.moves()[1], (Move{Color::kBlack, kPass}));
  EXPECT_EQ(to_string(game.rules()), "koSIMPLEscoreTERRITORYtaxSEKIsui0komi0.5");
  EXPECT_EQ(loaded(text, 0).position().to_move(), Color::kWhite);
  EXPECT_EQ(to_string(loaded(text, 1).board()), "XX..\n.O..\nX..O\n");
}

TEST(Sgf, SetUpAfterMovesBeginsAnew) {
  const GameRecord game = loaded("(;SZ[3];B[aa];W[bb];AE[aa]AW[cc]PL[W])");
  EXPECT_EQ(to_string(game.board()), "...\n.O.\n..O\n");
  EXPECT_TRUE(game.moves().empty());
  EXPECT_EQ(game.position().to_move(), Color::kWhite);
}

TEST(Sgf, ReadsTheKomiOfOtherTraditions) {
  EXPECT_EQ(loaded("(;KM[3.75])").rules().komi, 7.5);
  EXPECT_EQ(loaded("(;KM[6,5])").rules().komi, 6.5);
  EXPECT_EQ(loaded("(;KM[375]AP[foxwq])").rules().komi, 7.5);
  EXPECT_EQ(loaded("(;KM[]RU[house rules])").rules(), Rules{});
}

TEST(Sgf, NestingHasNoLimit) {
  constexpr int kDepth = 200'000;
  EXPECT_EQ(loaded(repeated("(;", kDepth) + "B[aa]" + repeated(")", kDepth)).moves().size(), 1U);
}

TEST(Sgf, SaysWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "no game"},
      {"(;B[aa]", "no closing ')'"},
      {"(;C[aa\\", "no closing ']'"},
      {"(;SZ[52])", "SZ[52]"},
      {"(;SZ[9:9:9])", "SZ[9:9:9]"},
      {"(" + repeated(";B[]", kMaxGameMoves + 1) + ")", "limit of 10000 moves"},
      {"(;GM[2])", "not a game of Go"},
      {"(;KM[1e9])", "komi"},
      {"(;SZ[9];B[jj])", "not a point of a 9x9 board"},
      {"(;B[aa];W[aa])", "move 2, W[aa]: illegal move"},
      {"(;SZ[2]AB[aa:bb])", "libert"},
      {"(" + repeated(";PL[B]", kMaxSgfValues + 1) + ")", "limit"}};
  for (const auto& [text, words] : cases)
    EXPECT_NE(refusal_of(text).find(words), std::string::npos) << refusal_of(text);
}

TEST(Sgf, WhatIsWrittenReadsBackAndNamesStayText) {
  const GameRecord game = loaded("(;SZ[7:5]KM[-3]RU[aga-button]AB[aa][cc];W[gb];B[];W[ae])");
  const std::string text = to_sgf(game, {.names = {"x];B[bb]C[\n\n", "y\\"}, .result = "W+R"});
  EXPECT_EQ(text.find('\n'), std::string::npos);
  const GameRecord again = loaded(text);
  EXPECT_EQ(again.moves(), game.moves());
  EXPECT_EQ(again.position().key(), game.position().key());
  EXPECT_EQ(again.position().handicap(), 2);
}

TEST(Sgf, OpensWhatTheFirstVersionWrote) {
  const GameRecord game = loaded(io::read_file("tests/go_gtp/version1.sgf", kMaxSgfBytes));
  EXPECT_EQ(to_string(game.board()), ".....\n...X.\nXX...\n.X...\n");
  EXPECT_EQ(to_string(game.rules()), "koSITUATIONALscoreAREAtaxNONEsui0whbN-1fpok1komi0.5");
  EXPECT_EQ(game.position().handicap(), 2);
  EXPECT_EQ(game.moves().at(2), (Move{Color::kWhite, kPass}));
  EXPECT_EQ(game.board().stones_lost(Color::kWhite), 1);
}

TEST(Handicap, FreeStonesAreDistinctUpToAFullBoard) {
  for (const auto& [side, count] : {std::pair(19, 13), {19, 360}, {8, 5}, {2, 3}})
    EXPECT_EQ(Board(side, side, free_handicap(Board(side, side), count)).cells(Color::kBlack).count(), count);
  EXPECT_THROW(free_handicap(Board(2, 2), 4), Error);
  EXPECT_THROW(fixed_handicap(Board(8, 8), 5), Error);
}

Clock clock_of(const std::string& words) {
  Arguments arguments(split(words, ' '));
  return Clock(parse_named_control(arguments));
}

TEST(Clock, LastsALongGameAndUsesMostOfItsTime) {
  constexpr double kLag = 0.2;
  // The board never fills, which is the case in which it hoards the most.
  for (const double increment : {0, 5}) {
    Clock clock = clock_of("fischer 600 " + std::to_string(increment));
    double left = 600;
    for (int move = 0; move < 300; ++move) {
      const double spent = clock.seconds_for_move(Board(19, 19), kLag) + kLag;
      ASSERT_LT(spent, left);
      left += increment - spent;
      clock.charge_move(spent);
    }
    EXPECT_LT(left, 150);
  }
}

TEST(Clock, FillsAPeriodWithoutPassingIt) {
  const Board board(19, 19);
  Clock byo_yomi = clock_of("byoyomi 600 30 5");
  EXPECT_GT(byo_yomi.seconds_for_move(board, 1), 30);
  byo_yomi.set_left(30, 2);
  EXPECT_NEAR(byo_yomi.seconds_for_move(board, 1), 28, 1);

  Clock canadian = clock_of("canadian 0 100 10");
  canadian.set_left(12, 3);
  double spent = 0;
  for (int stone = 0; stone < 3; ++stone) {
    const double seconds = canadian.seconds_for_move(board, 1) + 1;
    canadian.charge_move(seconds);
    spent += seconds;
  }
  EXPECT_NEAR(spent, 11.5, 0.49);
  EXPECT_NEAR(canadian.seconds_for_move(board, 0), 9.5, 0.49);
}

TEST(Clock, KnowsNoLimitCapsAndDebt) {
  const Board board(9, 9);
  for (const char* words : {"none", "canadian 60 1 0", "canadian 0 0 0"}) {
    Clock clock = clock_of(words);
    clock.set_left(0, 0);
    clock.charge_move(100);
    EXPECT_EQ(clock.seconds_for_move(board, 1), kForever) << words;
  }
  EXPECT_LE(clock_of("fischer-capped 600 30 -1 2").seconds_for_move(board, 0), 2);
  Clock late = clock_of("absolute 60");
  late.set_left(-3, 0);
  EXPECT_EQ(late.seconds_for_move(board, 1), 0);
}

TEST(Clock, ObeysTimeLeftWithoutSettings) {
  const Board board(9, 9);
  Clock clock;
  EXPECT_EQ(clock.seconds_for_move(board, 0), kForever);
  clock.set_left(12, 3);
  EXPECT_NEAR(clock.seconds_for_move(board, 0), 3.8, 0.1);
  clock.set_left(60, 0);
  EXPECT_EQ(clock.seconds_for_move(board, 0), clock_of("absolute 60").seconds_for_move(board, 0));
}

TEST(InfoLine, AVariationStopsAtAPostponedCleanupPhase) {
  const Position root(Board(5, 5), parse_rules("japanese"));
  SearchReport report;
  MoveReport& move = report.moves.emplace_back();
  for (const int point : {kPass, kPass, 0}) move.variation.push_back({.point = point});
  EXPECT_TRUE(info_line(report, {}, root, Cleanup::kPostponed, Color::kNone).ends_with("pv pass pass"));
  EXPECT_TRUE(info_line(report, {}, root, Cleanup::kPlayed, Color::kNone).ends_with("pv pass pass A5"));
}

TEST(Parameters, NoLimitCanBeWrittenBack) {
  Parameters parameters{.pondering = {}};
  for (const std::string key : {"maxVisits", "maxPlayouts", "maxTime"}) {
    for (const std::string& name : {key, key + "Pondering"})
      set_parameter(parameters, name, parameter_value(parameters, name));
  }
  for (const SearchLimits& limits : {parameters.search.limits, parameters.pondering}) {
    EXPECT_EQ(limits.visits, SearchLimits{}.visits);
    EXPECT_EQ(limits.playouts, SearchLimits{}.playouts);
    EXPECT_EQ(limits.seconds, kForever);
  }
}

/// X and O are living stones, x and o dead ones, and b and w points that Black and White will own.
struct Diagram {
  Diagram(const std::string& text, const char* rules) : position(Board(2, 2), {}) {
    const std::vector<std::string> rows = split(text, ' ');
    std::vector<Move> stones;
    for (const std::string& row : rows) {
      for (const char mark : row) {
        const auto is_among = [&](std::string_view marks) { return marks.find(mark) != std::string::npos; };
        const auto point = static_cast<int>(report.white_ownership.size());
        if (is_among("XxOo")) stones.push_back({is_among("Xx") ? Color::kBlack : Color::kWhite, point});
        report.white_ownership.push_back(is_among("Oxw") ? 0.95F : is_among("Xob") ? -0.95F : 0);
      }
    }
    position = Position(Board(static_cast<int>(rows[0].size()), static_cast<int>(rows.size()), stones),
                        parse_rules(rules));
  }

  Judgement judgement() const { return judge(position, report.white_ownership); }

  Position position;
  SearchReport report;
};

constexpr const char* kDeadStone = "bbbXOww bobXOww bbbXOww bbbXOww bbbXOww";

TEST(Scoring, CountsDeadStonesAndDameAsEachRuleSetDoes) {
  EXPECT_EQ(Diagram(kDeadStone, "chinese").judgement().dead.count(), 1);
  EXPECT_EQ(Diagram(kDeadStone, "chinese").judgement().white_minus_black, 15 + 7.5 - 20);
  EXPECT_EQ(Diagram(kDeadStone, "japanese").judgement().white_minus_black, 10 + 6.5 - (15 + 1));
  const char* with_dame = "bbX.Oww boXXOww bbbXOww bbbXOww bbbXOww";
  EXPECT_EQ(Diagram(with_dame, "japanese").judgement().white_minus_black, 10 + 6.5 - (13 + 1));
  const char* two_groups = "bbXOwwOXbb bbXOwwOXbb bbXOwwOXbb";
  EXPECT_EQ(Diagram(two_groups, "stone-scoring").judgement().white_minus_black, (12 - 2) + 7.5 - (18 - 4));
}

TEST(Scoring, EyesInSekiCountOnlyWithoutTax) {
  const char* seki = "bX.OwOXbb XXXOOOXbb OOOXXXXbb wwOXbbbbb wwOXbbbbb";
  const Judgement japanese = Diagram(seki, "japanese").judgement();
  EXPECT_EQ(japanese.seki.count(), 4 + 5);
  EXPECT_FALSE(japanese.dame.any());
  EXPECT_EQ(japanese.white_minus_black, 4 + 6.5 - 16);
  EXPECT_EQ(Diagram(seki, "chinese").judgement().white_minus_black, (10 + 5) + 7.5 - (12 + 17));
}

TEST(Passing, IsSettledOnlyWithNothingLeftToWin) {
  Diagram done(kDeadStone, "chinese");
  done.report.values = {.win_minus_loss = 0.99, .lead = 2.5};
  EXPECT_TRUE(is_settled(done.position, done.report));
  done.report.values.win_minus_loss = 0.5;
  EXPECT_FALSE(is_settled(done.position, done.report));
  done.report.values.win_minus_loss = 0.99;
  done.report.white_ownership[5] = 0.3F;
  EXPECT_FALSE(is_settled(done.position, done.report));

  Diagram open_ko("bXbXOww bbXOOww bbXOwww bbXOwww", "chinese");
  open_ko.report.values = {.win_minus_loss = 1, .lead = open_ko.judgement().white_minus_black};
  EXPECT_FALSE(is_settled(open_ko.position, open_ko.report));
}

TEST(Passing, CleanupStartsAtTheLibertiesOfDeadStones) {
  Diagram diagram(kDeadStone, "tromp-taylor");
  EXPECT_TRUE(cleans_up({}, diagram.position));
  EXPECT_FALSE(cleans_up({}, Diagram(kDeadStone, "chinese").position));
  const std::vector<PointSet> candidates = cleanup_candidates(diagram.position, diagram.report);
  ASSERT_EQ(candidates.size(), 2U);
  EXPECT_EQ(candidates[0], PointSet().set(1).set(7).set(9).set(15));
  EXPECT_EQ(candidates[1].count(), 10U);
  diagram.position.set_to_move(Color::kWhite);
  EXPECT_TRUE(cleanup_candidates(diagram.position, diagram.report).empty());
}

TEST(Outlook, ResignsAfterEnoughBadTurnsButNotOverAHandicap) {
  const SearchValues white_loses{.win_minus_loss = -0.99, .lead = -20};
  const ResignationSettings allowed{.is_allowed = true, .turns = 2};
  const Position even(Board(19, 19), {}, Color::kWhite);
  Outlook outlook;
  outlook.add(even, white_loses);
  EXPECT_FALSE(outlook.should_resign(even, allowed));
  outlook.add(even, white_loses);
  EXPECT_TRUE(outlook.should_resign(even, allowed));
  EXPECT_FALSE(outlook.should_resign(even, {.turns = 2}));
  EXPECT_FALSE(outlook.should_resign(even, {.is_allowed = true, .turns = 2, .least_deficit_points = 25}));
  EXPECT_FALSE(outlook.should_resign(even, {.is_allowed = true, .turns = 2, .least_moves_per_point = 0.1}));
  const Position handicap(Board(19, 19, fixed_handicap(Board(19, 19), 4)), {}, Color::kWhite);
  EXPECT_FALSE(outlook.should_resign(handicap, allowed));
  outlook.rewind_to(0);
  EXPECT_FALSE(outlook.should_resign(even, allowed));
}

TEST(Outlook, SearchesLessWhenWinningOrAfterPasses) {
  const SearchFactors factors{
      .after_one_pass = 0.5, .after_two_passes = 0.25, .when_winning = 0.4, .winning_threshold = 0.5};
  GameRecord game = new_game();
  Outlook outlook;
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(outlook.search_factor(game, Color::kBlack, factors), 1);
    outlook.add(game.position(), {.win_minus_loss = -0.75});
  }
  EXPECT_DOUBLE_EQ(outlook.search_factor(game, Color::kBlack, factors), 0.7);
  for (const double expected : {0.5, 0.25}) {
    game.play({Color::kBlack, kPass});
    EXPECT_EQ(outlook.search_factor(game, Color::kWhite, factors), expected);
    game.play({Color::kWhite, game.position().turn()});
  }
}

}  // namespace
}  // namespace warpfuse::go::gtp
