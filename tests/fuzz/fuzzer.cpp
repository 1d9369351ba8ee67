// libFuzzer's entry points, for the one target that is linked with this file.
#include <cstdint>
#include <span>

#include "fuzz/target.h"
#include "warpfuse/io/file.h"

/// Fills an empty corpus folder with the seeds.
// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const std::filesystem::path corpus : std::span(*argv, *argc).subspan(1)) {
    if (!std::filesystem::is_directory(corpus) || !std::filesystem::is_empty(corpus)) continue;
    int count = 0;
    for (const std::string& seed : warpfuse::fuzz::targets().front()->seeds())
      warpfuse::io::write_file(corpus / ("seed" + std::to_string(count++)), seed);
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  warpfuse::fuzz::targets().front()->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
