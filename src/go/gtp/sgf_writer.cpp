#include <fmt/core.h>

#include "go/gtp/sgf.h"
#include "warpfuse/base/version.h"

namespace warpfuse::go::gtp {
namespace {

/// Those that other programs know. Other rules are written in the compact form.
constexpr std::array<std::string_view, 6> kRuleNames = {"Tromp-Taylor", "Chinese", "Japanese",
                                                        "AGA",          "NZ",      "GOE"};

std::string rules_name(const Rules& rules) {
  for (const std::string_view name : kRuleNames) {
    Rules named = parse_rules(name);
    named.komi = rules.komi;
    if (named == rules) return std::string(name);
  }
  return to_string(rules);
}

std::string text_property(std::string_view name, std::string_view text) {
  if (text.empty()) return {};
  std::string escaped;
  for (const char letter : text) {
    if (letter == ']' || letter == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return fmt::format("{}[{}]", name, escaped);
}

std::string point_value(int point, const Board& board) {
  if (point == kPass) return "[]";
  return fmt::format("[{:c}{:c}]", 'a' + point % board.width(), 'a' + point / board.width());
}

char letter_of(Color player) { return player == Color::kBlack ? 'B' : 'W'; }

std::string set_up_properties(const Position& start) {
  const Board& board = start.board();
  std::string text = start.handicap() > 0 ? fmt::format("HA[{}]", start.handicap()) : "";
  for (const Color player : kPlayers) {
    if (board.cells(player).any()) text += fmt::format("A{}", letter_of(player));
    board.cells(player).for_each([&](int cell) { text += point_value(board.point_of(cell), board); });
  }
  if (!text.empty() || start.to_move() == Color::kWhite)
    text += fmt::format("PL[{}]", letter_of(start.to_move()));
  return text;
}

}  // namespace

std::string to_sgf(const GameRecord& game, const GameInfo& info) {
  const Board& board = game.board();
  std::string text = fmt::format("(;FF[4]GM[1]CA[UTF-8]AP[warpfuse:{}]SZ[{}", version(), board.width());
  if (board.height() != board.width()) text += fmt::format(":{}", board.height());
  text += fmt::format("]KM[{}]", game.rules().komi) + text_property("RU", rules_name(game.rules()));
  text += text_property("PB", info.names[0]) + text_property("PW", info.names[1]);
  text += text_property("RE", info.result) + set_up_properties(game.start());
  for (const Move& move : game.moves())
    text += fmt::format(";{}{}", letter_of(move.player), point_value(move.point, board));
  return text + ')';
}

}  // namespace warpfuse::go::gtp
