// The build embeds files as the CUDA runtime's, whatever their language.
#include "texture/shader/embedded.h"

#include <fmt/core.h>

#include "runtime/cuda/program.h"
#include "warpfuse/base/error.h"

namespace warpfuse::texture_shader {
std::span<const cuda::SourceFile> kernel_files();
}

namespace warpfuse::texture {

std::string_view embedded_shader_text(std::string_view name) {
  const std::string path = fmt::format("texture/shader/text/{}", name);
  for (const cuda::SourceFile& file : texture_shader::kernel_files()) {
    if (path == file.name) return file.text;
  }
  throw Error(fmt::format("the build did not embed {}", path));
}

}  // namespace warpfuse::texture
