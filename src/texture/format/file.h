// The .wft file. docs/texture-format.md specifies it.
#pragma once

#include <string>
#include <string_view>

#include "texture/format/description.h"
#include "texture/format/latents.h"
#include "texture/format/network.h"

namespace warpfuse::texture {

/// The signature, version and checksum, and the most that filling two last bytes can take.
inline constexpr int kFrameBits = 8 * 12 + 2 * 7;

struct Contents {
  Description description;
  Network network;
  Latents latents;
};

std::string write_file(const BitWriter& description, const BitWriter& network, const PackedLatents& latents);
/// Throws FileError.
Contents read_file(std::string_view bytes);

}  // namespace warpfuse::texture
