#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "field/backend.h"

namespace warpfuse::field {

/// Checks the arguments of one public call. Errors start with the operation's name.
class CallCheck {
 public:
  /// Throws DeviceError if `stream` cannot reach the memory of `device`.
  CallCheck(std::string_view operation, const Device& device, const Stream& stream);

  // These throw ShapeError.
  void matrix(std::string_view name, const AnyMatrix& view, int64_t rows, int64_t cols) const;
  void params(std::string_view name, std::span<const float> values, int64_t n_params) const;
  /// All of `call` but its `d_params`, which is taken from the span.
  BackwardCall backward(BackwardCall call, std::span<float> d_params, int n_inputs, int n_outputs,
                        int64_t n_params) const;

 private:
  std::string_view operation_;
};

}  // namespace warpfuse::field
