#include "cli/table.h"

#include <algorithm>

#include "cli/terminal.h"
#include "measure/run_table.h"

namespace warpfuse::cli {

void print_table(std::string_view alignments, const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(alignments.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths.at(i) = std::max(widths.at(i), row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = measure::printable(row[i]);
      line += alignments[i] == '<' ? fmt::format("{:<{}}  ", cell, widths[i])
                                   : fmt::format("{:>{}}  ", cell, widths[i]);
    }
    print_result("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace warpfuse::cli
