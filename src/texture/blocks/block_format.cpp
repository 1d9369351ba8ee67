// The block formats' names and sizes.
#include <fmt/format.h>

#include "base/letter_case.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::texture {

std::string block_format_name(BlockFormat format) {
  return format == BlockFormat::kNone ? "none" : fmt::format("BC{}", static_cast<int>(format));
}

BlockFormat parse_block_format(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(BlockFormat::kBc7); ++number) {
    if (equal_in_any_case(name, block_format_name(BlockFormat{number}))) return BlockFormat{number};
  }
  if (equal_in_any_case(name, "BC6H")) return BlockFormat::kBc6;
  throw ConfigError(fmt::format("'{}' is not a block format; choose BC1, BC3, BC4, BC5, BC7 or none", name));
}

void check_encodable(BlockFormat format) {
  switch (format) {
    case BlockFormat::kNone:
      throw ConfigError("the block format is 'none'; choose BC1, BC3, BC4, BC5 or BC7");
    case BlockFormat::kBc2:
      throw ConfigError("BC2 is not supported; BC3 and BC7 hold colour and alpha in as many bytes");
    case BlockFormat::kBc6:
      throw ConfigError(
          "BC6 is not supported; keep HDR maps as EXR, or choose BC7, which clamps them to 0..1");
    default: return;
  }
}

BlockFormat natural_block_format(int channels) {
  return channels == 1 ? BlockFormat::kBc4 : channels == 2 ? BlockFormat::kBc5 : BlockFormat::kBc7;
}

int bits_per_texel(BlockFormat format) {
  check_encodable(format);
  return format == BlockFormat::kBc1 || format == BlockFormat::kBc4 ? 4 : 8;
}

}  // namespace warpfuse::texture
