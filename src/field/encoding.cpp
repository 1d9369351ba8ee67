#include "warpfuse/field/encoding.h"

#include "field/backend.h"
#include "field/call_check.h"

namespace warpfuse::field {

Encoding::Encoding(const Device& device, const EncodingConfig& config, int n_inputs, bool deterministic)
    : device_(device),
      layout_(std::make_unique<EncodingLayout>(config, n_inputs)),
      backend_(device.is_gpu() ? make_cuda_encoding(device, *layout_, deterministic)
                               : make_cpu_encoding(device, *layout_)) {}

Encoding::Encoding(Encoding&&) noexcept = default;
Encoding& Encoding::operator=(Encoding&&) noexcept = default;
Encoding::~Encoding() = default;

int Encoding::n_inputs() const { return layout_->n_inputs; }
int Encoding::n_outputs() const { return layout_->n_features; }
int64_t Encoding::n_params() const { return layout_->n_params; }

void Encoding::forward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                       MatrixView<float> output) {
  const CallCheck check("Encoding::forward", device_, stream);
  check.params("params", params, n_params());
  check.matrix("input", input, input.rows(), n_inputs());
  check.matrix("output", output, input.rows(), n_outputs());
  if (input.rows() > 0) backend_->forward(stream, params.data(), input, output);
}

void Encoding::backward(const Stream& stream, std::span<const float> params, MatrixView<const float> input,
                        MatrixView<const float> d_output, std::span<float> d_params,
                        MatrixView<float> d_input) {
  const CallCheck check("Encoding::backward", device_, stream);
  check.params("params", params, n_params());
  const BackwardCall call = check.backward({.input = input, .d_output = d_output, .d_input = d_input},
                                           d_params, n_inputs(), n_outputs(), n_params());
  if (input.rows() > 0) backend_->backward(stream, params.data(), call);
}

void Encoding::double_backward(const Stream& stream, std::span<const float> params,
                               MatrixView<const float> input, MatrixView<const float> d_output,
                               MatrixView<const float> dd_input, std::span<float> d_params,
                               MatrixView<float> d_input, MatrixView<float> dd_output) {
  const CallCheck check("Encoding::double_backward", device_, stream);
  check.params("params", params, n_params());
  const BackwardCall call = check.backward({input, d_output, nullptr, d_input, dd_input, dd_output}, d_params,
                                           n_inputs(), n_outputs(), n_params());
  check.matrix("dd_input", dd_input, input.rows(), n_inputs());
  if (input.rows() > 0) backend_->backward(stream, params.data(), call);
}

void Encoding::set_max_level(const Stream& stream, float fraction) {
  const CallCheck check("Encoding::set_max_level", device_, stream);
  if (layout_->set_max_level(fraction)) backend_->levels_changed(stream);
}

}  // namespace warpfuse::field
