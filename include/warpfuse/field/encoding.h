#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "warpfuse/field/config.h"
#include "warpfuse/runtime/stream.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

class EncodingBackend;
struct EncodingLayout;

/// An input encoding on its own, in fp32 and unpadded. The caller holds the parameters.
/// Matrices hold one sample a row and have any strides; they and the spans live in the device's memory.
class Encoding {
 public:
  Encoding(const Device& device, const EncodingConfig& config, int n_inputs);
  Encoding(Encoding&&) noexcept;
  Encoding& operator=(Encoding&&) noexcept;
  ~Encoding();

  int n_inputs() const;
  int n_outputs() const;
  int64_t n_params() const;

  void forward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
               MatrixView<float> output);

  /// The gradients of sum(output * d_output). Adds to `d_params`, and overwrites `d_input` unless its data is
  /// null.
  void backward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                MatrixView<const float> d_output, std::span<float> d_params, MatrixView<float> d_input = {});

 private:
  Device device_;
  std::unique_ptr<const EncodingLayout> layout_;
  std::unique_ptr<EncodingBackend> backend_;
};

}  // namespace warpfuse::field
