// A line from the controller, taken apart. What throws ConfigError here becomes a failure reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/go/board.h"

namespace warpfuse::go::gtp {

inline constexpr size_t kMaxLineBytes = 64 << 10;

/// A command's words, which are taken from the front. `what` names the one expected, for a message.
class Arguments {
 public:
  explicit Arguments(std::vector<std::string> words = {}) : words_(std::move(words)) {}

  size_t left() const { return words_.size() - next_; }
  /// Empty at the end.
  std::string_view peek() const;

  std::string word(std::string_view what);
  int64_t integer(std::string_view what, int64_t least, int64_t most);
  double number(std::string_view what, double least, double most);
  bool flag(std::string_view what);
  Color player();
  /// A point or kPass.
  int point(const Board& board);
  /// One or more words, joined by spaces, up to the last `spared`.
  std::string text(std::string_view what, size_t spared = 0);
  std::string_view last() const;
  /// Throws if any are left. A command calls it before it changes anything.
  void finish() const;

 private:
  std::vector<std::string> words_;
  size_t next_ = 0;
};

struct Request {
  /// Digits, or empty.
  std::string id;
  std::string command;
  Arguments arguments;
};

/// Nothing for a line of only spaces and a comment.
std::optional<Request> parse_request(std::string_view line);

/// Nothing unless all of `text` is a finite one.
std::optional<double> real_number(std::string_view text);
/// A point or kPass.
int vertex_of(const std::string& text, const Board& board);

}  // namespace warpfuse::go::gtp
