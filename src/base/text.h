#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/parse_number.h"

namespace warpfuse {

/// Keeps empty parts, though an empty text has none.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; !text.empty() && start <= text.size(); start += parts.back().size() + 1)
    parts.emplace_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

/// Nothing unless all of `text` is one, in decimal.
inline std::optional<int64_t> whole_number(std::string_view text) { return parse_number<int64_t>(text); }

}  // namespace warpfuse
