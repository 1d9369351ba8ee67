#include "warpfuse/field/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "field/call_check.h"
#include "field/optimizer_plan.h"

namespace warpfuse::field {
namespace {

using Sizes = std::map<std::string, int64_t>;

template <class Arrays>
Sizes sizes_of(const Arrays& arrays, Sizes sizes = {}) {
  for (const auto& [name, array] : arrays) sizes[name] = static_cast<int64_t>(array.size());
  return sizes;
}

void check_same_sizes(const Sizes& given, const Sizes& needed) {
  const auto described = [](const Sizes& sizes, const std::string& name) {
    return sizes.contains(name) ? fmt::format("{} values", sizes.at(name)) : "no such array";
  };
  for (const Sizes* sizes : {&needed, &given}) {
    for (const auto& [name, size] : *sizes) {
      if (described(given, name) == described(needed, name)) continue;
      throw ShapeError(
          fmt::format("Trainer::set_state: for '{}' the state has {} but the trainer has {}; "
                      "use the config that the state was made with",
                      name, described(given, name), described(needed, name)));
    }
  }
}

}  // namespace

class Optimizer {
 public:
  Optimizer(const Stream& stream, const Model& model, int64_t n_matrix_params,
            const optim::OptimizedArrays& optimized)
      : arrays(optimized),
        plan(stream, model, n_matrix_params, arrays),
        backend((stream.device().is_gpu() ? optim::make_cuda_optimizer : optim::make_cpu_optimizer)(
            stream, plan.passes)) {}

  optim::OptimizedArrays arrays;
  optim::OptimizerPlan plan;
  std::unique_ptr<optim::OptimizerBackend> backend;
};

Trainer::Trainer(Model& model)
    : model_(&model),
      learning_rate_(model.config().optimizer.learning_rate()),
      gradient_(model.device(), model.n_params(), "the gradient"),
      record_(model.device(), 1, "the loss") {
  const Stream stream(model.device());
  const optim::OptimizedArrays arrays{model.params_.data(), model.inference_params_.data(), gradient_.data()};
  optimizer_ = std::make_unique<Optimizer>(stream, model, model.layout_->n_network_params, arrays);
  gradient_.zero(stream);
  record_.zero(stream);
  stream.synchronize();
}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

void Trainer::check_arrays() const {
  const optim::OptimizedArrays arrays{model_->params_.data(), model_->inference_params_.data(),
                                      gradient_.data()};
  if (arrays == optimizer_->arrays && gradient_.size() == model_->n_params()) return;
  throw ShapeError("Trainer: its model or its gradient() has been moved or replaced; make a new Trainer");
}

void Trainer::train_step(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                         MatrixView<const float> pdf) {
  accumulate(stream, input, target, pdf);
  if (input.rows() > 0) update(stream);
}

void Trainer::accumulate(const Stream& stream, MatrixView<const float> input, MatrixView<const float> target,
                         MatrixView<const float> pdf) {
  check_arrays();
  const CallCheck check("Trainer", model_->device(), stream);
  check.matrix("input", input, input.rows(), model_->n_inputs());
  check.matrix("target", target, input.rows(), model_->n_outputs());
  if (pdf.data != nullptr) check.matrix("pdf", pdf, input.rows(), model_->n_outputs());
  if (input.rows() == 0) return;
  model_->backend_->accumulate(stream, model_->config().loss, {input, target, pdf}, gradient_.data(),
                               record_.data());
}

void Trainer::update(const Stream& stream) {
  check_arrays();
  const CallCheck check("Trainer::update", model_->device(), stream);
  optimizer_->backend->update(
      stream, {learning_rate_, record_.data(), model_->backend_.get(), model_->inference_backend_.get()});
}

void Trainer::set_learning_rate(float rate) {
  if (!std::isfinite(rate) || rate < 0) {
    throw ConfigError(fmt::format("a learning rate must be finite and at least 0, not {}", rate));
  }
  learning_rate_ = rate;
}

float Trainer::loss(const Stream& stream) const {
  const CallCheck check("Trainer::loss", model_->device(), stream);
  const LossRecord record = record_.download(stream).front();
  if (record.diverged_at != 0) {
    throw DivergenceError(fmt::format(
        "training diverged: the loss at step {} is not finite; lower optimizer.learning_rate (now {}), "
        "and check the inputs and targets for NaN and infinity",
        record.diverged_at, learning_rate_));
  }
  return record.latest;
}

const float* Trainer::device_loss() const { return &record_.data()->latest; }

int64_t Trainer::steps(const Stream& stream) const {
  const CallCheck check("Trainer::steps", model_->device(), stream);
  return record_.download(stream).front().steps;
}

TrainerState Trainer::state(const Stream& stream) const {
  const CallCheck check("Trainer::state", model_->device(), stream);
  const LossRecord record = record_.download(stream).front();
  TrainerState state{
      {{"learning_rate", {learning_rate_}}, {"loss", {record.latest}}, {"pending_loss", {record.pending}}},
      {{"steps", {record.steps}}, {"diverged_at", {record.diverged_at}}}};
  if (auto gradient = gradient_.download(stream);
      std::ranges::any_of(gradient, [](float g) { return g != 0; })) {
    state.floats["gradient"] = std::move(gradient);
  }
  for (const auto& [name, buffer] : optimizer_->plan.floats) state.floats[name] = buffer.download(stream);
  for (const auto& [name, buffer] : optimizer_->plan.counts) state.counts[name] = buffer.download(stream);
  return state;
}

void Trainer::set_state(const Stream& stream, const TrainerState& state) {
  const CallCheck check("Trainer::set_state", model_->device(), stream);
  optim::OptimizerPlan& plan = optimizer_->plan;
  const bool has_gradient = state.floats.contains("gradient");
  Sizes floats = sizes_of(plan.floats, {{"learning_rate", 1}, {"loss", 1}, {"pending_loss", 1}});
  if (has_gradient) floats["gradient"] = gradient_.size();
  check_same_sizes(sizes_of(state.floats), floats);
  check_same_sizes(sizes_of(state.counts), sizes_of(plan.counts, {{"steps", 1}, {"diverged_at", 1}}));

  set_learning_rate(state.floats.at("learning_rate")[0]);
  const LossRecord record{.pending = state.floats.at("pending_loss")[0],
                          .latest = state.floats.at("loss")[0],
                          .steps = state.counts.at("steps")[0],
                          .diverged_at = state.counts.at("diverged_at")[0]};
  gradient_.zero(stream);
  if (has_gradient) gradient_.upload(stream, state.floats.at("gradient"));
  for (auto& [name, buffer] : plan.floats) buffer.upload(stream, state.floats.at(name));
  for (auto& [name, buffer] : plan.counts) buffer.upload(stream, state.counts.at(name));
  record_.upload(stream, {&record, 1});
  optimizer_->backend->steps_changed(stream, record.steps);
}

}  // namespace warpfuse::field
