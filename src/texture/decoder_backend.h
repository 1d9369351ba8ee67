#pragma once

#include <memory>
#include <variant>

#include "texture/format/file.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::texture {

using AnyTexels = std::variant<uint8_t*, uint16_t*, float*>;

/// As Decoder, once that has checked the arguments. Nothing is empty.
class DecoderBackend {
 public:
  virtual ~DecoderBackend() = default;

  virtual void decode(const Stream& stream, const Region& region, AnyTexels texels) = 0;
  virtual void sample(const Stream& stream, const Place* places, int64_t count, float* texels) = 0;
};

// `contents` outlive the results.
std::unique_ptr<DecoderBackend> make_cpu_decoder(const Device& device, const Contents& contents);
std::unique_ptr<DecoderBackend> make_gpu_decoder(const Stream& stream, const Contents& contents);

}  // namespace warpfuse::texture
