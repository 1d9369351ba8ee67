#include "go/search/root.h"

#include <fmt/core.h>

namespace warpfuse::go {
namespace {

bool is_unchanged_by(int symmetry, const Position& position, const AvoidedMoves& avoided) {
  const Board& board = position.board();
  if (transposes(symmetry) && board.width() != board.height()) return false;
  const Bitboard bans = position.ko_bans();
  const std::array sets = {&board.cells(Color::kBlack),
                           &board.cells(Color::kWhite),
                           &bans,
                           &position.recapture_blocks(),
                           &position.stones_at_second_cleanup(Color::kBlack),
                           &position.stones_at_second_cleanup(Color::kWhite)};
  for (int point = 0; point < board.points(); ++point) {
    const int image = transformed_point(point, board.width(), board.height(), symmetry);
    for (const Bitboard* set : sets) {
      if (set->contains(board.cell_of(point)) != set->contains(board.cell_of(image))) return false;
    }
    for (const Color player : kPlayers) {
      if (avoided.until_depth(player, point) != avoided.until_depth(player, image)) return false;
    }
  }
  return true;
}

/// Of equal moves, custom has Black play towards the upper right.
bool stands_for_its_images(int point, const Board& board, std::span<const int> symmetries) {
  const auto rank = [&](int at) { return std::pair(at % board.width(), -at / board.width()); };
  return std::ranges::all_of(symmetries, [&](int symmetry) {
    return rank(transformed_point(point, board.width(), board.height(), symmetry)) <= rank(point);
  });
}

/// From 0 to 1, how pointless a move looks. The score hardly tells such moves from a pass, but people do.
double pointlessness(int point, const Position& position, const NetOutput& output, const Owners& pass_alive) {
  constexpr double kSure = 0.95;
  const bool counts_area = position.is_last_phase();
  if (point == kPass) return !counts_area ? 2.0 / 3 : position.is_button_available() ? 0.5 : 0;
  const Board& board = position.board();
  const Color own = position.to_move(), other = opponent(own);
  const double ownership = output.white_ownership(point) * (own == Color::kWhite ? 1.0 : -1.0);
  if (board.ko_cell() != kNoCell || std::abs(ownership) < kSure || board.at(point) != Color::kNone) return 0;

  bool has_purpose = false;
  if (ownership < 0) {
    Board after = board;
    after.place(board.cell_of(point), own);
    has_purpose = counts_area && after.stones_lost(other) > board.stones_lost(other);
  } else {
    const Bitboard around = Bitboard::of(board.cell_of(point)).neighbours();
    const Bitboard friends = around & board.cells(own);
    const bool connects = pass_alive[point] != own && friends.any() &&
                          (friends - Bitboard::of(friends.first()).flooded(board.cells(own))).any();
    has_purpose = connects || around.intersects(board.cells(other));
  }
  return has_purpose ? 0 : (std::abs(ownership) - kSure) / (1 - kSure);
}

std::vector<Candidate> at_temperature(std::vector<Candidate> moves, double temperature) {
  if (temperature == 1) return moves;
  const auto heated = [&, top = moves.front().prior()](Candidate move) {
    return std::pow(move.prior() / top, 1 / temperature);
  };
  double total = 0;
  for (const Candidate move : moves) total += heated(move);
  for (Candidate& move : moves) move = {move.point(), static_cast<float>(heated(move) / total)};
  return moves;
}

}  // namespace

AvoidedMoves::AvoidedMoves(std::span<const AvoidedMove> moves, const Board& board) {
  for (const auto& [move, until_depth] : moves) {
    if (move.player == Color::kNone || move.point < kPass || move.point >= board.points())
      throw ConfigError(
          fmt::format("search: an avoided move needs a player and a point of the board, not {}", move.point));
    until_depths_[static_cast<int>(move.player)][move.point + 1] = until_depth;
  }
}

Root::Root(const SearchRequest& request, const AvoidedMoves& avoided,
           std::shared_ptr<const NetOutput> evaluation, const Node* earlier, bool was_root)
    : raw(std::move(evaluation)) {
  const Position& position = request.position;
  for (int symmetry = 1; request.params.prunes_symmetries && symmetry < kSymmetries; ++symmetry) {
    if (is_unchanged_by(symmetry, position, avoided)) symmetries.push_back(symmetry);
  }
  const Owners pass_alive = position.pass_alive();
  std::vector<Candidate> fresh = at_temperature(raw->moves, request.params.root_policy_temperature);
  std::erase_if(fresh, [&](Candidate move) {
    const int point = move.point();
    return avoided.forbids(position.to_move(), point, 0) ||
           (point != kPass && ((request.prunes_useless_moves && pass_alive[point] != Color::kNone) ||
                               !stands_for_its_images(point, position.board(), symmetries)));
  });

  std::array<Edge, kMaxPoints + 1> known{};
  for (size_t i = 0; earlier != nullptr && i < earlier->edges.size(); ++i)
    known[earlier->moves[i].point() + 1] = earlier->edges[i];
  // Below the root, such a pass was the end of the game.
  if (!was_root && position.pass_would_end_game()) known[kPass + 1] = {};
  // Edges belong to the first moves.
  std::stable_partition(fresh.begin(), fresh.end(),
                        [&](Candidate move) { return known[move.point() + 1].visits > 0; });

  node.to_move = position.to_move();
  node.position_key = position.key();
  node.graph_key = earlier != nullptr ? earlier->graph_key : node.position_key;
  for (const Candidate move : fresh) {
    if (known[move.point() + 1].visits > 0) node.edges.push_back(known[move.point() + 1]);
    ending_bonuses.push_back(-node.sign() * request.params.ending_bonus_points *
                             pointlessness(move.point(), position, *raw, pass_alive));
  }
  auto output = std::make_shared<NetOutput>(*raw);
  output->moves = std::move(fresh);
  node.set_output(std::move(output));
}

}  // namespace warpfuse::go
