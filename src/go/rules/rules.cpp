#include "warpfuse/go/rules.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/json_text.h"
#include "base/text.h"
#include "go/rules/spelling.h"

namespace warpfuse::go {
namespace {

// In the order of each type's values.
constexpr std::array<std::string_view, 3> kKoWords = {"SIMPLE", "POSITIONAL", "SITUATIONAL"};
constexpr std::array<std::string_view, 2> kScoringWords = {"AREA", "TERRITORY"};
constexpr std::array<std::string_view, 3> kTaxWords = {"NONE", "SEKI", "ALL"};
constexpr std::array<std::string_view, 3> kBonusWords = {"0", "N", "N-1"};
constexpr std::array<std::string_view, 2> kTruthWords = {"FALSE", "TRUE"};
constexpr std::array<std::string_view, 2> kDigitWords = {"0", "1"};

struct NamedRules {
  /// Separated by spaces.
  std::string_view names;
  std::string_view compact;
};

constexpr std::array<NamedRules, 10> kNamedRules = {{
    {"tromp-taylor", "koPOSITIONAL sui1"},
    {"chinese", "koSIMPLE sui0 whbN fpok1"},
    {"chinese-ogs chinese-kgs", "koPOSITIONAL sui0 whbN fpok1"},
    {"japanese korean", "koSIMPLE scoreTERRITORY sui0"},
    {"aga bga french", "koSITUATIONAL sui0 whbN-1 fpok1"},
    {"aga-button", "koSITUATIONAL sui0 button1 whbN-1 fpok1"},
    {"new-zealand nz", "koSITUATIONAL sui1 fpok1 komi7"},
    {"stone-scoring ancient-area", "koSIMPLE taxALL sui0 fpok1"},
    {"ancient-territory", "koSIMPLE scoreTERRITORY taxALL sui0"},
    {"ing goe", "koPOSITIONAL sui1 fpok1"},
}};

std::string bare_name(std::string_view name) {
  std::string letters = upper_case(name);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  return letters;
}

/// Takes a text apart from the front, passing over spaces.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trimmed(text)) {}

  bool is_done() const { return rest_.empty(); }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_ = trimmed(rest_.substr(word.size()));
    return true;
  }

  /// Tries the last word first, since "N-1" starts like "N".
  template <class Value>
  bool take_choice(std::span<const std::string_view> words, Value& value) {
    for (size_t i = words.size(); i-- > 0;) {
      if (!take(words[i])) continue;
      value = static_cast<Value>(i);
      return true;
    }
    return false;
  }

  bool take_komi(float& komi) {
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    if (error != std::errc{}) return false;
    komi = checked_komi(number);
    rest_ = trimmed(rest_.substr(end - rest_.data()));
    return true;
  }

 private:
  std::string_view rest_;
};

std::optional<Rules> parse_compact(std::string_view text) {
  Rules rules;
  bool has_komi = false, has_tax = false;
  Scanner scanner(text);
  const auto take_rule = [&] {
    if (scanner.take("komi")) return has_komi = scanner.take_komi(rules.komi);
    if (scanner.take("tax")) return has_tax = scanner.take_choice(kTaxWords, rules.tax);
    if (scanner.take("ko")) return scanner.take_choice(kKoWords, rules.ko);
    if (scanner.take("score") || scanner.take("scoring"))
      return scanner.take_choice(kScoringWords, rules.scoring);
    if (scanner.take("sui")) return scanner.take_choice(kDigitWords, rules.allows_suicide);
    if (scanner.take("button")) return scanner.take_choice(kDigitWords, rules.has_button);
    if (scanner.take("whb")) return scanner.take_choice(kBonusWords, rules.handicap_bonus);
    return scanner.take("fpok") && scanner.take_choice(kDigitWords, rules.allows_friendly_pass);
  };
  do {
    if (!take_rule()) return std::nullopt;
  } while (!scanner.is_done());
  if (!has_tax) rules.tax = usual_tax(rules);
  if (!has_komi) rules.komi = usual_komi(rules);
  return rules;
}

template <class Value>
std::string_view word_for(std::span<const std::string_view> words, Value value) {
  return words[static_cast<size_t>(value)];
}

}  // namespace

Tax usual_tax(const Rules& rules) { return rules.scoring == Scoring::kTerritory ? Tax::kSeki : Tax::kNone; }

float usual_komi(const Rules& rules) {
  if (rules.scoring == Scoring::kTerritory) return 6.5F;
  return rules.has_button ? 7.0F : 7.5F;
}

Rules parse_rules(std::string_view text) {
  const std::string wanted = bare_name(trimmed(text));
  std::vector<std::string> known;
  for (const NamedRules& named : kNamedRules) {
    for (const std::string& name : split(named.names, ' ')) {
      if (bare_name(name) == wanted) return parse_compact(named.compact).value();
      known.push_back(name);
    }
  }
  if (const auto rules = parse_compact(text)) return *rules;
  throw ConfigError(
      fmt::format("unknown rules '{}'; use one of {}, or a form like koSIMPLEscoreAREAtaxNONEsui0",
                  abridged(std::string(text)), fmt::join(known, ", ")));
}

void set_rule(Rules& rules, std::string_view key, std::string_view value) {
  const auto choose = [&]<class Value>(std::span<const std::string_view> words, Value& rule) {
    const auto found = std::find(words.begin(), words.end(), upper_case(trimmed(value)));
    if (found == words.end())
      throw ConfigError(fmt::format("the rule '{}' cannot be '{}'; use one of {}", key,
                                    abridged(std::string(value)), fmt::join(words, ", ")));
    rule = static_cast<Value>(found - words.begin());
  };
  if (key == "ko") return choose(kKoWords, rules.ko);
  if (key == "scoring" || key == "score") return choose(kScoringWords, rules.scoring);
  if (key == "tax") return choose(kTaxWords, rules.tax);
  if (key == "suicide") return choose(kTruthWords, rules.allows_suicide);
  if (key == "hasButton") return choose(kTruthWords, rules.has_button);
  if (key == "whiteHandicapBonus") return choose(kBonusWords, rules.handicap_bonus);
  if (key == "friendlyPassOk") return choose(kTruthWords, rules.allows_friendly_pass);
  throw ConfigError(
      fmt::format("unknown rule '{}'; use one of ko, scoring, tax, suicide, hasButton, whiteHandicapBonus, "
                  "friendlyPassOk",
                  abridged(std::string(key))));
}

float checked_komi(double komi) {
  if (std::fabs(komi) <= kMaxKomi && 2 * komi == std::round(2 * komi)) return static_cast<float>(komi);
  throw ConfigError(
      fmt::format("a komi of {} is not a multiple of 0.5 from {} to {}", komi, -kMaxKomi, kMaxKomi));
}

std::string to_string(const Rules& rules) {
  std::string text = fmt::format("ko{}score{}tax{}sui{:d}", word_for(kKoWords, rules.ko),
                                 word_for(kScoringWords, rules.scoring), word_for(kTaxWords, rules.tax),
                                 rules.allows_suicide);
  if (rules.has_button) text += "button1";
  if (rules.handicap_bonus != HandicapBonus::kZero)
    text += fmt::format("whb{}", word_for(kBonusWords, rules.handicap_bonus));
  if (rules.allows_friendly_pass) text += "fpok1";
  return text + fmt::format("komi{}", rules.komi);
}

std::string to_json_text(const Rules& rules) {
  return fmt::format(R"({{"friendlyPassOk":{},"hasButton":{},"ko":"{}","scoring":"{}","suicide":{},)"
                     R"("tax":"{}","whiteHandicapBonus":"{}"}})",
                     rules.allows_friendly_pass, rules.has_button, word_for(kKoWords, rules.ko),
                     word_for(kScoringWords, rules.scoring), rules.allows_suicide,
                     word_for(kTaxWords, rules.tax), word_for(kBonusWords, rules.handicap_bonus));
}

}  // namespace warpfuse::go
