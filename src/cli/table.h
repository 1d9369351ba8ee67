#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::cli {

/// Prints results in columns as wide as their cells. `alignments` has a '<' or a '>' for each column.
void print_table(std::string_view alignments, const std::vector<std::vector<std::string>>& rows);

}  // namespace warpfuse::cli
