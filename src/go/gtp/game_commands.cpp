#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "go/gtp/commands.h"
#include "go/gtp/displays.h"
#include "go/gtp/handicap.h"
#include "go/gtp/sgf.h"
#include "go/gtp/sides.h"
#include "warpfuse/io/file.h"

namespace warpfuse::go::gtp {
namespace {

constexpr int kMaxInteger = std::numeric_limits<int>::max();

std::string begin_on(const Call& call, const Board& board, Color to_move = Color::kBlack) {
  call.arguments.finish();
  const GameRecord& game = call.context.game;
  call.context.begin_game(game.restarted(board, game.rules(), to_move));
  return {};
}

Board board_with(const Call& call, std::span<const Move> stones) {
  const Board& board = call.context.game.board();
  return {board.width(), board.height(), stones};
}

/// "N", "WIDTH HEIGHT" or "WIDTH:HEIGHT".
std::string boardsize(const Call& call) {
  std::string size = call.arguments.text("the size");
  std::ranges::replace(size, ':', ' ');
  Arguments sides(split(size, ' '));
  const int64_t width = sides.integer("the size", 0, kMaxInteger);
  const int64_t height = sides.left() > 0 ? sides.integer("the height", 0, kMaxInteger) : width;
  sides.finish();
  if (std::min(width, height) < kMinSide || std::max(width, height) > kMaxSide)
    throw Error("unacceptable size");
  return begin_on(call, Board(static_cast<int>(width), static_cast<int>(height)));
}

std::string clear_board(const Call& call) { return begin_on(call, board_with(call, {})); }

int stone_point(const Call& call) {
  const int point = call.arguments.point(call.context.game.board());
  if (point == kPass) throw Error("bad vertex list: a pass is not a stone");
  return point;
}

std::string set_position(const Call& call) {
  std::vector<Move> stones;
  while (call.arguments.left() > 0) stones.push_back({call.arguments.player(), stone_point(call)});
  return begin_on(call, board_with(call, stones));
}

std::string play(const Call& call) {
  const Move move{call.arguments.player(), call.arguments.point(call.context.game.board())};
  call.arguments.finish();
  call.context.game.play(move);
  return {};
}

std::string undo(const Call& call) {
  call.arguments.finish();
  call.context.game.undo();
  return {};
}

std::string vertex_list(const Bitboard& cells, const Board& board) {
  std::vector<std::string> names;
  cells.for_each([&](int cell) { names.push_back(point_name(board.point_of(cell), board)); });
  return fmt::to_string(fmt::join(names, " "));
}

/// Returns the stones' vertices.
std::string begin_with_handicap(const Call& call, const std::vector<Move>& stones) {
  const Board& current = call.context.game.board();
  if (current.cells(Color::kNone).count() < current.points()) throw Error("board not empty");
  const Board board = board_with(call, stones);
  begin_on(call, board, stones.empty() ? Color::kBlack : Color::kWhite);
  return vertex_list(board.cells(Color::kBlack), board);
}

template <auto Placement>
std::string place_handicap(const Call& call) {
  const auto count = static_cast<int>(call.arguments.integer("the number of stones", 0, kMaxInteger));
  return begin_with_handicap(call, Placement(call.context.game.board(), count));
}

std::string set_free_handicap(const Call& call) {
  std::vector<Move> stones;
  while (call.arguments.left() > 0) stones.push_back({Color::kBlack, stone_point(call)});
  begin_with_handicap(call, stones);
  return {};
}

std::string showboard(const Call& call) { return board_display(call.context.game); }

/// A pipe or a terminal could keep the engine waiting for ever.
void refuse_special_file(const std::filesystem::path& path) {
  if (std::error_code unknown; is_other(status(path, unknown)))
    throw FileError(fmt::format("'{}' is not a regular file", path.string()));
}

std::string loadsgf(const Call& call) {
  const bool has_number = call.arguments.left() > 1 && whole_number(call.arguments.last());
  const std::string path = call.arguments.text("the file", has_number ? 1 : 0);
  // The position is the one before that move.
  const int64_t most_moves =
      has_number ? call.arguments.integer("the move number", 1, kMaxInteger) - 1 : kMaxInteger;
  Context& context = call.context;
  try {
    refuse_special_file(path);
    GameRecord game =
        parse_sgf(io::read_file(path, kMaxSgfBytes), context.game, most_moves, context.controller.warn);
    if (context.settings.forced_komi) {
      Rules rules = game.rules();
      rules.komi = *context.settings.forced_komi;
      game.set_rules(rules);
    }
    context.begin_game(std::move(game));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load file '{}': {}", path, error.what()));
  }
  return {};
}

std::string printsgf(const Call& call) {
  Context& context = call.context;
  const std::string path = call.arguments.left() > 0 ? call.arguments.text("the file") : "-";
  GameInfo info{.result = context.referee.result_of(context.game)};
  for (const Color player : kPlayers)
    if (context.has_generated_move[index_of(player)]) info.names[index_of(player)] = context.settings.name;
  std::string text = to_sgf(context.game, info);
  if (path == "-") return text;
  refuse_special_file(path);
  io::write_file(path, text + '\n');
  return {};
}

std::string final_score(const Call& call) {
  const GameRecord& game = call.context.game;
  if (game.position().status() == Status::kNoResult) return "0";
  return score_text(call.context.referee.judgement_of(game).white_minus_black);
}

/// A line for each chain.
std::string final_status_list(const Call& call) {
  const std::string status = call.arguments.word("the status");
  call.arguments.finish();
  if (status != "alive" && status != "seki" && status != "dead")
    throw Error("syntax error: the status must be alive, seki or dead");
  const Board& board = call.context.game.board();
  const Judgement& judgement = call.context.referee.judgement_of(call.context.game);
  std::vector<std::string> chains;
  for (const Color player : kPlayers) {
    const Bitboard& stones = board.cells(player);
    const Bitboard listed = status == "alive" ? stones - judgement.dead - judgement.seki
                                              : stones & (status == "dead" ? judgement.dead : judgement.seki);
    listed.for_each_connected_part(
        [&](const Bitboard& chain) { chains.push_back(vertex_list(chain, board)); });
  }
  return fmt::to_string(fmt::join(chains, "\n"));
}

constexpr auto kGameCommands = std::to_array<Command>({
    {"boardsize", boardsize},
    {"rectangular_boardsize", boardsize},
    {"clear_board", clear_board},
    {"set_position", set_position},
    {"play", play},
    {"undo", undo},
    {"fixed_handicap", place_handicap<fixed_handicap>},
    {"place_free_handicap", place_handicap<free_handicap>},
    {"set_free_handicap", set_free_handicap},
    {"showboard", showboard, kKeepsPondering},
    {"loadsgf", loadsgf},
    {"printsgf", printsgf, kKeepsPondering},
    {"final_score", final_score},
    {"final_status_list", final_status_list},
});

}  // namespace

std::span<const Command> game_commands() { return kGameCommands; }

}  // namespace warpfuse::go::gtp
