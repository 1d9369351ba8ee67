// A table of keys is a function that calls a visitor for each, in one of these forms:
//
//   visit(key, flag);
//   visit(key, player);
//   visit(key, number, low, high);
//   visit(key, enumerator, names);  // In the enum's order.
//   visit(key, limit, AsLimit{});   // A field of SearchLimits.
//
// KeyReader is the visitor that reads them, and text_of() spells what follows the key.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "go/config/config.h"
#include "warpfuse/go/search.h"

namespace warpfuse::go {

/// As limits, these two are how KataGo spells that there is none.
inline constexpr int64_t kMaxCount = int64_t{1} << 50;
inline constexpr double kMaxSeconds = 1e20;

struct AsLimit {};

/// In the order of Color, and then the short forms.
inline constexpr std::array<std::string_view, 5> kPlayerNames = {"BLACK", "WHITE", "SIDETOMOVE", "B", "W"};

/// Each call is as Config::read.
struct KeyReader {
  Config& config;

  bool operator()(std::string_view key, bool& flag) const { return config.read(key, flag); }

  bool operator()(std::string_view key, Color& player) const {
    const std::optional<size_t> choice = config.choose(key, kPlayerNames);
    if (choice) player = static_cast<Color>(*choice % 3);
    return choice.has_value();
  }

  template <class T, class Low, class High>
  bool operator()(std::string_view key, T& number, Low low, High high) const {
    return config.read(key, number, static_cast<T>(low), static_cast<T>(high));
  }

  template <class Enum>
  bool operator()(std::string_view key, Enum& value, std::span<const std::string_view> names) const {
    const std::optional<size_t> choice = config.choose(key, names);
    if (choice) value = static_cast<Enum>(*choice);
    return choice.has_value();
  }

  bool operator()(std::string_view key, int64_t& count, AsLimit /*form*/) const {
    const bool is_set = config.read(key, count, 1, kMaxCount);
    if (is_set && count == kMaxCount) count = SearchLimits{}.visits;
    return is_set;
  }

  bool operator()(std::string_view key, double& seconds, AsLimit /*form*/) const {
    const bool is_set = config.read(key, seconds, 0, kMaxSeconds);
    if (is_set && seconds == kMaxSeconds) seconds = SearchLimits{}.seconds;
    return is_set;
  }
};

inline std::string text_of(bool flag) { return flag ? "true" : "false"; }

inline std::string text_of(Color player) { return std::string(kPlayerNames.at(static_cast<size_t>(player))); }

template <class T, class Low, class High>
std::string text_of(T number, Low /*low*/, High /*high*/) {
  return fmt::to_string(number);
}

template <class Enum>
std::string text_of(Enum value, std::span<const std::string_view> names) {
  return std::string{names[static_cast<size_t>(value)]};
}

inline std::string text_of(int64_t count, AsLimit /*form*/) {
  return fmt::to_string(std::min(count, kMaxCount));
}

inline std::string text_of(double seconds, AsLimit /*form*/) {
  return fmt::to_string(std::min(seconds, kMaxSeconds));
}

}  // namespace warpfuse::go
