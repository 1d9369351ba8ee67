#include <fmt/core.h>

#include "base/text.h"
#include "go/rules/spelling.h"
#include "warpfuse/go/board.h"

namespace warpfuse::go {
namespace {

constexpr std::string_view kColumns = "ABCDEFGHJKLMNOPQRST";

std::optional<int> point_at(std::optional<int64_t> x, std::optional<int64_t> y, const Board& board) {
  if (!x || !y || *x < 0 || *x >= board.width() || *y < 0 || *y >= board.height()) return std::nullopt;
  return static_cast<int>(*y * board.width() + *x);
}

}  // namespace

std::optional<int> parse_point(std::string_view text, const Board& board) {
  const std::string name = upper_case(trimmed(text));
  if (name == "PASS") return kPass;
  if (name.size() < 2) return std::nullopt;
  if (name.front() == '(' && name.back() == ')') {
    const std::string_view pair = std::string_view{name}.substr(1, name.size() - 2);
    const size_t comma = pair.find(',');
    if (comma == std::string_view::npos) return std::nullopt;
    return point_at(whole_number(trimmed(pair.substr(0, comma))),
                    whole_number(trimmed(pair.substr(comma + 1))), board);
  }
  const size_t column = kColumns.find(name.front());
  const auto row = whole_number(name.substr(1));
  if (column == std::string_view::npos || !row || *row < 1) return std::nullopt;
  return point_at(column, board.height() - *row, board);
}

std::string point_name(int point, const Board& board) {
  if (point == kPass) return "pass";
  return fmt::format("{}{}", kColumns[point % board.width()], board.height() - point / board.width());
}

std::optional<Color> parse_player(std::string_view text) {
  const std::string name = upper_case(trimmed(text));
  if (name == "B" || name == "BLACK") return Color::kBlack;
  if (name == "W" || name == "WHITE") return Color::kWhite;
  return std::nullopt;
}

std::string to_string(const Board& board) {
  std::string text;
  for (int point = 0; point < board.points(); ++point) {
    text += "XO."[static_cast<int>(board.at(point))];
    if ((point + 1) % board.width() == 0) text += '\n';
  }
  return text;
}

}  // namespace warpfuse::go
