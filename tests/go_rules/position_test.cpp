// Positions made by hand, each for one rule.
#include <gtest/gtest.h>

#include "go/rules/inputs.h"
#include "go_rules/diagrams.h"
#include "warpfuse/go/features.h"

namespace warpfuse::go {
namespace {

int point_of(const Position& position, std::string_view name) {
  return parse_point(name, position.board()).value();
}

bool allows(const Position& position, std::string_view name) {
  return position.is_legal(point_of(position, name));
}

Position after(Position position, std::string_view moves, Cleanup cleanup = Cleanup::kPlayed) {
  for (const std::string& name : split(moves, ' ')) {
    EXPECT_TRUE(allows(position, name)) << name;
    position.play(point_of(position, name), cleanup);
  }
  return position;
}

Position start(std::string_view diagram, std::string_view rules, Color to_move = Color::kBlack) {
  return {board_of(diagram), parse_rules(rules), to_move};
}

Position empty(int side, std::string_view rules) { return {Board(side, side), parse_rules(rules)}; }

std::string names_in(const Position& position, int plane, const FeatureOptions& options = {}) {
  std::string names;
  for (const int point : points_in(features_of(position, options), plane))
    names += (names.empty() ? "" : " ") + point_name(point, position.board());
  return names;
}

float global_of(const Position& position, int index, const FeatureOptions& options = {}) {
  return features_of(position, options).globals[index];
}

/// Black takes at C2, and White takes back at B2.
constexpr std::string_view kKo = "..... .XO.. XO.O. .XO..";

TEST(Rules, NamesMeanWhatTheyDoInKataGo) {
  for (const auto& [names, compact] : {
           std::pair{"Tromp-Taylor,tromp_taylor,TrompTaylor", "koPOSITIONALscoreAREAtaxNONEsui1komi7.5"},
           {"chinese", "koSIMPLEscoreAREAtaxNONEsui0whbNfpok1komi7.5"},
           {"Chinese-OGS,chinese_kgs", "koPOSITIONALscoreAREAtaxNONEsui0whbNfpok1komi7.5"},
           {" Japanese ,KOREAN", "koSIMPLEscoreTERRITORYtaxSEKIsui0komi6.5"},
           {"AGA,bga,french", "koSITUATIONALscoreAREAtaxNONEsui0whbN-1fpok1komi7.5"},
           {"aga-button", "koSITUATIONALscoreAREAtaxNONEsui0button1whbN-1fpok1komi7"},
           {"New Zealand,nz", "koSITUATIONALscoreAREAtaxNONEsui1fpok1komi7"},
           {"stone-scoring,ancient-area", "koSIMPLEscoreAREAtaxALLsui0fpok1komi7.5"},
           {"ancient-territory", "koSIMPLEscoreTERRITORYtaxALLsui0komi6.5"},
           {"ing,goe", "koPOSITIONALscoreAREAtaxNONEsui1fpok1komi7.5"},
       }) {
    for (const std::string& name : split(names, ',')) {
      EXPECT_EQ(to_string(parse_rules(name)), compact) << name;
      EXPECT_EQ(parse_rules(compact), parse_rules(name)) << name;
    }
  }
  for (const char* text : {"", "go", "koSIMPLEtax", "sui2", "komi", "komi7.3", "komi401", "kominan"})
    EXPECT_THROW(parse_rules(text), ConfigError) << text;
}

TEST(Board, NamesItsPointsAndRefusesOthers) {
  const Board board(19, 5);
  for (int point = kPass; point < board.points(); ++point)
    EXPECT_EQ(parse_point(point_name(point, board), board), point);
  EXPECT_EQ(point_name(8, board), "J5");
  EXPECT_EQ(parse_point("t1", board), 94);
  EXPECT_EQ(parse_point("(18,4)", board), 94);
  for (const char* text :
       {"", "A", "A0", "A6", "I1", "U1", "A-9223372036854775808", "()", "(19,0)", "(1,2,3)"})
    EXPECT_EQ(parse_point(text, board), std::nullopt) << text;
  EXPECT_THROW(Board(1, 9), ConfigError);
  EXPECT_THROW(Board(9, 20), ConfigError);
  EXPECT_THROW(board_of("XO O."), ConfigError);
}

TEST(Position, RefusesOnlyWhatCannotBePlaced) {
  Position position = start(".O. O.. ...", "chinese");
  const Key key = position.key();
  for (const int point : {0, 1, -2, 9}) {
    EXPECT_FALSE(position.is_legal(point));
    EXPECT_THROW(position.play(point), Error);
  }
  EXPECT_EQ(position.key(), key);

  Position ko = after(start(kKo, "chinese"), "C2");
  EXPECT_FALSE(allows(ko, "B2"));
  ko.play(point_of(ko, "B2"));
  EXPECT_EQ(to_string(ko.board()), to_string(board_of(kKo)));
}

TEST(Position, SuicideOfTwoStonesDependsOnTheRules) {
  EXPECT_FALSE(allows(start("X.O. OO.. ....", "chinese"), "B3"));
  const Position position = after(start("X.O. OO.. ....", "new-zealand"), "B3");
  EXPECT_EQ(to_string(position.board()), lines("..O. OO.. ...."));
  EXPECT_EQ(position.board().stones_lost(Color::kBlack), 2);
}

TEST(Position, AKoWaitsForAnExchange) {
  const Position taken = after(start(kKo, "japanese"), "C2");
  EXPECT_EQ(names_in(taken, plane::kKoBan), "B2");
  EXPECT_TRUE(allows(after(taken, "E4 A4"), "B2"));
}

TEST(Position, SuperkoRulesDifferOnWhoseTurnItWas) {
  // Black gives two stones and takes one, which brings the board back with White to move.
  const auto may_take_back = [](std::string_view rules) {
    return allows(after(start(".X.O. XOOO. XX...", rules), "C3 A3"), "B3");
  };
  EXPECT_TRUE(may_take_back("koSIMPLE"));
  EXPECT_TRUE(may_take_back("koSITUATIONAL"));
  EXPECT_FALSE(may_take_back("koPOSITIONAL"));
}

TEST(Position, ATripleKoHasNoResultUnlessSuperkoForbidsIt) {
  constexpr std::string_view kTripleKo = ".XO.. XO.O. .XO.. .XO.. X.XO. .XO.. .XO.. XO.O. .XO..";
  const Position once = after(start(kTripleKo, "japanese"), "C8 B5 C2 B8 C5 B2");
  EXPECT_EQ(after(once, "C8 B5 C2 B8 C5").status(), Status::kPlaying);
  EXPECT_EQ(after(once, "C8 B5 C2 B8 C5 B2").status(), Status::kNoResult);
  EXPECT_EQ(names_in(after(start(kTripleKo, "aga"), "C8 B5 C2 B8 C5"), plane::kKoBan), "B5 B2");
}

TEST(Position, CleanupBlocksARecaptureUntilAPassForKo) {
  const Position taken = after(start(kKo, "japanese"), "pass pass C2");
  EXPECT_EQ(taken.phase(), Phase::kFirstCleanup);
  EXPECT_EQ(names_in(taken, plane::kRecaptureBlock), "C2");
  for (const char* move : {"B2", "C2"}) {
    EXPECT_TRUE(taken.is_pass_for_ko(point_of(taken, move)));
    const Position lifted = after(taken, move);
    EXPECT_EQ(lifted.board().hash(), taken.board().hash());
    EXPECT_EQ(lifted.white_bonus(), taken.white_bonus());
    EXPECT_EQ(names_in(lifted, plane::kRecaptureBlock), "");
    // Black may not take the same ko twice on the same board.
    const Position again = after(lifted, "pass B2 C2 pass");
    EXPECT_EQ(to_string(again.board()), to_string(board_of(kKo)));
    EXPECT_FALSE(allows(again, "C2"));
  }
}

TEST(Position, PassesEndPhasesAndTheGame) {
  EXPECT_EQ(after(empty(5, "chinese"), "pass pass").status(), Status::kScored);
  EXPECT_EQ(after(empty(5, "chinese"), "pass pass C3").status(), Status::kPlaying);
  const Position second = after(empty(5, "japanese"), "C3 pass pass pass pass");
  EXPECT_EQ(second.phase(), Phase::kSecondCleanup);
  EXPECT_EQ(names_in(second, plane::kOtherCleanupStone), "C3");
  EXPECT_EQ(after(second, "pass pass").status(), Status::kScored);

  const Position postponed = after(empty(5, "japanese"), "C3 pass pass", Cleanup::kPostponed);
  EXPECT_EQ(postponed.status(), Status::kPastPhaseEnd);
  EXPECT_EQ(postponed.phase(), Phase::kMain);
  EXPECT_EQ(after(postponed, "B2").recent_moves(), 2);
}

TEST(Position, TheFirstPassTakesTheButton) {
  const Position taken = after(empty(5, "aga-button"), "pass");
  EXPECT_EQ(global_of(empty(5, "aga-button"), global::kButton), 1);
  EXPECT_EQ(global_of(taken, global::kButton), 0);
  EXPECT_EQ(after(taken, "pass").status(), Status::kPlaying);
  EXPECT_EQ(after(taken, "pass pass").white_minus_black(), 6.5);
}

TEST(Position, HandicapEarnsWhiteItsBonus) {
  constexpr std::string_view kThree = "X.X ... ..X";
  EXPECT_EQ(start(kThree, "chinese").white_bonus(), 7.5 + 3);
  EXPECT_EQ(start(kThree, "aga").white_bonus(), 7.5 + 2);
  EXPECT_EQ(start(kThree, "tromp-taylor").white_bonus(), 7.5);
  EXPECT_EQ(start("X.X .O. ..X", "chinese").handicap(), 0);
  EXPECT_EQ(after(empty(5, "chinese"), "A1 pass B2 C3 D4").handicap(), 2);
  const Position literal(Board(5, 5), parse_rules("chinese"), Color::kBlack,
                         {.opening_moves_are_handicap = false});
  EXPECT_EQ(after(literal, "A1 pass B2").handicap(), 0);
}

TEST(Score, CountsAreaTerritoryAndTax) {
  // Black has 4 points and 8 stones in one group; White has 8 and 12 in two.
  constexpr std::string_view kWalls = ".OOX.XO. .OOX.XO. .OOX.XO. .OOX.XO.";
  EXPECT_EQ(start(kWalls, "scoreAREA komi0").white_minus_black(), 20 - 12);
  EXPECT_EQ(start(kWalls, "scoreAREA taxALL komi0").white_minus_black(), 16 - 10);
  EXPECT_EQ(start(kWalls, "scoreTERRITORY komi0").white_minus_black(), 8 - 4);
  EXPECT_EQ(start(kWalls, "scoreTERRITORY taxALL komi0").white_minus_black(), 4 - 2);
  // Filling one's own territory costs a point, except in the second cleanup.
  const Position territory = start(kWalls, "scoreTERRITORY komi0");
  EXPECT_EQ(after(territory, "E1").white_minus_black(), 5);
  EXPECT_EQ(after(territory, "pass pass pass pass E1").white_minus_black(), 4);
}

TEST(Score, TaxesEyesInSeki) {
  constexpr std::string_view kSeki = ".X.O. XXXOO";
  const Position free = start(kSeki, "taxNONE"), taxed = start(kSeki, "taxSEKI");
  EXPECT_EQ(drawn(free.owners(), free.board()), lines("XX.OO XXXOO"));
  EXPECT_EQ(drawn(taxed.owners(), taxed.board()), lines(".X.O. XXXOO"));
}

TEST(Score, SuicideCanOpenAnEye) {
  // White can fill the corner, die, and start again with a liberty that Black does not touch.
  constexpr std::string_view kCorner = "O.X.X .XXXX XX... .....";
  const Position safe = start(kCorner, "chinese"), unsafe = start(kCorner, "tromp-taylor");
  EXPECT_EQ(drawn(safe.pass_alive(), safe.board()), lines("XXXXX XXXXX XX... ....."));
  EXPECT_EQ(drawn(unsafe.pass_alive(), unsafe.board()), lines("..... ..... ..... ....."));
  EXPECT_EQ(names_in(safe, plane::kOtherArea), "");
  EXPECT_EQ(names_in(safe, plane::kOtherArea, {.pass_alive_assumes_suicide = true}), "A4");
  const Position as_if(safe.board(), safe.rules(), Color::kBlack, {.pass_alive_assumes_suicide = true});
  EXPECT_EQ(as_if.white_minus_black(), unsafe.white_minus_black());
}

TEST(Features, ALadderAcrossTheBoardDependsOnItsBreaker) {
  const Position chase = after(empty(19, "chinese"), "C4 D4 D3 R3 E3 C17");
  EXPECT_EQ(names_in(chase, plane::kLadder), "D4");
  EXPECT_EQ(names_in(chase, plane::kLadderStart), "D5");
  const Position broken = after(chase, "K3 Q16");
  EXPECT_EQ(names_in(broken, plane::kLadder), "");
  EXPECT_EQ(names_in(broken, plane::kLadder + 1), "D4");
  EXPECT_EQ(names_in(after(chase, "D5"), plane::kLadder), "D4");
}

TEST(Features, KomiIsTheMoversAndHasAParity) {
  Position position = empty(9, "chinese");
  for (const auto& [komi, parity] : {std::pair{7.0F, 0.0F}, {7.5F, -0.5F}, {6.5F, 0.5F}, {6.0F, 0.0F}}) {
    position.set_komi(komi);
    EXPECT_FLOAT_EQ(global_of(position, global::kKomi), -komi / 20);
    EXPECT_EQ(global_of(position, global::kKomiParity), parity);
  }
  EXPECT_FLOAT_EQ(global_of(position, global::kKomi, {.draw_value_for_white = 0.75}), -6.25F / 20);
  position.set_komi(400);
  EXPECT_FLOAT_EQ(global_of(position, global::kKomi), -(81.0F + 20) / 20);
  EXPECT_FLOAT_EQ(global_of(empty(9, "chinese"), global::kKomi, {.draw_value_for_white = 0.75}), -7.5F / 20);
}

TEST(Features, GlobalsSpellOutTheRules) {
  const auto globals = [](const Position& position, const FeatureOptions& options) {
    const Features features = features_of(position, options);
    return std::vector<float>(features.globals, features.globals + kGlobals);
  };
  EXPECT_EQ(
      globals(after(empty(4, "koSITUATIONAL taxSEKI komi10"), "pass"), {.playout_doubling_advantage = -1.5}),
      (std::vector<float>{1, 0, 0, 0, 0, 0.5, 1, -0.5, 1, 0, 1, 0, 0, 0, 1, 1, -0.75, 0, 0}));
  EXPECT_EQ(globals(after(empty(4, "koPOSITIONAL scoreTERRITORY taxALL sui0 komi5"), "pass pass"), {}),
            (std::vector<float>{0, 0, 0, 0, 0, -0.25, 1, 0.5, 0, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0}));
}

TEST(Features, OptionsHideThatAPassWouldEndTheGame) {
  const auto sees_the_end = [](std::string_view rules, const FeatureOptions& options) {
    const Position position = after(empty(5, rules), "C3 pass");
    const bool sees = global_of(position, global::kPassEndsPhase, options) == 1;
    EXPECT_EQ(names_in(position, plane::kLastMove + 1, options), sees ? "C3" : "");
    return sees;
  };
  EXPECT_TRUE(sees_the_end("tromp-taylor", {}));
  EXPECT_FALSE(sees_the_end("tromp-taylor", {.is_conservative_pass = true}));
  EXPECT_FALSE(sees_the_end("chinese", {}));
  EXPECT_TRUE(sees_the_end("japanese", {.is_conservative_pass = true}));
  EXPECT_TRUE(sees_the_end("komi24.5", {.has_passing_hacks = true}));
  EXPECT_FALSE(sees_the_end("komi25", {.has_passing_hacks = true}));
}

TEST(Features, HistoryStopsAtTheLimit) {
  const Position position = after(empty(5, "chinese"), "A1 B2 C3");
  EXPECT_EQ(names_in(position, plane::kLastMove + 1, {.max_history = 2}), "B2");
  EXPECT_EQ(names_in(position, plane::kLastMove + 2, {.max_history = 2}), "");
  EXPECT_EQ(names_in(position, plane::kLastMove + 2), "A1");
}

TEST(Keys, JoinTranspositionsAndNothingElse) {
  const Position position = after(empty(5, "chinese"), "A1 B2 C3 D4");
  EXPECT_EQ(evaluation_key(position), evaluation_key(after(empty(5, "chinese"), "C3 D4 A1 B2")));
  Position other_komi = position;
  other_komi.set_komi(7);
  const std::vector<Key> keys = {evaluation_key(position),
                                 evaluation_key(position, {.playout_doubling_advantage = 1}),
                                 evaluation_key(position, {.max_history = 0}),
                                 evaluation_key(position, {.pass_alive_assumes_suicide = true}),
                                 evaluation_key(other_komi),
                                 evaluation_key(other_komi, {.draw_value_for_white = 0}),
                                 evaluation_key(after(position, "pass")),
                                 evaluation_key(after(position, "pass"), {.is_conservative_pass = true}),
                                 evaluation_key(after(position, "pass pass")),
                                 evaluation_key(after(empty(5, "aga"), "A1 B2 C3 D4")),
                                 evaluation_key(empty(5, "chinese")),
                                 evaluation_key(empty(6, "chinese"))};
  for (const Key& key : keys) EXPECT_EQ(std::count(keys.begin(), keys.end(), key), 1);
}

TEST(Symmetries, FlipBeforeTheyTranspose) {
  // The point (1, 0) of a board 4 wide and 3 high.
  const std::array<int, kSymmetries> images = {1, 9, 2, 10, 3, 5, 6, 8};
  for (int symmetry = 0; symmetry < kSymmetries; ++symmetry) {
    EXPECT_EQ(transformed_point(1, 4, 3, symmetry), images[symmetry]);
    EXPECT_EQ(transformed_point(kPass, 4, 3, symmetry), kPass);
  }
}

}  // namespace
}  // namespace warpfuse::go
