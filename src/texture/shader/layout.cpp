#include "texture/shader/layout.h"

#include "texture/format/file.h"

namespace warpfuse::texture {

ShaderLayout::ShaderLayout(const TextureSet& set)
    : channels(set.info().channels), width(set.contents().network.shape.width) {
  if (set.info().is_fixed_rate) return;
  throw ConfigError(
      "a shader cannot find the latents of a set with a variable rate; compress it with --fixedRate, which "
      "is "
      "Options::is_fixed_rate");
}

}  // namespace warpfuse::texture
