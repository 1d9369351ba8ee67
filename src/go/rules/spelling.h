#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace warpfuse::go {

/// Of ASCII letters only, whatever the locale.
inline std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& c : result)
    if (c >= 'a' && c <= 'z') c += 'A' - 'a';
  return result;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

}  // namespace warpfuse::go
