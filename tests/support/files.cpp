#include "support/files.h"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "base/os.h"

namespace warpfuse::testing {

std::optional<std::filesystem::path> reference_directory() {
  const std::filesystem::path directory = os::environment("WARPFUSE_REFERENCE_DIR").value_or("../shared");
  if (!std::filesystem::is_directory(directory)) return std::nullopt;
  return std::filesystem::absolute(directory);
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "warpfuse-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpfuse::testing
