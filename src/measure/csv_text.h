#pragma once

#include <string>
#include <string_view>

namespace warpfuse::measure {

/// A quoted cell. A spreadsheet evaluates what starts like a formula, even between quotes, so that gets a '
/// first.
inline std::string csv_text(std::string_view value) {
  const size_t start = value.find_first_not_of(" \t\r\n");
  const bool looks_like_formula = start != std::string_view::npos &&
                                  std::string_view("=+-@").find(value[start]) != std::string_view::npos;
  std::string cell = looks_like_formula ? "\"'" : "\"";
  for (const char letter : value) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace warpfuse::measure
