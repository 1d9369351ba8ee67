// Games in the Smart Game Format.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "go/gtp/game_record.h"

namespace warpfuse::go::gtp {

inline constexpr int64_t kMaxSgfBytes = 32 << 20;
/// Of the moves, set-up stones and settings on the main line. Comments and markup are passed over.
inline constexpr int kMaxSgfValues = 20'000;

/// The first game's main line, up to `most_moves` moves. Rules and komi that the text does not give, and the
/// conventions, are those of `current`. Stones set up after a move begin the record anew. Throws Error.
GameRecord parse_sgf(std::string_view text, const GameRecord& current, int64_t most_moves,
                     const WarningHandler& warn);

/// Any text will do, and what is empty is left out.
struct GameInfo {
  /// Black's and White's.
  std::array<std::string, 2> names;
  std::string result;
};

/// On one line.
std::string to_sgf(const GameRecord& game, const GameInfo& info);

}  // namespace warpfuse::go::gtp
