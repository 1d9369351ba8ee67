#pragma once

#include <filesystem>
#include <optional>

namespace warpfuse::testing {

/// WARPFUSE_REFERENCE_DIR, by default ../shared; nothing if it is absent.
std::optional<std::filesystem::path> reference_directory();

/// A new, empty directory that is removed with this object.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace warpfuse::testing
