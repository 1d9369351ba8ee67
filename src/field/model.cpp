#include "warpfuse/field/model.h"

#include "field/backend.h"
#include "field/call_check.h"
#include "field/initial_params.h"

namespace warpfuse::field {

Model::Model(const Device& device, const Config& config, int n_inputs, int n_outputs, uint32_t seed)
    : device_(device),
      config_(config),
      layout_(std::make_unique<ModelLayout>(config, n_inputs, n_outputs)),
      params_(device, layout_->n_params(), "the model's parameters"),
      backend_((device.is_gpu() ? make_cuda_model : make_cpu_model)(device, *layout_, params_.data())) {
  const Stream stream(device);
  set_params(stream, initial_params(*layout_, seed));
  stream.synchronize();
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

int Model::n_inputs() const { return layout_->encoding.n_inputs; }
int Model::n_outputs() const { return layout_->n_outputs; }

void Model::set_params(const Stream& stream, std::span<const float> params) {
  CallCheck("Model::set_params", device_, stream).params("params", params, n_params());
  params_.upload(stream, params);
  backend_->params_changed(stream);
}

void Model::infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) {
  const CallCheck check("Model::infer", device_, stream);
  check.matrix("input", input, input.rows(), n_inputs());
  check.matrix("output", output, input.rows(), n_outputs());
  if (input.rows() > 0) backend_->infer(stream, input, output);
}

void Model::backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                     std::span<float> d_params, MatrixView<float> d_input) {
  const CallCheck check("Model::backward", device_, stream);
  check.matrix("input", input, input.rows(), n_inputs());
  check.matrix("d_output", d_output, input.rows(), n_outputs());
  check.params("d_params", d_params, n_params());
  if (d_input.data != nullptr) check.matrix("d_input", d_input, input.rows(), n_inputs());
  if (input.rows() > 0) backend_->backward(stream, input, d_output, d_params.data(), d_input);
}

}  // namespace warpfuse::field
