#include "base/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

using Json = nlohmann::json;

// Each takes up to 130 bytes. The library cannot run out of memory safely, as freeing a tree allocates too.
constexpr int64_t kMaxJsonValues = 1 << 23;

/// Judged by the text, since parsing megabytes of brackets takes gigabytes.
void check_json_size(std::string_view text, std::string_view origin) {
  int64_t depth = 0;
  int64_t values = 0;
  for (size_t i = 0; i < text.size() && depth <= kMaxJsonDepth && values <= kMaxJsonValues; ++i) {
    if (text[i] == '"') {
      while (++i < text.size() && text[i] != '"') i += text[i] == '\\' ? 1 : 0;
    } else if (text.substr(i, 2) == "//") {
      i = std::min(text.find_first_of("\r\n", i), text.size());
    } else if (text.substr(i, 2) == "/*") {
      i = std::min(text.find("*/", i + 2), text.size()) + 1;
    } else if (text[i] == '[' || text[i] == '{') {
      ++depth;
      ++values;
    } else if (text[i] == ',') {
      ++values;
    } else if (text[i] == ']' || text[i] == '}') {
      --depth;
    }
  }
  if (depth > kMaxJsonDepth) {
    throw ConfigError(
        fmt::format("{}: nested more than {} levels deep; is this the right file?", origin, kMaxJsonDepth));
  }
  if (values > kMaxJsonValues) {
    throw ConfigError(
        fmt::format("{}: has more than {} values; is this the right file?", origin, kMaxJsonValues));
  }
}

}  // namespace

Json parse_json(std::string_view text, std::string_view origin) {
  // The parser would take one for the end of the text.
  if (text.find('\0') != std::string_view::npos) {
    throw ConfigError(fmt::format(
        "{}: not valid JSON: it holds a zero byte; if it is the right file, save it as UTF-8, not UTF-16",
        origin));
  }
  check_json_size(text, origin);
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    std::string message = error.what();  // "[json.exception.KIND.ID] TEXT"
    // It quotes the text, which may be in any encoding, and cuts it in the middle of a character.
    std::ranges::replace_if(
        message, [](unsigned char byte) { return byte > '~'; }, '?');
    throw ConfigError(
        fmt::format("{}: not valid JSON: {}", origin, abridged(message.substr(message.find(' ') + 1), 240)));
  }
}

Json parse_json_object(std::string_view text, std::string_view origin, std::string_view noun) {
  Json root = parse_json(text, origin);
  if (!root.is_object())
    throw ConfigError(fmt::format("{}: holds {}, but {} is an object in braces", origin, shown(root), noun));
  return root;
}

std::string shown(const Json& value) { return abridged(value.dump(-1, ' ', /*ensure_ascii=*/true)); }

std::string abridged(const std::string& text, size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && (text[limit] & 0xc0) == 0x80) --limit;  // Inside a UTF-8 character.
  return text.substr(0, limit) + "...";
}

}  // namespace warpfuse
