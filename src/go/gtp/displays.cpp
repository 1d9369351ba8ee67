#include "go/gtp/displays.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpfuse::go::gtp {
namespace {

constexpr size_t kNumberedMoves = 3;

std::string diagram(const GameRecord& game) {
  const Board& board = game.board();
  std::string marks(board.points(), ' ');
  char number = '1';
  for (const Move& move : std::span(game.moves()).last(std::min(game.moves().size(), kNumberedMoves))) {
    if (move.point != kPass) marks[move.point] = number;
    ++number;
  }
  std::string text = "  ";
  for (int x = 0; x < board.width(); ++x) text += fmt::format(" {}", point_name(x, board).front());
  for (int point = 0; point < board.points(); ++point) {
    if (point % board.width() == 0) text += fmt::format("\n{:2} ", board.height() - point / board.width());
    text += "XO."[static_cast<int>(board.at(point))];
    if (marks[point] != ' ' || (point + 1) % board.width() != 0) text += marks[point];
  }
  return text;
}

std::string policy_text(float policy) {
  return policy == kAbsent ? "     NAN" : fmt::format("{:8.6f}", policy);
}

template <class Cell>
std::string rows(const Board& board, Cell cell) {
  std::string text;
  for (int point = 0; point < board.points(); ++point) {
    text += point % board.width() == 0 ? '\n' : ' ';
    text += cell(point);
  }
  return text;
}

}  // namespace

std::string board_display(const GameRecord& game) {
  const Position& position = game.position();
  const Key key = position.key();
  std::string rules = to_json_text(game.rules());
  rules.insert(rules.find("\"scoring\""), fmt::format("\"komi\":{:.1f},", game.rules().komi));
  return fmt::format(
      "MoveNum: {} HASH: {:016X}{:016X}\n{}\nNext player: {}\nRules: {}\nB stones captured: {}\nW stones "
      "captured: {}",
      position.turn(), key.high, key.low, diagram(game),
      position.to_move() == Color::kBlack ? "Black" : "White", rules, game.board().stones_lost(Color::kBlack),
      game.board().stones_lost(Color::kWhite));
}

std::string evaluation_display(const Evaluation& evaluation, int symmetry, const Board& board) {
  return fmt::format(
      "symmetry {}\nwhiteWin {:.6f}\nwhiteLoss {:.6f}\nnoResult {:.6f}\nwhiteLead {:.3f}\nwhiteScoreSelfplay "
      "{:.3f}\n"
      "whiteScoreSelfplaySq {:.3f}\nvarTimeLeft {:.3f}\nshorttermWinlossError {:.3f}\nshorttermScoreError "
      "{:.3f}\n"
      "policy{}\npolicyPass {}\nwhiteOwnership{}",
      symmetry, evaluation.white_win, evaluation.white_loss, evaluation.no_result, evaluation.white_lead,
      evaluation.white_score, evaluation.white_score_square, evaluation.variance_time,
      evaluation.short_term_value_error, evaluation.short_term_score_error,
      rows(board, [&](int point) { return policy_text(evaluation.policy[point]); }),
      policy_text(evaluation.pass_policy),
      rows(board, [&](int point) { return fmt::format("{:9.7f}", evaluation.white_ownership[point]); }));
}

}  // namespace warpfuse::go::gtp
