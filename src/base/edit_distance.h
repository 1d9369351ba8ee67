#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/letter_case.h"

namespace warpfuse {

/// Levenshtein's, in which letter case makes no difference.
inline size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (lower_letter(letter) == lower_letter(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

/// What a mistyped `name` most likely stands for. `names` must not be empty.
template <class Names>
std::string nearest_of(std::string_view name, const Names& names) {
  constexpr size_t kComparedLetters = 80;
  return std::string(*std::ranges::min_element(names, {}, [&](std::string_view other) {
    return edit_distance(name.substr(0, kComparedLetters), other);
  }));
}

}  // namespace warpfuse
