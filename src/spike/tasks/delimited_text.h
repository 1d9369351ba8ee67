// The records of a CSV or TSV file as spreadsheets and people save them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuse::spike {

class DelimitedText {
 public:
  /// In a record. An empty cell takes one byte of a file, but 32 of memory.
  static constexpr size_t kMaxCells = 1 << 20;

  /// `text` must outlive it. `origin` starts every message.
  DelimitedText(std::string_view text, std::string origin);

  /// The rest of the line at which the next record starts; nothing at the end.
  std::optional<std::string_view> peek() const;
  void skip_line();
  /// Cells without their quotes and the blanks around them, and without empty ones at the end. Throws
  /// FileError for a quote that is never closed, and for too many cells.
  std::vector<std::string> record();
  /// The same for a line that shows the separator. One within brackets, as in Input[0,1], is none.
  std::vector<std::string> heading_record();

  /// Of the latest record: "'patterns.csv', line 3".
  std::string place() const;

 private:
  std::vector<std::string> cells(bool minds_brackets);
  std::string quoted_cell();
  void end_line();

  std::string_view rest_;
  std::string origin_;
  char separator_ = ',';
  int64_t line_ = 1;
  int64_t record_line_ = 1;
};

}  // namespace warpfuse::spike
