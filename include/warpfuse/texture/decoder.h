#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "warpfuse/runtime/stream.h"
#include "warpfuse/texture/place.h"
#include "warpfuse/texture/texture_set.h"

namespace warpfuse::texture {

class DecoderBackend;

/// Decodes a set on the CPU or a GPU. Every call throws ShapeError for texels that the set does not have. One
/// thread and one stream at a time may use it.
class Decoder {
 public:
  Decoder(const Device& device, TextureSet set);
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  const TextureSet& set() const { return set_; }
  Region whole(int mip) const;

  /// Queues the decoding of a region into memory on the device: rows from the top, with no gaps, and a
  /// texel's info().channels together. Integers span 0 to 1, so that only floats hold HDR.
  void decode(const Stream& stream, const Region& region, uint8_t* texels);
  void decode(const Stream& stream, const Region& region, uint16_t* texels);
  void decode(const Stream& stream, const Region& region, float* texels);

  /// Queues the decoding of one texel for each of `count` places. Both arrays are on the device. Places wrap
  /// around, and their mips are clamped. On a GPU the set must have a fixed rate, or it throws ConfigError.
  void sample(const Stream& stream, const Place* places, int64_t count, float* texels);

  // These wait, and give their results on the host.

  /// Channels beyond the set's are 0.
  std::array<float, kMaxChannels> texel(Place place);
  /// Every map and mip, in the sample type of its source.
  Material decompress();

 private:
  void check_stream(const Stream& stream) const;
  template <class Sample>
  void decode_as(const Stream& stream, const Region& region, Sample* texels);

  TextureSet set_;
  Stream stream_;
  std::unique_ptr<DecoderBackend> backend_;
};

}  // namespace warpfuse::texture
