#pragma once

#include <span>
#include <string>

#include "runtime/cuda/program.h"

namespace warpfuse::ragged {

std::span<const cuda::SourceFile> kernel_files();

/// The kernel `name`, after `header` and `definitions`, which give it its constants.
inline cuda::Program make_program(const std::string& name, const std::string& header,
                                  const std::string& definitions, int shared_bytes) {
  const auto include = [](const std::string& file) {
    return "#include \"linalg/ragged/cuda/kernels/" + file + "\"\n";
  };
  return {name,
          include(header) + "namespace warpfuse::ragged {\n" + definitions + "}\n" + include(name + ".cu"),
          kernel_files(), shared_bytes, /*starts_early=*/true};
}

}  // namespace warpfuse::ragged
