// A player's time, and how much of it a move may take.
#pragma once

#include <limits>

#include "go/gtp/request.h"

namespace warpfuse::go::gtp {

inline constexpr double kForever = std::numeric_limits<double>::infinity();
inline constexpr double kMaxClockSeconds = 1e12;
inline constexpr int kMaxClockCount = 1'000'000;

enum class Overtime : uint8_t { kNone, kByoYomi, kCanadian };

/// The default is for a controller that has not said: no limit, until a `time_left` shows one.
struct TimeControl {
  double main_seconds = kForever;
  Overtime overtime = Overtime::kNone;
  double period_seconds = 0;
  /// Byo-yomi has several periods of one stone, and Canadian overtime one period of several.
  int period_stones = 1;
  /// Fischer's, added after each move, up to `most_main_seconds`.
  double increment_seconds = 0;
  double most_main_seconds = kForever;
  double most_move_seconds = kForever;
  /// The controller has said that there is no limit, so its `time_left` means nothing.
  bool is_unlimited = false;
};

inline constexpr std::string_view kTimeControlKinds = "none absolute byoyomi canadian fischer fischer-capped";

/// The arguments of `time_settings`.
TimeControl parse_canadian_control(Arguments& arguments);
/// Those of `kgs-time_settings` and `kata-time_settings`.
TimeControl parse_named_control(Arguments& arguments);

class Clock {
 public:
  explicit Clock(const TimeControl& control = {});

  /// As `time_left` gives it: `count` is 0 in main time, and otherwise the stones or byo-yomi periods left.
  void set_left(double seconds, int count);
  /// Keeps time for a controller that sends no `time_left`.
  void charge_move(double seconds);
  /// For the next move on this board, where each move loses `lag_seconds` on its way. It may be kForever.
  double seconds_for_move(const Board& board, double lag_seconds) const;

 private:
  void begin_period();

  TimeControl control_;
  double main_seconds_;
  double period_seconds_ = 0;
  int period_stones_ = 1;
};

}  // namespace warpfuse::go::gtp
