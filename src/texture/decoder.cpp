#include "warpfuse/texture/decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "runtime/cpu.h"
#include "texture/decoder_backend.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::texture {
namespace {

/// Bounds the memory that decompress() takes beside its result.
constexpr int kBandTexels = 1 << 22;

/// Decodes one mip of the maps whose samples are of this type.
template <class Sample>
void decompress_mip(Decoder& decoder, const Stream& stream, int mip, Material& material) {
  const SetInfo& info = decoder.set().info();
  const Region whole = decoder.whole(mip);
  std::vector<std::pair<const TextureInfo*, Sample*>> maps;
  for (size_t i = 0; i < info.textures.size(); ++i) {
    const TextureInfo& map = info.textures[i];
    if (map.bit_depth != 8 * sizeof(Sample)) continue;
    io::Image& image = material.textures[i].mips[mip] = {whole.width, whole.height, map.channels};
    maps.emplace_back(
        &map, image.samples.emplace<std::vector<Sample>>(image.width * image.height * map.channels).data());
  }
  if (maps.empty()) return;

  const int band_rows = std::min(whole.height, kBandTexels / whole.width);
  const Buffer<Sample> band(stream.device(), int64_t{band_rows} * whole.width * info.channels,
                            "decoded texels");
  std::vector<Sample> texels(band.size());
  for (int top = 0; top < whole.height; top += band_rows) {
    const int rows = std::min(band_rows, whole.height - top);
    decoder.decode(stream, {0, top, whole.width, rows, mip}, band.data());
    band.download(stream, texels);
    cpu::parallel_for(stream.device().threads(), rows, [&](int64_t row, int /*worker*/) {
      for (const auto& [map, samples] : maps) {
        const Sample* from = &texels[row * whole.width * info.channels + map->label.first_channel];
        Sample* to = samples + (top + row) * whole.width * map->channels;
        for (int x = 0; x < whole.width; ++x, from += info.channels) {
          for (int channel = 0; channel < map->channels; ++channel) *to++ = from[channel];
        }
      }
    });
  }
}

}  // namespace

Decoder::Decoder(const Device& device, TextureSet set)
    : set_(std::move(set)),
      stream_(device),
      backend_(device.is_gpu() ? make_gpu_decoder(stream_, set_.contents())
                               : make_cpu_decoder(device, set_.contents())) {}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

Region Decoder::whole(int mip) const {
  const SetInfo& info = set_.info();
  if (mip < 0 || mip >= info.mips)
    throw ShapeError(fmt::format("there is no mip {}: the set has 0 to {}", mip, info.mips - 1));
  return {0, 0, mip_side(info.width, mip), mip_side(info.height, mip), mip};
}

template <class Sample>
void Decoder::decode_as(const Stream& stream, const Region& region, Sample* texels) {
  const auto [x, y, width, height, mip] = region;
  const Region all = whole(mip);
  if (std::min({x, y, width, height}) < 0 || width > all.width - x || height > all.height - y) {
    throw ShapeError(fmt::format("{}x{} texels from ({}, {}) are not all in mip {}, which is {}x{}", width,
                                 height, x, y, mip, all.width, all.height));
  }
  check_stream(stream);
  if (width > 0 && height > 0) backend_->decode(stream, region, texels);
}

void Decoder::check_stream(const Stream& stream) const {
  if (stream.device().is_same_hardware(stream_.device())) return;
  throw DeviceError(fmt::format("the decoder is on {}, but the stream is on {}", stream_.device().id(),
                                stream.device().id()));
}

void Decoder::decode(const Stream& stream, const Region& region, uint8_t* texels) {
  decode_as(stream, region, texels);
}
void Decoder::decode(const Stream& stream, const Region& region, uint16_t* texels) {
  decode_as(stream, region, texels);
}
void Decoder::decode(const Stream& stream, const Region& region, float* texels) {
  decode_as(stream, region, texels);
}

void Decoder::sample(const Stream& stream, const Place* places, int64_t count, float* texels) {
  if (count < 0) throw ShapeError(fmt::format("cannot sample {} places", count));
  check_stream(stream);
  if (count > 0) backend_->sample(stream, places, count, texels);
}

std::array<float, kMaxChannels> Decoder::texel(Place place) {
  std::array<float, kMaxChannels> channels = {};
  const Region region{place.x, place.y, 1, 1, place.mip};
  if (!stream_.device().is_gpu()) return decode(stream_, region, channels.data()), channels;
  const Buffer<float> buffer(stream_.device(), set_.info().channels, "a texel");
  decode(stream_, region, buffer.data());
  buffer.download(stream_, std::span(channels).first(buffer.size()));
  return channels;
}

Material Decoder::decompress() {
  const SetInfo& info = set_.info();
  Material material;
  for (const TextureInfo& map : info.textures) {
    Texture& texture = material.textures.emplace_back(Texture{map.label, std::vector<io::Image>(info.mips)});
    const int mask = set_.contents().description.finish.mask_channel - map.label.first_channel;
    if (mask >= 0 && mask < map.channels) texture.mask_channel = mask;
  }
  for (int mip = 0; mip < info.mips; ++mip) {
    decompress_mip<uint8_t>(*this, stream_, mip, material);
    decompress_mip<uint16_t>(*this, stream_, mip, material);
    decompress_mip<float>(*this, stream_, mip, material);
  }
  return material;
}

}  // namespace warpfuse::texture
