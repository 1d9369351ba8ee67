// The block formats that GPUs sample, and the DDS files that hold them.
//
// An image's channels become a format's like this, and a format drops those that it lacks:
//
//                     1 channel      2 channels     3 channels     4 channels
//   BC1               grey           R, G, 0        R, G, B        R, G, B
//   BC3 and BC7       grey, opaque   R, G, 0, 1     R, G, B, 1     R, G, B, A
//   BC4               R              R              R              R
//   BC5               R, 0           R, G           R, G           R, G
//
// So a map of two channels is R and G, never grey and alpha. Alpha is not premultiplied, and its 0
// and 1 come back exactly from BC3 and BC7.
//
// Every function may be called from several threads at once, and no result depends on `threads`. Those that
// take a format throw ConfigError for kNone, kBc2 and kBc6, except block_format_name().
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "warpfuse/io/image.h"
#include "warpfuse/texture/material.h"

namespace warpfuse::texture {

/// "none", or "BC1" to "BC7".
std::string block_format_name(BlockFormat format);
/// Takes those names in any letter case, and "BC6H". Throws ConfigError for any other. It takes BC2 and BC6,
/// since a manifest may advise a format that is never asked for.
BlockFormat parse_block_format(std::string_view name);
/// Throws ConfigError, naming `format`, unless it can be encoded: for refusing it before the work starts.
void check_encodable(BlockFormat format);

/// The best for 1 to 4 channels: BC4, BC5, BC7 and BC7.
BlockFormat natural_block_format(int channels);
/// 4 or 8.
int bits_per_texel(BlockFormat format);

/// Blocks of 4 x 4 texels, in rows from the top. Samples of any type are rounded to 8 bits, floats after
/// clamping to 0..1. Blocks that overhang the image are filled with its own texels.
std::string encode_blocks(const io::Image& image, BlockFormat format, int threads);

/// The 8-bit image that the blocks of an image of this shape stand for. Channels that the format lacks are 0,
/// or 255 for alpha. Throws ShapeError unless there are just enough blocks.
io::Image decode_blocks(std::string_view blocks, BlockFormat format, int64_t width, int64_t height,
                        int channels);

/// The bytes of a DDS file. `mips` go from the largest, with one number of channels and the sizes that
/// mip_side() gives, and may stop before 1 x 1. `is_srgb` changes no texel, and is recorded only for BC7: the
/// other formats get the classic header, which more programs open and which names no colour space.
std::string encode_dds(std::span<const io::Image> mips, BlockFormat format, bool is_srgb, int threads);

}  // namespace warpfuse::texture
