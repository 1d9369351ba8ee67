#include "field/call_check.h"

#include <fmt/format.h>

#include "warpfuse/base/error.h"

namespace warpfuse::field {

CallCheck::CallCheck(std::string_view operation, const Device& device, const Stream& stream)
    : operation_(operation) {
  if (stream.device().is_same_hardware(device)) return;
  throw DeviceError(fmt::format("{}: the stream is on {}, but the work is on {}; make both from one Device",
                                operation, stream.device().description(), device.description()));
}

void CallCheck::matrix(std::string_view name, const AnyMatrix& view, int64_t rows, int64_t cols) const {
  if (view.rows() < 0) throw ShapeError(fmt::format("{}: {} has {} rows", operation_, name, view.rows()));
  if (view.rows() != rows || view.cols() != cols) {
    throw ShapeError(fmt::format("{}: {} is {}x{}, but must be {}x{}, with one sample a row", operation_,
                                 name, view.rows(), view.cols(), rows, cols));
  }
  if (view.data == nullptr && rows > 0) {
    throw ShapeError(fmt::format("{}: {} is {}x{}, but its data is null", operation_, name, rows, cols));
  }
}

void CallCheck::params(std::string_view name, std::span<const float> values, int64_t n_params) const {
  if (std::ssize(values) == n_params) return;
  throw ShapeError(fmt::format("{}: {} has {} values, but the config has {} parameters", operation_, name,
                               values.size(), n_params));
}

BackwardCall CallCheck::backward(BackwardCall call, std::span<float> d_params, int n_inputs, int n_outputs,
                                 int64_t n_params) const {
  const int64_t rows = call.input.rows();
  matrix("input", call.input, rows, n_inputs);
  matrix("d_output", call.d_output, rows, n_outputs);
  if (call.d_input.data != nullptr) matrix("d_input", call.d_input, rows, n_inputs);
  if (call.dd_output.data != nullptr) matrix("dd_output", call.dd_output, rows, n_outputs);
  if (!d_params.empty()) {
    params("d_params", d_params, n_params);
    call.d_params = d_params.data();
  }
  return call;
}

}  // namespace warpfuse::field
