#include "go/gtp/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json_text.h"
#include "base/parse_number.h"
#include "base/text.h"
#include "go/rules/spelling.h"

namespace warpfuse::go::gtp {
namespace {

[[noreturn]] void refuse(std::string_view what, std::string_view expected, const std::string& found) {
  throw ConfigError(fmt::format("syntax error: {} must be {}, not '{}'", what, expected, abridged(found)));
}

bool is_control(unsigned char byte) { return byte < ' ' || byte == 0x7f; }

}  // namespace

std::string_view Arguments::peek() const { return left() > 0 ? words_[next_] : std::string_view(); }

std::string_view Arguments::last() const { return left() > 0 ? words_.back() : std::string_view(); }

std::string Arguments::word(std::string_view what) {
  if (left() == 0) throw ConfigError(fmt::format("syntax error: {} is missing", what));
  return words_[next_++];
}

int64_t Arguments::integer(std::string_view what, int64_t least, int64_t most) {
  const std::string found = word(what);
  const auto value = whole_number(found);
  if (!value || *value < least || *value > most)
    refuse(what, fmt::format("a whole number from {} to {}", least, most), found);
  return *value;
}

double Arguments::number(std::string_view what, double least, double most) {
  const std::string found = word(what);
  const auto value = real_number(found);
  if (!value || *value < least || *value > most)
    refuse(what, fmt::format("a number from {} to {}", least, most), found);
  return *value;
}

bool Arguments::flag(std::string_view what) {
  const std::string found = word(what), name = upper_case(found);
  if (name != "TRUE" && name != "FALSE") refuse(what, "true or false", found);
  return name == "TRUE";
}

Color Arguments::player() {
  const std::string found = word("the colour");
  if (const auto color = parse_player(found)) return *color;
  refuse("the colour", "B or W", found);
}

int Arguments::point(const Board& board) { return vertex_of(word("the vertex"), board); }

std::string Arguments::text(std::string_view what, size_t spared) {
  std::string joined = word(what);
  while (left() > spared) joined += ' ' + word(what);
  return joined;
}

void Arguments::finish() const {
  if (left() > 0) throw ConfigError(fmt::format("syntax error: unexpected '{}'", abridged(words_[next_])));
}

std::optional<Request> parse_request(std::string_view line) {
  std::string text(line.substr(0, line.find('#')));
  std::ranges::replace(text, '\t', ' ');
  std::erase_if(text, is_control);
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  if (words.empty()) return std::nullopt;

  Request request;
  auto next = words.begin();
  if (next->find_first_not_of("0123456789") == std::string::npos) request.id = *next++;
  if (next != words.end()) request.command = *next++;
  request.arguments = Arguments({next, words.end()});
  return request;
}

std::optional<double> real_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<double> number = parse_number<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

int vertex_of(const std::string& text, const Board& board) {
  if (const auto point = parse_point(text, board)) return *point;
  refuse("the vertex", fmt::format("on the {}x{} board, or pass", board.width(), board.height()), text);
}

}  // namespace warpfuse::go::gtp
