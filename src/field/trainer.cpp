#include "warpfuse/field/trainer.h"

#include <fmt/format.h>

#include <cmath>

#include "field/backend.h"
#include "field/call_check.h"
#include "field/optimizer_backend.h"

namespace warpfuse::field {
namespace {

AdamRules adam_rules(const AdamConfig& adam) {
  const AdamRule matrices{.learning_rate = adam.learning_rate,
                          .beta1 = adam.beta1,
                          .beta2 = adam.beta2,
                          .log_beta1 = std::log(adam.beta1),
                          .log_beta2 = std::log(adam.beta2),
                          .epsilon = adam.epsilon,
                          .l2_reg = adam.l2_reg,
                          .relative_decay = adam.relative_decay,
                          .absolute_decay = adam.absolute_decay,
                          .max_magnitude = adam.clipping_magnitude,
                          .skip_zero_gradient = false};
  AdamRule encoding = matrices;
  encoding.learning_rate *= adam.non_matrix_learning_rate_factor;
  encoding.l2_reg = adam.non_matrix_l2_reg;
  encoding.skip_zero_gradient = adam.skip_zero_grad_non_matrix_params;
  return {matrices, encoding};
}

}  // namespace

class Optimizer {
 public:
  std::unique_ptr<OptimizerBackend> backend;
  Buffer<float> first_moments;
  Buffer<float> second_moments;
  Buffer<uint32_t> step_counts;
};

Trainer::Trainer(Model& model)
    : model_(&model),
      learning_rate_(model.config().optimizer.learning_rate()),
      optimizer_(
          new Optimizer{(model.device().is_gpu() ? make_cuda_optimizer : make_cpu_optimizer)(model.device()),
                        {model.device(), model.n_params(), "Adam's first moments"},
                        {model.device(), model.n_params(), "Adam's second moments"},
                        {model.device(), model.n_params(), "Adam's step counts"}}),
      gradient_(model.device(), model.n_params(), "the gradient"),
      record_(model.device(), 1, "the loss") {
  const Stream stream(model.device());
  gradient_.zero(stream);
  optimizer_->first_moments.zero(stream);
  optimizer_->second_moments.zero(stream);
  optimizer_->step_counts.zero(stream);
  record_.zero(stream);
  stream.synchronize();
}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

void Trainer::train_step(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                         MatrixView<const float> pdf) {
  accumulate(stream, input, target, pdf);
  if (input.rows() > 0) update(stream);
}

void Trainer::accumulate(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                         MatrixView<const float> pdf) {
  const CallCheck check("Trainer", model_->device(), stream);
  check.matrix("input", input, input.rows(), model_->n_inputs());
  check.matrix("target", target, input.rows(), model_->n_outputs());
  if (pdf.data != nullptr) check.matrix("pdf", pdf, input.rows(), model_->n_outputs());
  if (input.rows() == 0) return;
  model_->backend_->accumulate(stream, model_->config().loss, {input, target, pdf}, gradient_.data(),
                               record_.data());
}

void Trainer::update(const Stream& stream) {
  const CallCheck check("Trainer::update", model_->device(), stream);
  check.params("gradient()", {gradient_.data(), static_cast<size_t>(gradient_.size())}, model_->n_params());
  const AdamState state{gradient_.data(), optimizer_->first_moments.data(), optimizer_->second_moments.data(),
                        optimizer_->step_counts.data()};
  AdamConfig adam = std::get<AdamConfig>(model_->config().optimizer.core);
  adam.learning_rate = learning_rate_;
  optimizer_->backend->update(stream, *model_->layout_, model_->params_.data(), *model_->backend_,
                              adam_rules(adam), state, record_.data());
}

void Trainer::set_learning_rate(float rate) {
  if (!std::isfinite(rate) || rate < 0) {
    throw ConfigError(fmt::format("a learning rate must be finite and at least 0, not {}", rate));
  }
  learning_rate_ = rate;
}

float Trainer::loss(const Stream& stream) const {
  const CallCheck check("Trainer::loss", model_->device(), stream);
  LossRecord record{};
  record_.download(stream, {&record, 1});
  if (record.diverged_at != 0) {
    throw DivergenceError(fmt::format(
        "training diverged: the loss at step {} is not finite; lower optimizer.learning_rate (now {}), "
        "and check the inputs and targets for NaN and infinity",
        record.diverged_at, learning_rate_));
  }
  return record.latest;
}

}  // namespace warpfuse::field
