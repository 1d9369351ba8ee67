#include "go/gtp/clock.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/json_text.h"
#include "go/rules/spelling.h"

namespace warpfuse::go::gtp {
namespace {

/// A search ends only when its batches in flight have.
constexpr double kSearchedShare = 0.95;
/// With overtime to fall back on, main time is better spent before the endgame.
constexpr double kHasteBeforeOvertime = 1.75;
/// An increment comes only after the move.
constexpr double kMostMainShare = 0.75;

/// For one player: 126 on an empty 19x19 board. The floor makes the time shrink geometrically, so that it
/// lasts however long the game goes on.
double moves_to_come(const Board& board) {
  const double points = board.points();
  return std::max(0.4 * board.cells(Color::kNone).count() - 0.05 * points, 0.08 * points + 10);
}

double seconds_of(Arguments& arguments, std::string_view what) {
  return arguments.number(what, 0, kMaxClockSeconds);
}

/// A negative one is no cap.
double cap_of(Arguments& arguments, std::string_view what) {
  const double seconds = arguments.number(what, -kMaxClockSeconds, kMaxClockSeconds);
  return seconds < 0 ? kForever : seconds;
}

TimeControl parse_periods(Arguments& arguments, Overtime overtime) {
  TimeControl control{.main_seconds = seconds_of(arguments, "the main time")};
  const double period_seconds = seconds_of(arguments, "the period");
  const auto count = static_cast<int>(arguments.integer("the count", 0, kMaxClockCount));
  if (period_seconds > 0 && count > 0) {
    control.overtime = overtime;
    control.period_seconds = period_seconds;
    if (overtime == Overtime::kCanadian) control.period_stones = count;
    return control;
  }
  // A period in which no stone need be played is GTP's way to say that there is no limit.
  const bool is_unlimited =
      control.main_seconds == 0 || (period_seconds > 0 && overtime == Overtime::kCanadian);
  return is_unlimited ? TimeControl{.is_unlimited = true} : control;
}

}  // namespace

TimeControl parse_canadian_control(Arguments& arguments) {
  return parse_periods(arguments, Overtime::kCanadian);
}

TimeControl parse_named_control(Arguments& arguments) {
  const std::string word = arguments.word("the kind of time control"), kind = upper_case(word);
  if (kind == "NONE") return {.is_unlimited = true};
  if (kind == "ABSOLUTE") return {.main_seconds = seconds_of(arguments, "the main time")};
  if (kind == "CANADIAN") return parse_periods(arguments, Overtime::kCanadian);
  if (kind == "BYOYOMI") return parse_periods(arguments, Overtime::kByoYomi);
  if (kind != "FISCHER" && kind != "FISCHER-CAPPED")
    throw ConfigError(
        fmt::format("unknown time control '{}'; use one of {}", abridged(word), kTimeControlKinds));
  TimeControl control{.main_seconds = seconds_of(arguments, "the main time"),
                      .increment_seconds = seconds_of(arguments, "the increment")};
  if (kind == "FISCHER-CAPPED") {
    control.most_main_seconds = cap_of(arguments, "the cap on main time");
    control.most_move_seconds = cap_of(arguments, "the cap on a move");
    if (control.most_main_seconds < control.main_seconds)
      throw ConfigError("the cap on main time is less than the main time");
  }
  return control;
}

Clock::Clock(const TimeControl& control) : control_(control), main_seconds_(control.main_seconds) {
  begin_period();
}

void Clock::begin_period() {
  period_seconds_ = control_.period_seconds;
  period_stones_ = control_.period_stones;
}

void Clock::set_left(double seconds, int count) {
  if (control_.is_unlimited) return;
  seconds = std::max(seconds, 0.0);
  // With no time settings, the latest report is all that is known of them.
  if (control_.main_seconds == kForever) {
    control_ =
        count == 0
            ? TimeControl{}
            : TimeControl{.overtime = Overtime::kCanadian, .period_seconds = seconds, .period_stones = count};
  }
  begin_period();
  if (count == 0 || control_.overtime == Overtime::kNone) {
    main_seconds_ = seconds;
    return;
  }
  main_seconds_ = 0;
  period_seconds_ = seconds;
  if (control_.overtime == Overtime::kCanadian) period_stones_ = count;
}

void Clock::charge_move(double seconds) {
  const double past_main = seconds - main_seconds_;
  main_seconds_ =
      std::min(std::max(-past_main, 0.0) + control_.increment_seconds, control_.most_main_seconds);
  if (past_main <= 0 || control_.overtime == Overtime::kNone) return;
  period_seconds_ = std::max(period_seconds_ - past_main, 0.0);
  if (--period_stones_ == 0) begin_period();
}

double Clock::seconds_for_move(const Board& board, double lag_seconds) const {
  double share = main_seconds_ / moves_to_come(board);
  if (control_.overtime == Overtime::kNone) {
    share = std::min(share + control_.increment_seconds, kMostMainShare * main_seconds_);
  } else {
    share = kHasteBeforeOvertime * share + period_seconds_ / period_stones_;
  }
  share = std::min(share, control_.most_move_seconds);
  // Where lag alone would use up the share, moving at once would save little and play badly.
  return kSearchedShare * std::max(share - lag_seconds, share / 4);
}

}  // namespace warpfuse::go::gtp
