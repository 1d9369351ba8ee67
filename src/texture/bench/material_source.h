#pragma once

#include <functional>

#include "warpfuse/texture/decoder.h"

namespace warpfuse::texture {

/// The material lives as long as any copy of this does.
using MaterialSource = std::function<const Material&()>;

/// By the CPU's decoder, which shares no kernel with what a GPU's benchmark runs.
inline double decoded_psnr(const Material& material, const TextureSet& set) {
  const Device cpu({.device = "cpu"});
  return compare(material, Decoder(cpu, set).decompress(), cpu.threads()).psnr;
}

}  // namespace warpfuse::texture
