// stb_dxt encodes. Hardware may round the values between a block's ends as it likes; we round them down,
// which is what stb_dxt expects when it picks among them.
#include "texture/blocks/dxt.h"

#include <stb_dxt.h>

#include <bit>
#include <cstring>

namespace warpfuse::texture {
namespace {

static_assert(std::endian::native == std::endian::little, "a half is read as one number");

constexpr int kHalfBytes = 8;

void encode_colour(Block block, uint8_t* bytes) {
  // stb_dxt compares whole texels to find blocks of one colour.
  for (Texel& texel : block) texel[kAlpha] = 255;
  stb_compress_dxt_block(bytes, reinterpret_cast<const uint8_t*>(&block), 0, STB_DXT_HIGHQUAL);
}

/// The ends are the least and greatest value, so 0 and 255 stay exact.
void encode_channel(const Block& block, int channel, uint8_t* bytes) {
  std::array<uint8_t, kBlockTexels> values;
  for (int i = 0; i < kBlockTexels; ++i) values[i] = block[i][channel];
  stb_compress_bc4_block(bytes, values.data());
}

uint64_t load_half(const uint8_t* bytes) {
  uint64_t half = 0;
  std::memcpy(&half, bytes, kHalfBytes);
  return half;
}

Texel from_565(int colour) {
  return {static_cast<uint8_t>(widened(colour >> 8 & 0xf8, 5)),
          static_cast<uint8_t>(widened(colour >> 3 & 0xfc, 6)),
          static_cast<uint8_t>(widened(colour << 3 & 0xf8, 5)), 255};
}

/// In BC1 alone, ends in rising order mean three colours and transparent black.
void decode_colour(uint64_t half, BlockFormat format, Block& block) {
  const auto first = static_cast<uint16_t>(half);
  const auto second = static_cast<uint16_t>(half >> 16);
  const bool has_four = first > second || format != BlockFormat::kBc1;
  std::array<Texel, 4> palette = {from_565(first), from_565(second)};
  for (int channel = 0; channel < 4; ++channel) {
    const int a = palette[0][channel];
    const int b = palette[1][channel];
    palette[2][channel] = has_four ? (2 * a + b) / 3 : (a + b) / 2;
    palette[3][channel] = has_four ? (a + 2 * b) / 3 : 0;
  }
  for (int i = 0; i < kBlockTexels; ++i) block[i] = palette[half >> (32 + 2 * i) & 3];
}

/// Ends in rising order give up two steps between them for 0 and 255.
void decode_channel(uint64_t half, int channel, Block& block) {
  const int a = static_cast<uint8_t>(half);
  const int b = static_cast<uint8_t>(half >> 8);
  const int steps = a > b ? 7 : 5;
  std::array<int, 8> palette = {a, b, 0, 0, 0, 0, 0, 255};
  for (int step = 1; step < steps; ++step) palette[step + 1] = ((steps - step) * a + step * b) / steps;
  for (int i = 0; i < kBlockTexels; ++i) block[i][channel] = palette[half >> (16 + 3 * i) & 7];
}

}  // namespace

void encode_dxt(const Block& block, BlockFormat format, uint8_t* bytes) {
  if (format == BlockFormat::kBc1) {
    encode_colour(block, bytes);
  } else if (format == BlockFormat::kBc3) {
    encode_channel(block, kAlpha, bytes);
    encode_colour(block, bytes + kHalfBytes);
  } else {
    encode_channel(block, 0, bytes);
    if (format == BlockFormat::kBc5) encode_channel(block, 1, bytes + kHalfBytes);
  }
}

Block decode_dxt(const uint8_t* bytes, BlockFormat format) {
  Block block;
  block.fill(kOpaqueBlack);
  if (format == BlockFormat::kBc1) {
    decode_colour(load_half(bytes), format, block);
  } else if (format == BlockFormat::kBc3) {
    decode_colour(load_half(bytes + kHalfBytes), format, block);
    decode_channel(load_half(bytes), kAlpha, block);
  } else {
    decode_channel(load_half(bytes), 0, block);
    if (format == BlockFormat::kBc5) decode_channel(load_half(bytes + kHalfBytes), 1, block);
  }
  return block;
}

}  // namespace warpfuse::texture
