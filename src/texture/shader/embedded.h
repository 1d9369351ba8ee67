#pragma once

#include <string_view>

namespace warpfuse::texture {

/// A file of text/, by its name there.
std::string_view embedded_shader_text(std::string_view name);

}  // namespace warpfuse::texture
