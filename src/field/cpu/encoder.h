#pragma once

#include <memory>

#include "field/cpu/tiling.h"
#include "field/layout.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::field {

/// The arguments of one chunk. Gradients that are not wanted are null.
struct EncoderChunk {
  const float* params;
  MatrixView<const float> input;
  float* d_params = nullptr;
  MatrixView<float> d_input = {};
};

/// An encoding as a stage of the CPU's pipeline. Tiles count from the chunk's first sample, and different
/// ones may be worked on at the same time. Their features have contiguous rows and no padding.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// Comes before the chunk's tiles, and may use all threads.
  virtual void begin_chunk(const EncoderChunk& /*chunk*/) {}
  virtual void forward(const EncoderChunk& chunk, Range tile, MatrixView<float> features) const = 0;
  /// Called only if the chunk wants a gradient that the encoding has.
  virtual void backward(const EncoderChunk& chunk, Range tile, MatrixView<const float> d_features) = 0;
  /// Completes the gradients after backward() has seen every tile, and may use all threads.
  virtual void end_backward(const EncoderChunk& /*chunk*/) {}
};

// `layout` outlives the encoder.
std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout);
std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout,
                                      const IdentityConfig& config);
std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout,
                                      const OneBlobConfig& config);
std::unique_ptr<Encoder> make_encoder(const Device& device, const EncodingLayout& layout,
                                      const GridConfig& config);

}  // namespace warpfuse::field
