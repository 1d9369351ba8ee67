// DDS files: a header, then each mip's blocks.
#include <fmt/format.h>

#include <array>
#include <bit>

#include "io/bytes.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::texture {
namespace {

// Which of the header's fields are set.
constexpr uint32_t kHasCapsSizeAndFormat = 0x1007;
constexpr uint32_t kHasMipCount = 0x20000;
constexpr uint32_t kHasLinearSize = 0x80000;
constexpr uint32_t kHasFourCc = 0x4;

constexpr uint32_t kCapsTexture = 0x1000;
constexpr uint32_t kCapsMipChain = 0x400008;

constexpr uint32_t kDxgiBc7 = 98;
constexpr uint32_t kDxgiBc7Srgb = 99;
constexpr uint32_t kTexture2d = 3;

using FourCc = std::array<char, 4>;

struct Header {
  FourCc magic = {'D', 'D', 'S', ' '};
  uint32_t bytes = 124;
  uint32_t flags = kHasCapsSizeAndFormat | kHasMipCount | kHasLinearSize;
  uint32_t height;
  uint32_t width;
  uint32_t first_mip_bytes;
  uint32_t depth;
  uint32_t mips;
  std::array<uint32_t, 11> reserved;
  uint32_t format_bytes = 32;
  uint32_t format_flags = kHasFourCc;
  FourCc four_cc;
  std::array<uint32_t, 5> uncompressed_layout;
  uint32_t caps;
  std::array<uint32_t, 4> more_caps;
};
static_assert(sizeof(Header) == 128);

/// Follows a header whose code is DX10.
struct Extension {
  uint32_t dxgi_format;
  uint32_t dimension = kTexture2d;
  uint32_t flags;
  uint32_t array_size = 1;
  uint32_t alpha_mode;
};

/// Only BC7 needs the extension. It could label BC1 and BC3 as sRGB too, but Pillow refuses such files.
FourCc four_cc_of(BlockFormat format) {
  switch (format) {
    case BlockFormat::kBc1: return {'D', 'X', 'T', '1'};
    case BlockFormat::kBc3: return {'D', 'X', 'T', '5'};
    case BlockFormat::kBc4: return {'A', 'T', 'I', '1'};
    case BlockFormat::kBc5: return {'A', 'T', 'I', '2'};
    default: return {'D', 'X', '1', '0'};
  }
}

void check_mips(std::span<const io::Image> mips) {
  if (mips.empty()) throw ShapeError("encode_dds: there are no mips; give at least the largest");
  io::check(mips[0]);
  const auto width = static_cast<int>(mips[0].width);
  const auto height = static_cast<int>(mips[0].height);
  const size_t most = std::bit_width(static_cast<unsigned>(width | height));
  if (mips.size() > most) {
    throw ShapeError(fmt::format("encode_dds: {}x{} texels have at most {} mips, not {}", width, height, most,
                                 mips.size()));
  }
  for (int level = 1; level < std::ssize(mips); ++level) {
    const io::Image& mip = mips[level];
    if (mip.width != mip_side(width, level) || mip.height != mip_side(height, level) ||
        mip.channels != mips[0].channels) {
      throw ShapeError(fmt::format("encode_dds: mip {} is {}x{} with {} channels, but must be {}x{} with {}",
                                   level, mip.width, mip.height, mip.channels, mip_side(width, level),
                                   mip_side(height, level), mips[0].channels));
    }
  }
}

}  // namespace

std::string encode_dds(std::span<const io::Image> mips, BlockFormat format, bool is_srgb, int threads) {
  check_mips(mips);
  const std::string first_mip = encode_blocks(mips[0], format, threads);
  const Header header{.height = static_cast<uint32_t>(mips[0].height),
                      .width = static_cast<uint32_t>(mips[0].width),
                      .first_mip_bytes = static_cast<uint32_t>(first_mip.size()),
                      .mips = static_cast<uint32_t>(mips.size()),
                      .four_cc = four_cc_of(format),
                      .caps = mips.size() > 1 ? kCapsTexture | kCapsMipChain : kCapsTexture};
  std::string bytes(io::bytes_of(std::span(&header, 1)));
  if (format == BlockFormat::kBc7) {
    const Extension extension{.dxgi_format = is_srgb ? kDxgiBc7Srgb : kDxgiBc7};
    bytes += io::bytes_of(std::span(&extension, 1));
  }
  bytes += first_mip;
  for (const io::Image& mip : mips.subspan(1)) bytes += encode_blocks(mip, format, threads);
  return bytes;
}

}  // namespace warpfuse::texture
