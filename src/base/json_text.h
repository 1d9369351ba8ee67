#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace warpfuse {

inline constexpr int kMaxJsonDepth = 32;

/// Reads one JSON value, after any byte-order mark and with any comments. Throws ConfigError, whose message
/// starts with `origin`.
nlohmann::json parse_json(std::string_view text, std::string_view origin);
/// The same for one that must be an object. `noun` reads "a config".
nlohmann::json parse_json_object(std::string_view text, std::string_view origin, std::string_view noun);

/// For a message: short, and in ASCII, so that it can neither end inside a character nor hold control codes.
std::string shown(const nlohmann::json& value);

std::string abridged(const std::string& text, size_t limit = 60);

}  // namespace warpfuse
