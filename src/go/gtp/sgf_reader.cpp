#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/json_text.h"
#include "base/text.h"
#include "go/gtp/request.h"
#include "go/gtp/sgf.h"
#include "go/rules/spelling.h"

namespace warpfuse::go::gtp {
namespace {

using Node = std::map<std::string, std::vector<std::string>>;

constexpr std::array<std::string_view, 11> kPropertiesRead = {"AB", "AE", "AP", "AW", "B", "GM",
                                                              "KM", "PL", "RU", "SZ", "W"};

/// Takes a value and its closing bracket from the front of `text`.
std::string take_value(std::string_view& text) {
  std::string value;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ']') {
      text.remove_prefix(i + 1);
      return std::string(trimmed(value));
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    value += text[i];
  }
  throw Error("a value has no closing ']'; is the file cut short?");
}

/// What follows the first "(;". Mail headers and a byte-order mark may come before it.
std::string_view first_game(std::string_view text) {
  for (size_t open = text.find('('); open != std::string_view::npos; open = text.find('(', open + 1)) {
    const size_t next = text.find_first_not_of(" \t\r\n", open + 1);
    if (next != std::string_view::npos && text[next] == ';') return text.substr(next + 1);
  }
  throw Error("there is no game in it: SGF starts with '(;', and is not in UTF-16");
}

/// The root, and the later nodes that matter. The main line takes the first branch at every fork, so it is
/// all that comes before the first ')', however deep the nesting.
std::vector<Node> main_line(std::string_view text) {
  std::vector<Node> nodes(1);
  std::string name;
  bool has_value = false;
  int values = 0;
  for (text = first_game(text); !text.empty();) {
    const char letter = text.front();
    text.remove_prefix(1);
    if (letter == ')') return nodes;
    if (letter == ';') {
      if (nodes.size() == 1 || !nodes.back().empty()) nodes.emplace_back();
      name.clear();
    } else if (letter >= 'A' && letter <= 'Z') {
      // Old files spell AB as AddBlack, so only capitals count.
      if (std::exchange(has_value, false)) name.clear();
      name += letter;
    } else if (letter == '[') {
      std::string value = take_value(text);
      has_value = true;
      if (std::ranges::find(kPropertiesRead, name) == kPropertiesRead.end()) continue;
      if (++values > kMaxSgfValues)
        throw Error(fmt::format("its main line is past the limit of {} moves and stones", kMaxSgfValues));
      nodes.back()[name].push_back(std::move(value));
    }
  }
  throw Error("the game has no closing ')'; is the file cut short?");
}

/// Empty if there is none.
std::string value_of(const Node& node, const std::string& name) {
  return node.contains(name) ? node.at(name).front() : "";
}

Board empty_board(const Node& root) {
  const std::string size = value_of(root, "SZ");
  if (size.empty()) return {kMaxSide, kMaxSide};
  const auto side = [&](const std::string& text) {
    const auto length = whole_number(trimmed(text));
    if (!length || *length < kMinSide || *length > kMaxSide)
      throw Error(fmt::format("SZ[{}] is not a size from {} to {}", abridged(size), kMinSide, kMaxSide));
    return static_cast<int>(*length);
  };
  const size_t colon = size.find(':');
  const int width = side(size.substr(0, colon));
  return {width, colon == std::string::npos ? width : side(size.substr(colon + 1))};
}

float komi_of(const Node& root) {
  const std::string text = value_of(root, "KM");
  std::string with_point = text;
  std::ranges::replace(with_point, ',', '.');
  auto komi = real_number(with_point);
  if (!komi) throw Error(fmt::format("KM[{}] is not a number", abridged(text)));
  // The Fox server writes hundredths.
  if (value_of(root, "AP").starts_with("foxwq") && *komi >= 100) *komi /= 100;
  // Chinese records count stones, each worth two points: 3.75 is a komi of 7.5.
  if (std::fmod(std::fabs(*komi), 0.5) == 0.25) *komi *= 2;
  return checked_komi(*komi);
}

Rules rules_of(const Node& root, const Rules& current, const WarningHandler& warn) {
  Rules rules = current;
  if (const std::string name = value_of(root, "RU"); !name.empty()) {
    try {
      rules = parse_rules(name);
    } catch (const ConfigError&) {
      if (warn)
        warn(fmt::format("RU[{}] names no rules that we know, so they stay as they are", abridged(name)));
    }
  }
  rules.komi = value_of(root, "KM").empty() ? current.komi : komi_of(root);
  return rules;
}

int point_of(const std::string& text, const Board& board) {
  if (text.size() == 2) {
    const int x = text[0] - 'a', y = text[1] - 'a';
    if (x >= 0 && x < board.width() && y >= 0 && y < board.height()) return y * board.width() + x;
  }
  throw Error(
      fmt::format("[{}] is not a point of a {}x{} board", abridged(text), board.width(), board.height()));
}

/// `text` is a point, or two corners of a rectangle.
void paint(const std::string& text, Color color, const Board& board, Owners& colors) {
  const size_t colon = text.find(':');
  const int first = point_of(text.substr(0, colon), board);
  const int last = colon == std::string::npos ? first : point_of(text.substr(colon + 1), board);
  const int width = board.width();
  const auto [left, right] = std::minmax({first % width, last % width});
  const auto [top, bottom] = std::minmax({first / width, last / width});
  for (int y = top; y <= bottom; ++y)
    for (int x = left; x <= right; ++x) colors[y * width + x] = color;
}

Board with_set_up(const Board& board, const Node& node) {
  Owners colors;
  for (int point = 0; point < board.points(); ++point) colors[point] = board.at(point);
  for (const auto& [name, color] :
       {std::pair("AE", Color::kNone), {"AB", Color::kBlack}, {"AW", Color::kWhite}}) {
    if (!node.contains(name)) continue;
    for (const std::string& text : node.at(name))
      if (!text.empty()) paint(text, color, board, colors);
  }
  std::vector<Move> stones;
  for (int point = 0; point < board.points(); ++point)
    if (colors[point] != Color::kNone) stones.push_back({colors[point], point});
  return {board.width(), board.height(), stones};
}

void set_up(GameRecord& game, const Node& node) {
  if (node.contains("AB") || node.contains("AW") || node.contains("AE")) {
    game = game.restarted(with_set_up(game.board(), node), game.rules(), game.position().to_move());
    if (game.start().handicap() > 0) game = game.restarted(game.board(), game.rules(), Color::kWhite);
  }
  if (const auto player = parse_player(value_of(node, "PL")); player && game.moves().empty())
    game = game.restarted(game.board(), game.rules(), *player);
}

}  // namespace

GameRecord parse_sgf(std::string_view text, const GameRecord& current, int64_t most_moves,
                     const WarningHandler& warn) {
  const std::vector<Node> nodes = main_line(text);
  const Node& root = nodes.front();
  if (const std::string kind = value_of(root, "GM"); !kind.empty() && kind != "1")
    throw Error(fmt::format("GM[{}] is not a game of Go", abridged(kind)));

  GameRecord game =
      current.restarted(empty_board(root), rules_of(root, current.rules(), warn), Color::kBlack);
  int64_t played = 0;
  for (const Node& node : nodes) {
    set_up(game, node);
    for (const auto& [name, player] : {std::pair("B", Color::kBlack), {"W", Color::kWhite}}) {
      if (!node.contains(name)) continue;
      if (game.moves().empty()) game = game.restarted(game.board(), game.rules(), player);
      if (played++ == most_moves) return game;
      const std::string place = value_of(node, name);
      try {
        game.play({player, place.empty() || place == "tt" ? kPass : point_of(place, game.board())});
      } catch (const Error& error) {
        throw Error(fmt::format("move {}, {}[{}]: {}", played, name, abridged(place), error.what()));
      }
    }
  }
  return game;
}

}  // namespace warpfuse::go::gtp
