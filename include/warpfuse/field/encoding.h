#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "warpfuse/field/config.h"
#include "warpfuse/runtime/stream.h"
#include "warpfuse/runtime/tensor_view.h"

namespace warpfuse::field {

/// An input encoding on its own, in fp32 and unpadded. The caller holds the parameters.
/// Matrices hold one sample a row and have any strides; they and the spans live in the device's memory.
/// Calls compile, allocate and share working memory as a Model's do, so use it from one stream at a time.
class Encoding {
 public:
  /// `deterministic` is as in Config.
  Encoding(const Device& device, const EncodingConfig& config, int n_inputs, bool deterministic = false);
  Encoding(Encoding&&) noexcept;
  Encoding& operator=(Encoding&&) noexcept;
  ~Encoding();

  int n_inputs() const;
  int n_outputs() const;
  int64_t n_params() const;

  void forward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
               MatrixView<float> output);

  // These are as in Model.
  void backward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                MatrixView<const float> d_output, std::span<float> d_params, MatrixView<float> d_input = {});
  void double_backward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                       MatrixView<const float> d_output, MatrixView<const float> dd_input,
                       std::span<float> d_params, MatrixView<float> d_input = {},
                       MatrixView<float> dd_output = {});
  void set_max_level(const Stream& stream, float fraction);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::field
