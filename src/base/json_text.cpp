#include "base/json_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "warpfuse/base/error.h"

namespace warpfuse {
namespace {

using Json = nlohmann::json;

bool deeper_than(const Json& value, int depth) {
  const auto too_deep = [&](const Json& child) { return deeper_than(child, depth - 1); };
  return value.is_structured() && (depth == 0 || std::any_of(value.begin(), value.end(), too_deep));
}

}  // namespace

Json parse_json_object(std::string_view text, std::string_view origin, std::string_view noun) {
  Json root;
  try {
    root = Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string message = error.what();  // "[json.exception.KIND.ID] TEXT"
    throw ConfigError(
        fmt::format("{}: not valid JSON: {}", origin, abridged(message.substr(message.find(' ') + 1), 240)));
  }
  if (deeper_than(root, kMaxJsonDepth)) {
    throw ConfigError(
        fmt::format("{}: nested more than {} levels deep; is this the right file?", origin, kMaxJsonDepth));
  }
  if (!root.is_object())
    throw ConfigError(fmt::format("{}: holds {}, but {} is an object in braces", origin, shown(root), noun));
  return root;
}

std::string shown(const Json& value) { return abridged(value.dump(-1, ' ', /*ensure_ascii=*/true)); }

std::string abridged(const std::string& text, size_t limit) {
  return text.size() <= limit ? text : text.substr(0, limit) + "...";
}

}  // namespace warpfuse
