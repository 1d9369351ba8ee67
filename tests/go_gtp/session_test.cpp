#include "go/gtp/session.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/text.h"
#include "support/files.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go::gtp {
namespace {

using Words = std::vector<std::string>;

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

/// The word after each `key`.
Words values_of(const std::string& line, const std::string& key) {
  const Words words = split(line, ' ');
  Words values;
  for (size_t i = 0; i + 1 < words.size(); ++i)
    if (words[i] == key) values.push_back(words[i + 1]);
  return values;
}

class Gtp : public ::testing::Test {
 protected:
  void SetUp() override { open(""); }

  static Engine& engine() {
    static const Device device({.device = "cpu", .threads = 1});
    static Engine shared(std::span(&device, 1), synthetic_model(ModelShape{.channels = 8, .blocks = 1}));
    return shared;
  }

  void open(const std::string& keys) {
    Config config;
    config.override_with(
        "maxVisits=20,numSearchThreads=1,defaultBoardSize=7,logToStderr=true,logSearchInfo=true", "");
    if (!keys.empty()) config.override_with(keys, "the test");
    const auto send = [this](std::string_view text) {
      output_ += text;
      return true;
    };
    // The next line comes as soon as an analysis has reported.
    const auto wait = [this](double seconds) {
      if (has(output_, "info")) return true;
      std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
      return false;
    };
    session_.emplace(
        engine(), read_settings(config),
        Controller{.send = send, .wait = wait, .log = [this](const std::string& line) { log_ = line; }}, 1);
  }

  std::string raw(const std::string& line) {
    output_.clear();
    session_->answer(line);
    return output_;
  }

  /// The text of the last reply. Every line must succeed.
  std::string ask(const std::string& lines) {
    std::string reply;
    for (const std::string& line : split(lines, '\n')) {
      reply = raw(line);
      EXPECT_TRUE(reply.starts_with('=') && reply.find("\n\n") == reply.size() - 2) << line << '\n' << reply;
    }
    return reply.substr(2, reply.size() - 4);
  }

  /// Of the latest move's search: all, and the new ones.
  std::pair<int, int> visits() const {
    const Words words = split(log_, ' ');
    return {std::stoi(words.at(2)), std::stoi(words.at(4))};
  }

  /// Two living groups on 5x5, which leave Black nothing to do but capture the stone at A4.
  void set_finished_position() {
    std::string stones = "boardsize 5\nset_position W A4";
    for (const char* point : {"A3", "A1", "B1", "B2", "B3", "B4", "B5", "C1", "C2", "C3", "C4", "C5"})
      (stones += " B ") += point;
    for (const char* point : {"D1", "D2", "D3", "D4", "D5", "E1", "E3", "E5"}) (stones += " W ") += point;
    ask(stones);
  }

  std::string output_;
  std::string log_;
  std::optional<Session> session_;
};

TEST_F(Gtp, FramesRepliesAndIgnoresComments) {
  EXPECT_EQ(raw("  17\tna\x01me # and more\r"), "=17 warpfuse\n\n");
  EXPECT_EQ(raw(" # name"), "");
  EXPECT_EQ(raw("3"), "?3 unknown command\n\n");
  EXPECT_EQ(raw("clear_board"), "= \n\n");
  for (const std::string& command : split(ask("list_commands"), '\n'))
    EXPECT_EQ(ask("known_command " + command), "true");
  EXPECT_EQ(ask("known_command nonsense"), "false");
  EXPECT_TRUE(raw("5 name " + std::string(100'000, 'x')).starts_with("?5 the line is longer"));
  ask("quit");
  EXPECT_TRUE(session_->has_quit());
}

TEST_F(Gtp, ABadCommandChangesNothing) {
  const std::string before = ask("play B C3\nshowboard");
  for (const std::string& line :
       split("play|play B|play X A1|play W C3|play W H1|play W A1 A2|komi 7.3|komi nan|komi 1e99|boardsize "
             "20|boardsize 1|"
             "boardsize 99999999999999999999|boardsize 9 9 9|fixed_handicap 2|set_position B A1 W "
             "A1|set_position B pass|"
             "genmove|kata-set-rules {|kata-set-rules []|kata-set-rule ko NEVER|kata-set-param maxVisits -1|"
             "kata-set-param nothing 1|kata-get-param nothing|time_settings -1 0 0|kata-time_settings "
             "hourglass|"
             "time_left B|kata-analyze B ownership|kata-analyze allow B Z9 1|kata-analyze avoid B A1 0|"
             "lz-analyze ownership true|kata-raw-nn 8|final_status_list|loadsgf|loadsgf .|printsgf .",
             '|')) {
    const std::string reply = raw(line);
    EXPECT_TRUE(reply.starts_with("? ") && reply.find('\n') == reply.size() - 2) << line << '\n' << reply;
  }
  EXPECT_EQ(ask("showboard"), before);
}

TEST_F(Gtp, UndoAndRulesReplayTheGame) {
  const std::string before = ask("play B A1\nplay W A2\nplay W G7\nshowboard");
  EXPECT_TRUE(has(ask("play W B1\nshowboard"), "B stones captured: 1"));
  EXPECT_EQ(ask("undo\nshowboard"), before);
  ask("komi -2\nkata-set-rules {\"ko\": \"SIMPLE\", \"scoring\": \"TERRITORY\"}\nkata-set-rule suicide "
      "false");
  const std::string rules = ask("kata-get-rules");
  EXPECT_EQ(ask("kgs-rules japanese\nkata-get-rules"), rules);
  EXPECT_EQ(ask("undo\nundo\nundo\nget_komi"), "-2.0");
  EXPECT_EQ(raw("undo"), "? cannot undo\n\n");
}

TEST_F(Gtp, PlacesHandicaps) {
  EXPECT_EQ(ask("boardsize 19\nfixed_handicap 7"), "D16 Q16 D10 K10 Q10 D4 Q4");
  EXPECT_TRUE(has(ask("showboard"), "Next player: White"));
  EXPECT_EQ(split(ask("clear_board\nplace_free_handicap 12"), ' ').size(), 12U);
  EXPECT_TRUE(
      has(ask("rectangular_boardsize 9 5\nset_free_handicap A1 J5\nprintsgf"), "HA[2]AB[ia][ae]PL[W]"));
}

TEST_F(Gtp, SavesAndLoadsAGame) {
  const testing::TemporaryDirectory folder;
  const std::string path = (folder / "my game.sgf").string();
  const std::string early = ask("komi 3\nkata-set-rules aga\ngenmove B\nshowboard");
  const std::string late = ask("genmove W\nprintsgf " + path + "\nshowboard");
  open("");
  EXPECT_EQ(ask("loadsgf " + path + "\nshowboard"), late);
  EXPECT_EQ(ask("loadsgf " + path + " 2\nshowboard"), early);
}

TEST_F(Gtp, TakesItsSettingsFromTheConfig) {
  open("gtpName=KataGo,rules=chinese,koRule=SITUATIONAL,ignoreGTPAndForceKomi=2");
  EXPECT_EQ(ask("name"), "KataGo");
  EXPECT_TRUE(has(ask("kata-get-rules"), R"("ko":"SITUATIONAL","scoring":"AREA","suicide":false)"));
  EXPECT_EQ(ask("komi 9\nget_komi"), "2.0");
  EXPECT_THROW(open("rules=checkers"), ConfigError);
}

TEST_F(Gtp, ParametersReadBackAndTakeEffect) {
  for (const std::string& key : split(ask("kata-list-params"), ' ')) {
    const std::string value = ask("kata-get-param " + key);
    EXPECT_EQ(ask(fmt::format("kata-set-param {0} {1}\nkata-get-param {0}", key, value)), value);
  }
  const std::string even = ask("kata-raw-nn 0");
  EXPECT_NE(ask("kata-set-param playoutDoublingAdvantage 1.5\nkata-raw-nn 0"), even);
  ask("kata-set-param maxVisits 9\ngenmove B");
  EXPECT_EQ(visits().first, 9);
}

TEST_F(Gtp, KeepsItsGraphUntilTheCacheIsCleared) {
  ask("kata-search B\nkata-search B");
  EXPECT_EQ(visits().first, 20);
  EXPECT_LE(visits().second, 1) << "only the root may be evaluated again";
  ask("clear_cache\nkata-search B");
  EXPECT_EQ(visits(), std::pair(20, 20));
}

TEST_F(Gtp, HurriesAfterAPassAndUnderAClock) {
  open("searchFactorAfterOnePass=0.5");
  ask("play B pass\ngenmove W");
  EXPECT_EQ(visits().first, 10);
  ask("clear_board\nkata-set-param maxVisits 1000000000\ntime_settings 3600 0 0\ntime_left B 0 0");
  EXPECT_NE(ask("genmove B"), "resign");
  EXPECT_LT(visits().first, 100);
}

TEST_F(Gtp, PondersAfterItsMove) {
  open("ponderingEnabled=true,maxVisits=1");
  ask("clear_cache\ngenmove B\ntime_left W 10 0");
  const int64_t goal = engine().counts().evaluations + 50;
  for (int tries = 0; tries < 5000 && engine().counts().evaluations < goal; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_GE(engine().counts().evaluations, goal);
  ask("stop");
  const int64_t stopped = engine().counts().evaluations;
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_EQ(engine().counts().evaluations, stopped);
}

TEST_F(Gtp, AnalysisHasTheFieldsThatWereAskedFor) {
  const std::string line =
      ask("kata-analyze B 1 minmoves 3 maxmoves 3 ownership true movesOwnership true pvVisits true rootInfo "
          "true");
  EXPECT_EQ(values_of(line, "order"), (Words{"0", "1", "2"}));
  EXPECT_EQ(values_of(line, "pv"), values_of(line, "move"));
  EXPECT_EQ(values_of(line, "pvVisits").size(), 3U);
  EXPECT_EQ(values_of(line, "movesOwnership").size(), 3U);
  EXPECT_EQ(split(line.substr(line.find(" ownership ") + 1), ' ').size(), 1U + 49);
  EXPECT_TRUE(has(line, " rootInfo visits "));
}

TEST_F(Gtp, AMoveThatIsInterruptedAtOnceIsStillPlayed) {
  Settings settings = {.width = 5, .height = 5};
  int waits = 0;
  const auto send = [this](std::string_view text) { return !(output_ += text).empty(); };
  Session session(engine(), settings, {.send = send, .wait = [&](double /*seconds*/) { return waits++ > 0; }},
                  1);
  session.answer("kata-genmove_analyze b 0");
  EXPECT_TRUE(has(output_, "\nplay ") && output_.ends_with("\n\n")) << output_;
}

TEST_F(Gtp, AnalysisObeysAllowAndAvoid) {
  Words moves = values_of(ask("lz-analyze W interval 1 minmoves 9 allow W A1,B1,C5 1 avoid W B1 1"), "move");
  std::ranges::sort(moves);
  EXPECT_EQ(moves, (Words{"A1", "C5"}));
  EXPECT_EQ(ask("kata-genmove_analyze B allow B G2 1"), "play G2");
}

TEST_F(Gtp, ReportsFromTheSideThatTheConfigNames) {
  std::vector<double> winrates;
  for (const std::string side : {"BLACK", "WHITE", "SIDETOMOVE"}) {
    open("maxVisits=1,reportAnalysisWinratesAs=" + side);
    winrates.push_back(std::stod(values_of(ask("kata-search_analyze B 100 minmoves 1"), "winrate").at(0)));
  }
  EXPECT_NEAR(winrates[0] + winrates[1], 1, 2e-6);
  EXPECT_EQ(winrates[2], winrates[0]);
  EXPECT_NE(winrates[1], winrates[0]);
}

TEST_F(Gtp, RawEvaluationMarksIllegalMovesUnderEverySymmetry) {
  const Words lines = split(ask("boardsize 3 2\nplay B B2\nkata-raw-nn all"), '\n');
  int policies = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] != "policy") continue;
    EXPECT_EQ(lines.at(i + 1).substr(9, 8), "     NAN");
    ++policies;
  }
  EXPECT_EQ(policies, 8);
}

TEST_F(Gtp, ScoresAFinishedGameAndNamesItsDead) {
  for (const std::string rules : {"tromp-taylor", "chinese"}) {
    ask("kata-set-rules " + rules);
    set_finished_position();
    EXPECT_EQ(ask("play B pass\nplay W pass\nfinal_score"), "W+2.5");
    EXPECT_EQ(ask("final_status_list dead"), "A4");
    EXPECT_EQ(split(ask("final_status_list alive"), '\n').size(), 2U);
    EXPECT_TRUE(has(ask("printsgf"), "RE[W+2.5]"));
  }
}

TEST_F(Gtp, CapturesDeadStonesBeforeItPasses) {
  open("rules=chinese");
  set_finished_position();
  // An opponent who keeps passing makes the search leave out every move inside a living group.
  ask("play W pass\nplay W pass\nplay W pass\nplay W pass");
  EXPECT_EQ(ask("kata-search B"), "pass");
  EXPECT_EQ(ask("kata-set-param cleanupBeforePass true\nkata-search B"), "A5");
  EXPECT_EQ(ask("kata-set-param cleanupBeforePass false\nkgs-genmove_cleanup B"), "A5");
}

}  // namespace
}  // namespace warpfuse::go::gtp
