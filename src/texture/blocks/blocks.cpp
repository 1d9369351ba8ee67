// Cuts images into blocks for the formats' own coders, and puts them together again.
#include "warpfuse/texture/blocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/cpu.h"
#include "texture/blocks/bc7_encoder.h"
#include "texture/blocks/bc7_format.h"
#include "texture/blocks/dxt.h"

namespace warpfuse::texture {
namespace {

int64_t blocks_along(int64_t side) { return (side + kBlockSide - 1) / kBlockSide; }
int bytes_per_block(BlockFormat format) { return bits_per_texel(format) * kBlockTexels / 8; }

uint8_t to_byte(uint8_t sample) { return sample; }
uint8_t to_byte(uint16_t sample) { return (sample + 128) / 257; }
/// NaN becomes 0.
uint8_t to_byte(float sample) { return sample > 0 ? std::lround(std::min(sample, 1.0F) * 255) : 0; }

/// Where a block overhangs, its own texels repeat in turn, so that they keep about equal weight.
int64_t source_coordinate(int64_t block, int offset, int64_t side) {
  const int64_t first = block * kBlockSide;
  return first + (first + offset < side ? offset : offset % (side - first));
}

std::vector<Block> row_of_blocks(const io::Image& image, int64_t row, bool spreads_grey) {
  std::vector<Block> blocks(blocks_along(image.width));
  const auto cut = [&](const auto& samples) {
    for (int64_t col = 0; col < std::ssize(blocks); ++col) {
      for (int i = 0; i < kBlockTexels; ++i) {
        const int64_t x = source_coordinate(col, i % kBlockSide, image.width);
        const int64_t y = source_coordinate(row, i / kBlockSide, image.height);
        Texel& texel = blocks[col][i] = kOpaqueBlack;
        for (int c = 0; c < image.channels; ++c)
          texel[c] = to_byte(samples[(y * image.width + x) * image.channels + c]);
        if (spreads_grey) texel[1] = texel[2] = texel[0];
      }
    }
  };
  std::visit(cut, image.samples);
  return blocks;
}

}  // namespace

std::string encode_blocks(const io::Image& image, BlockFormat format, int threads) {
  const int block_bytes = bytes_per_block(format);
  io::check(image);
  const int64_t row_bytes = blocks_along(image.width) * block_bytes;
  std::string bytes(blocks_along(image.height) * row_bytes, '\0');
  cpu::parallel_for(threads, blocks_along(image.height), [&](int64_t row, int) {
    const std::vector<Block> blocks =
        row_of_blocks(image, row, image.channels == 1 && format != BlockFormat::kBc5);
    uint8_t* out = reinterpret_cast<uint8_t*>(bytes.data()) + row * row_bytes;
    if (format == BlockFormat::kBc7) return bc7::encode(blocks, out);
    for (size_t col = 0; col < blocks.size(); ++col) encode_dxt(blocks[col], format, out + col * block_bytes);
  });
  return bytes;
}

io::Image decode_blocks(std::string_view blocks, BlockFormat format, int64_t width, int64_t height,
                        int channels) {
  const int block_bytes = bytes_per_block(format);
  io::check_image_size(width, height);
  if (channels < 1 || channels > 4) {
    throw ShapeError(fmt::format("decode_blocks: an image has 1 to 4 channels, not {}", channels));
  }
  const int64_t needed_bytes = blocks_along(width) * blocks_along(height) * block_bytes;
  if (std::ssize(blocks) != needed_bytes) {
    throw ShapeError(fmt::format("decode_blocks: {}x{} texels of {} take {} bytes, not {}", width, height,
                                 block_format_name(format), needed_bytes, blocks.size()));
  }

  std::vector<uint8_t> samples(width * height * channels);
  const auto* bytes = reinterpret_cast<const uint8_t*>(blocks.data());
  for (int64_t top = 0; top < height; top += kBlockSide) {
    for (int64_t left = 0; left < width; left += kBlockSide, bytes += block_bytes) {
      const Block block = format == BlockFormat::kBc7 ? bc7::decode(bytes) : decode_dxt(bytes, format);
      for (int i = 0; i < kBlockTexels; ++i) {
        const int64_t x = left + i % kBlockSide;
        const int64_t y = top + i / kBlockSide;
        if (x < width && y < height)
          std::copy_n(block[i].begin(), channels, &samples[(y * width + x) * channels]);
      }
    }
  }
  return {width, height, channels, std::move(samples)};
}

}  // namespace warpfuse::texture
