#include "go/gtp/game_record.h"

#include <fmt/core.h>

namespace warpfuse::go::gtp {

Position GameRecord::position_for(Color player) const {
  Position position = position_;
  position.set_to_move(player);
  return position;
}

int GameRecord::final_passes() const {
  int passes = 0;
  for (auto move = moves_.rbegin(); move != moves_.rend() && move->point == kPass; ++move) ++passes;
  return passes;
}

int GameRecord::final_passes_by(Color player) const {
  int passes = 0;
  for (const Move& move : moves_)
    if (move.player == player) passes = move.point == kPass ? passes + 1 : 0;
  return passes;
}

void GameRecord::play(Move move) {
  if (std::ssize(moves_) == kMaxGameMoves)
    throw Error(fmt::format("the game has reached the limit of {} moves", kMaxGameMoves));
  Position next = position_for(move.player);
  if (!next.is_playable(move.point)) throw Error("illegal move");
  next.play(move.point, cleanup_);
  moves_.push_back(move);
  position_ = std::move(next);
}

void GameRecord::undo(int count) {
  if (count > std::ssize(moves_)) throw Error("cannot undo");
  replay(start_, moves_.size() - count);
}

void GameRecord::set_rules(const Rules& rules) {
  const Position start(start_.board(), rules, start_.to_move(), start_.conventions());
  try {
    replay(start, moves_.size());
  } catch (const Error&) {
    throw Error("the moves so far cannot be played under those rules; clear the board first");
  }
}

GameRecord GameRecord::restarted(const Board& board, const Rules& rules, Color to_move) const {
  return {Position(board, rules, to_move, start_.conventions()), cleanup_};
}

void GameRecord::replay(const Position& start, size_t count) {
  GameRecord fresh(start, cleanup_);
  for (const Move& move : std::span(moves_).first(count)) fresh.play(move);
  *this = std::move(fresh);
}

}  // namespace warpfuse::go::gtp
