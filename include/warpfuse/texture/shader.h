// A fixed-rate set as source code and a buffer, for decoding texels in one's own shaders and kernels.
// docs/texture-engines.md describes the functions. These may be called from several threads at once, and
// throw ConfigError for a set that has a variable rate.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

enum class ShaderLanguage { kGlsl, kCuda };

/// Needs no other file. It holds nothing of the set but its numbers of channels and of neurons, so sets that
/// agree in those give the same text. Every name in it starts with `prefix` and an underscore, and a macro's
/// with the same in capitals. Throws ConfigError unless `prefix` is a small letter followed by small letters
/// and digits.
std::string shader_source(const TextureSet& set, ShaderLanguage language, std::string_view prefix = "wft");

/// What that source reads, in either language: a multiple of 4 words. Its layout may change with warpfuse's
/// version, so make the two together.
std::vector<uint32_t> shader_buffer(const TextureSet& set);

}  // namespace warpfuse::texture
