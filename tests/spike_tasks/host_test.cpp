// What needs no running network: pattern tables, Rubicon's arithmetic and the maze.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "spike/tasks/delimited_text.h"
#include "spike/tasks/layers.h"
#include "spike/tasks/maze.h"
#include "spike/tasks/random_patterns.h"
#include "support/files.h"
#include "warpfuse/io/file.h"

namespace warpfuse::spike {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Model model_of(std::vector<int> input_shape, std::vector<int> output_shape) {
  return {
      .name = "toy",
      .layers = {{.name = "Input", .shape = std::move(input_shape), .params = {.type = LayerType::kInput}},
                 {.name = "Hidden", .shape = {1, 2}},
                 {.name = "V1_0", .shape = std::move(output_shape), .params = {.type = LayerType::kTarget}}}};
}

PatternTable table_from(std::string_view text, const Model& model = model_of({2, 2}, {1, 2})) {
  const testing::TemporaryDirectory folder;
  io::write_file(folder / "table.csv", text);
  return read_patterns(folder / "table.csv", model);
}

TEST(PatternFile, ReadsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "Name,Input_0,Input_1,Input_2,Input_3,V1_0_0,V1_0_1\na,1,0.5,0,0,1,0\nb,0,0,-1,1,0,1\n",
           "\xef\xbb\xbfNAME;input[1];input[2];input[3];input[4];v1_0;v1_0;\r\na;1;0,5;0;0;1;0;\r\n;;;\r\n"
           "b;0;0;-1;1;0;1",
           "My patterns,,\n\n# rows, columns\n\"name\", Input[0,0], Input[0,1], \"Input[1,0]\", Input[1,1], "
           "V1_0\n"
           "\"a\", +1, \"0,5\", 0, 0.0, 10\n#c,1,1,1,1,11\n  \nb , 0, 0, -1, 1e0, 01\n",
           ",V1_0.1,V1_0.0,Input 3,Input 2,Input 1,Input 0,Name\r0,0,1,0,0,.5,1,a\r1,1,0,1,-1,0,0,b\r",
           "pattern\tinput\tv1_0\na\t1 0.5 0 0\t10\nb\t0  0 -1 1\t01\n",
           "_H:\t$Name\t$Group\t%Input[2:0,0]<2:2,2>\t%Input[2:1,0]\t%Input[2:0,1]\t%Input[2:1,1]\t#V1_0[1:0]"
           "<1:2>\t"
           "#V1_0[1:1]\n_D:\t\"a\"\tx\t1\t0.5\t0\t0\t1\t0\n_D:\t\"b\"\ty\t0\t0\t-1\t1\t0\t1\n",
           "#Input[2:0,0]<2:2,2>,#Input[2:0,1],#Input[2:1,0],#Input[2:1,1],V1_0,$Name\n1,0.5,0,0,10,a\n0,0,-"
           "1,1,01,b",
       }) {
    SCOPED_TRACE(text);
    const PatternTable table = table_from(text);
    EXPECT_THAT(table.names, ElementsAre("a", "b"));
    ASSERT_EQ(table.columns.size(), 2);
    EXPECT_EQ(table.columns[0].layer, 0);
    EXPECT_THAT(table.columns[0].values, ElementsAre(1, 0.5, 0, 0, 0, 0, -1, 1));
    EXPECT_EQ(table.columns[1].layer, 2);
    EXPECT_THAT(table.columns[1].values, ElementsAre(1, 0, 0, 1));
  }
}

TEST(PatternFile, KeepsNamesAsTheyAreAndNumbersRowsWithout) {
  EXPECT_THAT(table_from("Name,V1_0\n\"a, \"\"b\"\"\nc\",10\n#2,01\n").names,
              ElementsAre("a, \"b\"\nc", "#2"));
  EXPECT_THAT(table_from("V1_0\n10\n01\n").names, ElementsAre("0", "1"));
}

TEST(PatternFile, CutsASheetIntoPools) {
  const PatternTable table =
      table_from("Input_0_0,Input_0_1,Input_1_0,Input_1_1\n1,2,3,4", model_of({1, 2, 2, 1}, {1, 1}));
  EXPECT_THAT(table.columns[0].values, ElementsAre(1, 3, 2, 4));
}

TEST(PatternFile, NamesWhatIsWrong) {
  const std::pair<std::string_view, const char*> cases[] = {
      {"Name,Inptu_0\na,1",
       "'Inptu_0' is for no known layer; the layers of toy that take patterns are: Input, V1_0"},
      {"Hidden_0,Hidden_1\n1,1", "'Hidden_0' is for a layer without input"},
      {"Input_0,Input_1,Input_2\n1,1,1", "Input has 4 units (2x2), but there are 3 columns"},
      {"Input_0,Input_1,Input_1,Input_3\n1,1,1,1", "missing or repeated"},
      {"Input,Input_1,Input_2,Input_3\n1,1,1,1", "missing or repeated"},
      {"V1_0_2,V1_0_3\n1,1", "missing or repeated"},
      {"Input[2:0,0]<2:1,5>\tInput[2:0,1]\tInput[2:0,2]\tInput[2:0,3]\n1\t1\t1\t1", "the columns make 1x5"},
      {"Input[2:0,0]<2:2,2>\tInput[2:1,1]\tInput[2:0,1]\tInput[2:1,0]\n1\t1\t1\t1", "out of order"},
      {"Input\n1010\n\n101", "line 4: the layer Input has 4 units, but '101' gives 3"},
      {"V1_0_0,V1_0_1\n1,0,1", "line 2: there are 3 cells"},
      {"V1_0_0,V1_0_1\n,1", "line 2: there is no value under 'V1_0_0'"},
      {"V1_0_0,V1_0_1\r\n1,0\r\n1,nan", "line 3: 'nan' under 'V1_0_1' is not a finite number"},
      {"V1_0_0,V1_0_1\n1,\"0", "line 2: a quote is never closed"},
      {"V1_0_0,V1_0_1\n1,0\n#N/A,1", "line 3: '#N/A' under 'V1_0_0' is not a finite number"},
      {"V1_0_0,V1_0_1\n", "no patterns"},
      {"Inptu\n1010", "only 'Inptu'"},
      {"V1_0\n10\n11\n2 1", "the last row is the total"},
      {"", "no header"},
      {{"\xff\xfeI\0n\0", 6}, "UTF-16"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([text = text] { table_from(text); }, ThrowsMessage<Error>(HasSubstr(message))) << text;
  }
}

TEST(PatternFile, ARowHasOnlySoManyCells) {
  const auto with_cells = [](size_t cells) { return table_from("V1_0\n10" + std::string(cells - 1, ',')); };
  EXPECT_THAT(with_cells(DelimitedText::kMaxCells).columns.at(0).values, ElementsAre(1, 0));
  EXPECT_THAT([&] { with_cells(DelimitedText::kMaxCells + 1); },
              ThrowsMessage<FileError>(HasSubstr("line 2: the row is past the limit of 1048576 cells")));
}

TEST(PatternFile, ReadsEmergentsOwnTable) {
  const auto folder = testing::reference_directory();
  if (!folder) GTEST_SKIP() << "no reference files";
  Model model = model_of({5, 5}, {5, 5});
  model.layers[2].name = "Output";
  const PatternTable original = read_patterns(*folder / "spike/ra25/random_5x5_25.tsv", model);
  const PatternTable restated = read_patterns(*folder / "spike/ra25/patterns.tsv", model);
  EXPECT_EQ(original.names.size(), 25);
  for (const int column : {0, 1})
    EXPECT_EQ(original.columns.at(column).values, restated.columns.at(column).values);
}

PatternTable drawn_table(const Model& model, std::string_view environment, uint64_t seed = 0) {
  ConfigReader reader(environment, "test");
  return random_patterns(model, PatternRecipe(reader), seed);
}

TEST(RandomPatterns, HaveSixOnesAndDifferInThree) {
  const Model model = model_of({5, 5}, {5, 5});
  const PatternTable table = drawn_table(model, "{}");
  ASSERT_EQ(table.names.size(), 25);
  for (const PatternTable::Column& column : table.columns) {
    for (int row = 0; row < 25; ++row) {
      const auto pattern = row_of(column.values, row, 25);
      EXPECT_EQ(std::accumulate(pattern.begin(), pattern.end(), 0.F), 6);
      for (int other = 0; other < row; ++other) {
        EXPECT_LE(std::inner_product(pattern.begin(), pattern.end(), &column.values[other * size_t{25}], 0.F),
                  3);
      }
    }
  }
  EXPECT_NE(table.columns.at(0).values, table.columns.at(1).values);
  EXPECT_NE(table.columns[0].values, drawn_table(model, "{}", 1).columns[0].values);
}

TEST(RandomPatterns, FollowTheRecipeEvenWhereTheyCannotAllDiffer) {
  Model model = model_of({2, 2}, {2, 2});
  model.layers[2].params.type = LayerType::kInput;
  const PatternTable table = drawn_table(model, R"({"Patterns": 9, "InputShare": 0.5, "SameInputs": true})");
  EXPECT_EQ(std::ranges::count(table.columns[0].values, 1), 9 * 2);
  EXPECT_EQ(table.columns[0].values, table.columns[1].values);
}

class RubiconTest : public ::testing::Test {
 protected:
  void live(Experience experience) {
    experience.drives = drives_;
    rubicon_.step(modulators_, experience);
  }
  float global(std::string_view name) const {
    const std::vector<Global> all = rubicon_.globals(modulators_);
    return all.at(std::ranges::find(all, name, &Global::name) - all.begin()).values.at(0);
  }

  const std::vector<float> drives_ = {0.5, 1, 0};
  const RubiconParams params_{Model{.rubicon = R"({"NPosUSs": 3})"}};
  Rubicon rubicon_{params_};
  Modulators modulators_;
};

TEST_F(RubiconTest, EffortWithoutAGoalIsUrgencyAndWithOneIsCost) {
  live({.effort = 5});
  EXPECT_EQ(modulators_.urgency, 0);
  live({.effort = 5});
  EXPECT_EQ(modulators_.urgency, 0.5);
  EXPECT_EQ(modulators_.tonic_dopamine, 25);
  EXPECT_EQ(global("Effort"), 0);

  modulators_.just_gated = 1;
  live({.effort = 10, .draw = 0.99F});
  EXPECT_EQ(modulators_.has_gated, 1);
  EXPECT_EQ(modulators_.urgency, 0);
  EXPECT_EQ(global("Time"), 1);
  EXPECT_FLOAT_EQ(modulators_.costs[1], 0.5);
  EXPECT_FLOAT_EQ(global("PVnegSum"), 0.22F);
}

TEST_F(RubiconTest, ARewardIsWorthItsDriveLessItsPredictionAndEndsTheGoal) {
  modulators_.has_gated = modulators_.gated_pools[1] = 1;
  modulators_.patch_d1[1] = 0.3F;
  modulators_.patch_d2[1] = 0.25F;
  live({.outcome = Outcome{.index = 0}});
  EXPECT_EQ(modulators_.positive_outcomes[1], 1);
  EXPECT_FLOAT_EQ(modulators_.positive_value, 2.F / 3);
  EXPECT_NEAR(modulators_.lhb_burst, 2 / 3.0 / 1.02 - 0.2, 1e-6);

  live({.outcome = Outcome{.index = 1}});
  EXPECT_EQ(modulators_.has_gated, 0);
  EXPECT_THAT(modulators_.gated_pools, Each(0));
  EXPECT_EQ(global("HadPosUS"), 1);
  EXPECT_EQ(modulators_.lhb_dopamine, 0.5) << "an unwanted reward counts with the least drive";
}

TEST_F(RubiconTest, APunishmentIsADip) {
  live({.outcome = Outcome{Valence::kNegative, 0, 1}});
  EXPECT_FLOAT_EQ(modulators_.negative_outcomes[0], 2.F / 3);
  EXPECT_EQ(modulators_.lhb_dip, 0.5);
  EXPECT_EQ(global("Rew"), -0.5);
}

TEST_F(RubiconTest, GivesUpACostlyGoalIfTheDrawSaysSo) {
  modulators_.has_gated = 1;
  live({.outlook = {.gain = {0.5}}, .effort = 9});
  EXPECT_NEAR(global("GiveUpProb"), 0.2 / 0.7, 1e-6);
  EXPECT_EQ(modulators_.gives_up, 0) << "that chance is too low to count";
  live({.outlook = {.gain = {0.5}}, .effort = 64, .draw = 0.76F});
  EXPECT_NEAR(global("GiveUpProb"), 0.75, 1e-6);
  EXPECT_EQ(modulators_.gives_up, 0);
  live({.outlook = {.gain = {0.5}}, .draw = 0.74F});
  EXPECT_EQ(modulators_.gives_up, 1);
  EXPECT_EQ(modulators_.has_reward, 1);
  EXPECT_NEAR(modulators_.lhb_dip, 1.52 / 2.52, 1e-6);
  live({});
  EXPECT_EQ(global("GaveUp"), 1);
  EXPECT_EQ(modulators_.gives_up + modulators_.has_gated + global("Effort"), 0);
}

TEST_F(RubiconTest, ALessonsDopamineOutlastsItsReward) {
  rubicon_.step(modulators_, Lesson{.ach = 1, .reward = -1});
  EXPECT_EQ(modulators_.has_reward, 1);
  rubicon_.step(modulators_, Lesson{});
  EXPECT_EQ(modulators_.has_reward + modulators_.ach + global("Rew"), 0);
  EXPECT_EQ(modulators_.dopamine, -1);
}

TEST_F(RubiconTest, RefusesWhatTheModelLacks) {
  EXPECT_THAT([&] { live({.outcome = Outcome{.index = 2}}); },
              ThrowsMessage<ShapeError>(HasSubstr("outcome 2")));
  EXPECT_THROW(rubicon_.step(modulators_, Experience{}), ShapeError);
  for (const char* setting :
       {R"("NPosUSs": 17)", R"("USs.PVposWts": [1])", R"("USs.PVnegWts": 1)", R"("Drive.Tau": [0, 5])",
        R"("Urgency.U50": 0)", R"("USs.PVposGain": -1)", R"("LHb.VSPatchVarTau": 0.2)"}) {
    EXPECT_THROW(RubiconParams(Model{.rubicon = fmt::format("{{{}}}", setting)}), ConfigError) << setting;
  }
}

TEST(Maze, RewardsAWalkToTheEndAndStartsAgain) {
  ConfigReader environment("{}", "test");
  const Maze maze(environment, 4);
  PortableRandom draws(0, 0);
  Walker walker = {.arm = 0, .is_episode_over = 0};
  std::vector<float> efforts;
  std::optional<Outcome> outcome;
  for (int step = 0; step < 10 && !outcome; ++step) {
    walker.action = step == 2 ? Action::kNone : maze.reflex(walker, step > 0);
    outcome = maze.step(walker, draws);
    efforts.push_back(walker.effort);
  }
  EXPECT_THAT(efforts, ElementsAre(0.5, 1, 1, 1, 1, 1, 0.5));
  EXPECT_EQ(maze.cue(walker), 7);
  EXPECT_EQ(outcome.value_or(Outcome{}).index, 3);
  EXPECT_FALSE(maze.step(walker, draws));
  EXPECT_EQ(maze.distance(walker), 4);
}

TEST(Maze, TakesItsArmsFromTheModel) {
  ConfigReader environment(R"({"Config.Arms": [{"Length": 3}, {"Length": 1, "CS": 5, "USProb": 0}]})",
                           "test");
  const Maze maze(environment, 1);
  PortableRandom draws(0, 0);
  Walker walker = {.position = 2, .is_episode_over = 0, .action = Action::kRight};
  maze.step(walker, draws);
  EXPECT_EQ(maze.cue(walker), 5);
  walker.action = maze.reflex(walker, false);
  EXPECT_EQ(walker.action, Action::kConsume);
  EXPECT_FALSE(maze.step(walker, draws));
}

}  // namespace
}  // namespace warpfuse::spike
