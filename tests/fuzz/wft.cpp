#include <zlib.h>

#include "fuzz/target.h"
#include "io/bytes.h"
#include "texture/format/file.h"
#include "warpfuse/texture/decoder.h"

namespace warpfuse::fuzz {
namespace {

/// The checksum would turn away nearly every change.
std::string with_right_checksum(std::string file) {
  constexpr size_t kChecksumAt = 8, kBodyAt = 12;
  if (file.size() < kBodyAt) return file;
  const auto checksum = static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(&file[kBodyAt]), file.size() - kBodyAt));
  return file.replace(kChecksumAt, sizeof checksum, io::bytes_of(std::span(&checksum, 1)));
}

void read_wft(std::string_view bytes) {
  static const Device cpu({.device = "cpu", .threads = 1});
  texture::Decoder decoder(cpu, texture::TextureSet(with_right_checksum(std::string(bytes))));
  const texture::SetInfo& info = decoder.set().info();
  if (info.width * info.height <= 32 * 32) {
    decoder.decompress();
  } else {
    decoder.texel({info.width - 1, info.height - 1, 0});
    decoder.texel({0, 0, info.mips - 1});
  }
}

/// With no weights, nearly every byte is one that steers the reader.
std::string bare_wft(bool is_fixed_rate) {
  const texture::Geometry geometry(20, 3, 2);
  texture::Texture mask;
  mask.mips.push_back({20, 3, 1, std::vector<uint8_t>(60)});
  mask.mips.push_back({10, 1, 1, std::vector<uint8_t>{0, 9, 255, 255, 0, 0, 9, 9, 0, 255}});
  texture::Description description{.geometry = geometry,
                                   .textures = {{{"a", 0}, 1, 8}, {{"b", 1}, 1, 32}},
                                   .finish = {.channels = 2},
                                   .mask = texture::mask_of(geometry, mask, 0)};
  description.finish.mask_channel = 0;
  description.finish.channel[0] = description.finish.channel[1] = {0.5F, 0.125F, 0, 1};
  const std::vector<int16_t> zeros(static_cast<size_t>(geometry.patches) *
                                   texture::kSmallestShape.patch_latents());
  const texture::RoundedLatents latents{geometry, texture::kSmallestShape, zeros};
  const std::vector<unsigned char> classes(texture::Cell{texture::kCoarse, geometry.patches, 0}.index());
  return texture::write_file(
      texture::write_description(description), texture::write_network({texture::kSmallestShape}, 2, 0),
      is_fixed_rate ? texture::pack_fixed(latents, std::vector<int>(texture::kSmallestShape.features(), 1), 1)
                    : texture::pack_variable(latents, classes, {}, 1));
}

std::vector<std::string> wft_seeds() {
  return {bare_wft(false), bare_wft(true), contents_of("tests/python/wft/fixed.wft"),
          contents_of("tests/python/wft/variable.wft"), contents_of("tests/python/wft/no-network.wft")};
}

const Target kWft("wft", read_wft, wft_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
