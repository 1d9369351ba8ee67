#include "warpfuse/field/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "field/backend.h"
#include "field/call_check.h"
#include "field/initial_params.h"
#include "field/optimizer_plan.h"

namespace warpfuse::field {
namespace {

void evaluate(std::string_view operation, const Model& model, ModelBackend& backend, const Stream& stream,
              MatrixView<const float> input, MatrixView<float> output) {
  const CallCheck check(operation, model.device(), stream);
  check.matrix("input", input, input.rows(), model.n_inputs());
  check.matrix("output", output, input.rows(), model.n_outputs());
  if (input.rows() > 0) backend.infer(stream, input, output);
}

}  // namespace

Model::Model(const Device& device, const Config& config, int n_inputs, int n_outputs, uint32_t seed)
    : device_(device),
      config_(config),
      layout_(std::make_unique<ModelLayout>(config, n_inputs, n_outputs)),
      params_(device, layout_->n_params(), "the model's parameters") {
  make_backends();
  const Stream stream(device);
  set_params(stream, initial_params(*layout_, scrambled_seed(seed)));
  stream.synchronize();
}

Model::Model(const Stream& stream, const Config& config, int n_inputs, int n_outputs, std::span<float> params)
    : device_(stream.device()),
      config_(config),
      layout_(std::make_unique<ModelLayout>(config, n_inputs, n_outputs)),
      params_(Buffer<float>::borrow(params)) {
  CallCheck("Model", device_, stream).params("params", params, layout_->n_params());
  make_backends();
  params_changed(stream);
  if (has_inference_params()) set_inference_params(stream, params_.download(stream));
  stream.synchronize();
}

void Model::make_backends() {
  const auto make = device_.is_gpu() ? make_cuda_model : make_cpu_model;
  backend_ = make(device_, *layout_, params_.data());
  if (!optim::averages(config_.optimizer)) return;
  inference_params_ = Buffer<float>(device_, n_params(), "the model's inference parameters");
  inference_backend_ = make(device_, *layout_, inference_params_.data());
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
  if (has_inference_params()) set_inference_params(stream, params);
}

std::vector<float> Model::inference_params(const Stream& stream) const {
  return (has_inference_params() ? inference_params_ : params_).download(stream);
}

void Model::set_inference_params(const Stream& stream, std::span<const float> params) {
  CallCheck("Model::set_inference_params", device_, stream).params("params", params, n_params());
  if (!has_inference_params()) {
    throw ConfigError(
        "Model::set_inference_params: the config's optimizer keeps no average, "
        "so inference uses the training parameters; call set_params");
  }
  inference_params_.upload(stream, params);
  inference_backend_->params_changed(stream);
}

void Model::params_changed(const Stream& stream) {
  const CallCheck check("Model::params_changed", device_, stream);
  backend_->params_changed(stream);
}

Model Model::copy_to(const Stream& stream, const Device& device) const {
  const CallCheck check("Model::copy_to", device_, stream);
  const Stream other(device);
  Model copy(device, config_, n_inputs(), n_outputs());
  copy.set_params(other, params(stream));
  if (has_inference_params()) copy.set_inference_params(other, inference_params(stream));
  copy.set_max_level(other, max_level());
  other.synchronize();
  return copy;
}

std::vector<NamedParams> Model::named_params() const { return layout_->named_params(); }

std::vector<float> Model::params(const Stream& stream, std::string_view name) const {
  const std::vector<NamedParams> all = named_params();
  const auto found = std::ranges::find(all, name, &NamedParams::name);
  if (found == all.end()) {
    throw ConfigError(fmt::format("the model has no parameters named '{}'; its names run from {} to {}", name,
                                  all.front().name, all.back().name));
  }
  std::vector<float> values(found->rows * found->cols);
  params_.download(stream, values, found->first);
  return values;
}

void Model::set_method(Method method) {
  backend_->set_method(method);
  if (has_inference_params()) inference_backend_->set_method(method);
}

void Model::set_max_level(const Stream& stream, float fraction) {
  const CallCheck check("Model::set_max_level", device_, stream);
  if (!layout_->encoding.set_max_level(fraction)) return;
  backend_->levels_changed(stream);
  if (has_inference_params()) inference_backend_->levels_changed(stream);
}

float Model::max_level() const { return layout_->encoding.max_level; }

void Model::infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) {
  evaluate("Model::infer", *this, has_inference_params() ? *inference_backend_ : *backend_, stream, input,
           output);
}

void Model::forward(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) {
  evaluate("Model::forward", *this, *backend_, stream, input, output);
}

void Model::backward(const Stream& stream, MatrixView<const float> input, MatrixView<const float> d_output,
                     std::span<float> d_params, MatrixView<float> d_input) {
  const CallCheck check("Model::backward", device_, stream);
  const BackwardCall call = check.backward({.input = input, .d_output = d_output, .d_input = d_input},
                                           d_params, n_inputs(), n_outputs(), n_params());
  if (input.rows() > 0) backend_->backward(stream, call);
}

void Model::double_backward(const Stream& stream, MatrixView<const float> input,
                            MatrixView<const float> d_output, MatrixView<const float> dd_input,
                            std::span<float> d_params, MatrixView<float> d_input,
                            MatrixView<float> dd_output) {
  const CallCheck check("Model::double_backward", device_, stream);
  const BackwardCall call = check.backward({input, d_output, nullptr, d_input, dd_input, dd_output}, d_params,
                                           n_inputs(), n_outputs(), n_params());
  check.matrix("dd_input", dd_input, input.rows(), n_inputs());
  if (input.rows() > 0) backend_->backward(stream, call);
}

}  // namespace warpfuse::field
