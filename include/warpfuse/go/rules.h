// The rules of a game, in the terms of KataGo's networks. Parsers throw ConfigError.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "warpfuse/base/error.h"

namespace warpfuse::go {

enum class KoRule : uint8_t { kSimple, kPositional, kSituational };
enum class Scoring : uint8_t { kArea, kTerritory };
/// Which surrounded points do not count: none, those in seki, or those and two more for each group.
enum class Tax : uint8_t { kNone, kSeki, kAll };
/// What White gets for N handicap stones.
enum class HandicapBonus : uint8_t { kZero, kN, kNMinusOne };

inline constexpr float kMaxKomi = 400;

/// The defaults are Tromp-Taylor's.
struct Rules {
  KoRule ko = KoRule::kPositional;
  Scoring scoring = Scoring::kArea;
  Tax tax = Tax::kNone;
  /// Of two stones or more. That of a single stone is never legal.
  bool allows_suicide = true;
  /// The first pass earns half a point, and does not count towards the end.
  bool has_button = false;
  HandicapBonus handicap_bonus = HandicapBonus::kZero;
  /// Players may pass with dead stones still on the board.
  bool allows_friendly_pass = false;
  float komi = 7.5;

  bool operator==(const Rules&) const = default;
};

/// A name such as "Japanese" or "chinese-kgs" in any letter case, or the compact form
/// "koSIMPLEscoreTERRITORYtaxSEKIsui0komi6.5". Where no komi is given, it is the usual one for those rules.
Rules parse_rules(std::string_view text);

/// Changes one rule by the key and value of KataGo's JSON form, such as "tax" and "SEKI".
void set_rule(Rules& rules, std::string_view key, std::string_view value);

/// What a description of the other rules implies when it leaves these out.
Tax usual_tax(const Rules& rules);
float usual_komi(const Rules& rules);

/// Throws unless it is a multiple of 0.5 within kMaxKomi of zero.
float checked_komi(double komi);

/// The compact form, with komi.
std::string to_string(const Rules& rules);
/// KataGo's JSON form, without komi.
std::string to_json_text(const Rules& rules);

}  // namespace warpfuse::go
