// For reading benchmarks' names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace warpfuse::measure {

/// "cpu", "sm_XX" or, if the name's last component is neither, empty.
inline std::string_view code_path(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('/') + 1);
  return last == "cpu" || last.starts_with("sm_") ? last : std::string_view();
}

/// To be taken from the front. A `take` that finds something else takes nothing.
class NameParts {
 public:
  /// A name's components, without its code path.
  explicit NameParts(std::string_view name) : NameParts(name, '/') {
    if (!code_path(name).empty()) parts_.pop_back();
  }
  /// The pieces of one component.
  NameParts(std::string_view text, char separator) : parts_(split(text, separator)) {}

  bool empty() const { return next_ == parts_.size(); }

  std::string take() { return empty() ? "" : parts_[next_++]; }

  bool take(std::string_view word) {
    if (empty() || parts_[next_] != word) return false;
    ++next_;
    return true;
  }

  /// A whole number from 1 on, followed by `suffix`.
  std::optional<int64_t> take_size(std::string_view suffix = "") {
    if (empty() || !parts_[next_].ends_with(suffix)) return std::nullopt;
    const std::string_view part = parts_[next_];
    const std::optional<int64_t> size = whole_number(part.substr(0, part.size() - suffix.size()));
    if (size.value_or(0) < 1) return std::nullopt;
    ++next_;
    return size;
  }

 private:
  std::vector<std::string> parts_;
  size_t next_ = 0;
};

}  // namespace warpfuse::measure
