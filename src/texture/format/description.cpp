#include "texture/format/description.h"

#include <algorithm>
#include <bit>
#include <span>

namespace warpfuse::texture {
namespace {

constexpr int kSideBits = 16;
constexpr int kCountBits = 5;
constexpr int kSmallBits = 3;

void write_texture(BitWriter& bits, const TextureInfo& texture) {
  bits.put_text(texture.label.name);
  bits.put(texture.label.first_channel, kCountBits);
  bits.put(texture.channels, kSmallBits);
  bits.put(std::countr_zero(static_cast<unsigned>(texture.bit_depth / 8)), kSmallBits);
  bits.put(static_cast<uint32_t>(texture.label.block_format), kSmallBits);
  bits.put(texture.label.is_srgb ? 1 : 0, 1);
}

TextureInfo read_texture(BitReader& bits) {
  TextureInfo texture;
  texture.label.name = bits.take_text();
  if (texture.label.name.size() > kMaxNameBytes) throw_invalid("a map's name is too long");
  const int first = texture.label.first_channel =
      bits.take(kCountBits, 0, kMaxChannels - 1, "a first channel");
  texture.channels =
      bits.take(kSmallBits, 1, std::min(4, kMaxChannels - first), "a map's number of channels");
  texture.bit_depth = 8 << bits.take(kSmallBits, 0, 2, "a sample type");
  texture.label.block_format = static_cast<BlockFormat>(bits.take(kSmallBits));
  texture.label.is_srgb = bits.take(1) == 1;
  return texture;
}

}  // namespace

BitWriter write_description(const Description& description) {
  const auto& [geometry, textures, finish, mask] = description;
  BitWriter bits;
  bits.put(geometry.mip[0].width, kSideBits);
  bits.put(geometry.mip[0].height, kSideBits);
  bits.put(geometry.mips, kCountBits);
  bits.put(static_cast<uint32_t>(textures.size()), kCountBits);
  for (const TextureInfo& texture : textures) write_texture(bits, texture);
  for (int i = 0; i < finish.channels; ++i) {
    const auto& [offset, scale, low, high] = finish.channel[i];
    for (const float number : {offset, scale, low, high}) bits.put_float(number);
  }
  bits.put(finish.mask_channel + 1, kCountBits);
  if (finish.mask_channel != kNoMask) bits.put_text(encode_mask(geometry, mask));
  return bits;
}

Description read_description(BitReader& bits) {
  Description description;
  auto& [geometry, textures, finish, mask] = description;
  const int width = bits.take(kSideBits, 1, kMaxSide, "the width");
  const int height = bits.take(kSideBits, 1, kMaxSide, "the height");
  geometry = {width, height, bits.take(kCountBits, 1, full_mip_count(width, height), "the number of mips")};
  uint32_t taken = 0;
  for (int left = bits.take(kCountBits, 1, kMaxChannels, "the number of maps"); left > 0; --left) {
    const TextureInfo& texture = textures.emplace_back(read_texture(bits));
    const uint32_t own = ((1U << texture.channels) - 1) << texture.label.first_channel;
    if ((taken & own) != 0) throw_invalid("two maps share a channel");
    taken |= own;
  }
  finish.channels = static_cast<int>(std::bit_width(taken));
  for (Channel& channel : std::span(finish.channel, finish.channels)) {
    channel = {bits.take_float(), bits.take_float(), bits.take_float(), bits.take_float()};
    if (channel.low > channel.high) throw_invalid("a channel's range is upside down");
  }
  finish.mask_channel = bits.take(kCountBits, 0, finish.channels, "the mask's number") - 1;
  if (finish.mask_channel != kNoMask) mask = decode_mask(geometry, bits.take_text());
  return description;
}

}  // namespace warpfuse::texture
