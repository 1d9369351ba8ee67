// Results for a terminal. Each function gives whole lines.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "warpfuse/measure/result.h"

namespace warpfuse::measure {

/// Can be printed a row at a time, since its widths are known in advance.
struct Table {
  size_t name_width = 4;
  /// Whether it has columns for cycles and the clock.
  bool has_clocks = false;

  void make_room(std::string_view name, std::string_view variant);

  std::string header() const;
  /// A variant's stands indented, under a line with the name.
  std::string row(const Result& result) const;
};

/// The shares of ceilings, the sensors, a line for each kernel and the diagnosis.
std::string explanation_lines(const Result& result);

/// Such as "1.021x (1.015 to 1.027) faster".
std::string to_string(const Ratio& ratio);

/// With control codes replaced, so that text from a file cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace warpfuse::measure
