// The file of --output, with cutlass_profiler's columns and units.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/profile/row.h"

namespace warpfuse::cli {

class ProfileCsv {
 public:
  /// The file is `stem`.OPERATION.csv, and each tag is a leading column. Throws UsageError for a tag that is
  /// already a column, and FileError if the file is to be appended to and has other
  /// columns.
  ProfileCsv(std::string stem, const std::string& operation, const std::vector<Fact>& tags, bool appends);

  const std::filesystem::path& path() const { return path_; }
  /// An opponent's row follows that of the kernel with which it took turns.
  void write(const std::vector<ProfileRow>& rows) const;

 private:
  /// The header and, when appending, the rows that are there.
  std::string beginning() const;

  std::filesystem::path path_;
  std::vector<std::string> columns_;
  std::string header_;
  std::string tag_cells_;
  bool appends_;
};

}  // namespace warpfuse::cli
