#include "field/bench/workloads.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "field/bench/float64_adam.h"
#include "field/bench/float64_model.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

using measure::Check;
using Floats = std::vector<float>;

constexpr int kRotatingBatches = 8;

/// norm(actual - expected) / norm(expected), a value at a time.
class RelativeError {
 public:
  void add(double actual, double expected) {
    error_ += (actual - expected) * (actual - expected);
    norm_ += expected * expected;
  }
  double value() const { return std::sqrt(error_ / norm_); }

 private:
  double error_ = 0;
  double norm_ = 0;
};

class FieldWorkload : public measure::Workload {
 protected:
  FieldWorkload(Stream stream, const NamedModel& named, int64_t batch, uint32_t seed)
      : stream_(std::move(stream)),
        batch_(batch),
        n_inputs_(named.n_inputs),
        n_outputs_(named.n_outputs),
        model_(stream_.device(), named.config, n_inputs_, n_outputs_, seed),
        reference_(named.config, n_inputs_, n_outputs_),
        random_(seed),
        params_(uniform(model_.n_params())),
        points_(uniform(kRotatingBatches * batch * n_inputs_)),
        inputs_(stream_, points_, "the benchmark's inputs") {
    // Values near 1 in every layer, as in a trained model; a fresh grid's are near 0. All are exact in fp16.
    for (float& param : params_) param = 2 * param - 1;
    for (const auto& [rows, cols, first] : reference_.matrices()) {
      const float bound = std::sqrt(6 / static_cast<float>(cols));
      for (float& weight : std::span(params_).subspan(first, int64_t{rows} * cols)) weight *= bound;
    }
    for (float& param : params_) param = std::round(param * 2048) / 2048;
    model_.set_params(stream_, params_);
  }

  /// In [0, 1).
  Floats uniform(int64_t count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(random_() >> 8) * 0x1p-24F;
    return values;
  }

  MatrixView<float> batch_of(const Buffer<float>& buffer, int cols, int64_t call) const {
    return buffer.matrix(cols).slice(0, call % kRotatingBatches * batch_, batch_);
  }

  std::span<const float> point(int64_t sample) const {
    return std::span(points_).subspan(sample * n_inputs_, n_inputs_);
  }

  /// A GPU rounds to fp16 once a layer, and the errors add in quadrature. The CPU's are those of fp32 sums.
  double tolerance() const {
    const double layer_error = stream_.device().is_gpu() ? 0x1p-9 : 0x1p-16;
    return layer_error * std::sqrt(reference_.matrices().size() + 1);
  }

  Stream stream_;
  int64_t batch_;
  int n_inputs_;
  int n_outputs_;
  Model model_;
  Float64Model reference_;
  std::mt19937 random_;
  Floats params_;
  Floats points_;
  Buffer<float> inputs_;
};

class Inference final : public FieldWorkload {
 public:
  Inference(const Stream& stream, const NamedModel& named, int64_t batch, uint32_t seed)
      : FieldWorkload(stream, named, batch, seed),
        outputs_(stream_, Floats(kRotatingBatches * batch * n_outputs_, NAN), "the benchmark's outputs") {}

  void run(int64_t call) override {
    model_.infer(stream_, batch_of(inputs_, n_inputs_, call), batch_of(outputs_, n_outputs_, call));
  }

  /// Looks at what the timed calls left behind.
  std::vector<Check> verify() override {
    constexpr int kCheckedSamples = 1024;
    const Floats outputs = outputs_.download(stream_);
    RelativeError error;
    for (int i = 0; i < kCheckedSamples; ++i) {
      const auto sample = static_cast<int64_t>(random_() % (kRotatingBatches * batch_));
      const Doubles expected = reference_.forward(params_, point(sample)).output;
      for (int j = 0; j < n_outputs_; ++j) error.add(outputs[sample * n_outputs_ + j], expected[j]);
    }
    const auto unwritten = std::ranges::count_if(outputs, [](float value) { return !std::isfinite(value); });
    return {{"outputs", error.value(), tolerance()},
            {"unwritten outputs", static_cast<double>(unwritten), 0}};
  }

 private:
  Buffer<float> outputs_;
};

class Training final : public FieldWorkload {
 public:
  Training(const Stream& stream, const NamedModel& named, int64_t batch, uint32_t seed)
      : FieldWorkload(stream, named, batch, seed),
        trainer_(model_),
        targets_(stream_, waves(), "the benchmark's targets") {}

  void run(int64_t call) override {
    trainer_.train_step(stream_, batch_of(inputs_, n_inputs_, call), batch_of(targets_, n_outputs_, call));
  }

  /// Takes two more steps with the same model and batch size, and so the same kernels, from known parameters.
  std::vector<Check> verify() override {
    trainer_.loss(stream_);  // throws if the timed steps diverged
    model_.set_params(stream_, params_);
    trainer_ = Trainer(model_);
    const Answer expected = upload_known_batch();
    const Floats first_gradient = step_on_known_batch();
    const double loss = trainer_.loss(stream_);
    const Floats second_gradient = step_on_known_batch();
    const Floats stepped = model_.params(stream_);

    const auto& adam_config = std::get<AdamConfig>(model_.config().optimizer.core);
    RelativeError matrix_error;
    RelativeError table_error;
    RelativeError step_error;
    for (int64_t i = 0; i < model_.n_params(); ++i) {
      const bool in_matrix = i < reference_.n_network_params();
      (in_matrix ? matrix_error : table_error).add(first_gradient[i], expected.gradient[i]);
      Float64Adam adam{params_[i]};
      adam.step(adam_config, in_matrix, first_gradient[i]);
      adam.step(adam_config, in_matrix, second_gradient[i]);
      step_error.add(stepped[i], adam.param);
    }
    const Floats left_over = trainer_.gradient().download(stream_);
    const auto uncleared = std::ranges::count_if(left_over, [](float value) { return value != 0; });

    // RelativeL2's divisor magnifies the errors of outputs near zero.
    const double limit = tolerance() * (model_.config().loss == Loss::kRelativeL2 ? 3 : 1);
    std::vector<Check> checks = {{"loss", std::abs(loss / expected.loss - 1), limit},
                                 {"weight gradient", matrix_error.value(), limit},
                                 {"parameters after Adam", step_error.value(), 1e-6},
                                 {"uncleared gradients", static_cast<double>(uncleared), 0},
                                 {"outputs after Adam", output_error(stepped), tolerance()}};
    if (model_.n_params() > reference_.n_network_params()) {
      checks.push_back({"grid gradient", table_error.value(), limit});
    }
    return checks;
  }

 private:
  static constexpr size_t kDistinct = 128;

  struct Answer {
    double loss = 0;
    Doubles gradient;
  };

  /// Something to learn. On noise most neurons would die, and a GPU multiplies zeros faster.
  Floats waves() const {
    Floats targets(kRotatingBatches * batch_ * n_outputs_);
    for (int64_t i = 0; i < std::ssize(targets); ++i) {
      auto phase = static_cast<float>(i % n_outputs_);
      for (const float x : point(i / n_outputs_)) phase += 20 * x * x;
      targets[i] = 0.5F + 0.4F * std::sin(phase);
    }
    return targets;
  }

  Floats outputs_for(const Floats& inputs) {
    const Buffer<float> input(stream_, inputs);
    const Buffer<float> output(stream_.device(), input.size() / n_inputs_ * n_outputs_);
    model_.infer(stream_, input.matrix(n_inputs_), output.matrix(n_outputs_));
    return output.download(stream_);
  }

  /// The samples furthest from any ReLU's kink, where rounding could switch a gradient on or off.
  Floats smooth_points() const {
    constexpr int kCandidates = 4096;
    std::multimap<double, int> by_margin;
    for (int sample = 0; sample < kCandidates; ++sample) {
      by_margin.emplace(reference_.forward(params_, point(sample)).kink_margin, sample);
      if (by_margin.size() > kDistinct) by_margin.erase(by_margin.begin());
    }
    Floats points;
    for (const auto& [margin, sample] : by_margin)
      std::ranges::copy(point(sample), std::back_inserter(points));
    return points;
  }

  std::span<const float> distinct_point(size_t k) const {
    return std::span(distinct_).subspan(k * n_inputs_, n_inputs_);
  }

  /// The float64 model is too slow for a whole batch, so this one repeats a few samples in random order. Each
  /// target misses the model's own output on a random side. Most of the gradient then cancels, and losing
  /// even one row in a thousand changes it by 3%.
  Answer upload_known_batch() {
    constexpr float kMiss = 0.5F;
    distinct_ = smooth_points();
    const Floats outputs = outputs_for(distinct_);
    std::vector<int64_t> repeats(kDistinct);
    Doubles misses(outputs.size());
    Floats inputs;
    Floats targets;
    for (int64_t row = 0; row < batch_; ++row) {
      const size_t k = random_() % kDistinct;
      ++repeats[k];
      std::ranges::copy(distinct_point(k), std::back_inserter(inputs));
      for (size_t i = k * n_outputs_; i < (k + 1) * n_outputs_; ++i) {
        const float miss = random_() % 2 == 0 ? kMiss : -kMiss;
        targets.push_back(outputs[i] - miss);
        misses[i] += miss;
      }
    }
    inputs_.upload(stream_, inputs);
    targets_.upload(stream_, targets);

    Answer answer{.gradient = Doubles(model_.n_params())};
    for (size_t k = 0; k < kDistinct; ++k) {
      const Doubles output = reference_.forward(params_, distinct_point(k)).output;
      Doubles d_output(n_outputs_);
      for (int j = 0; j < n_outputs_; ++j) {
        const double divisor =
            static_cast<double>(targets.size()) * float64_loss_divisor(model_.config().loss, output[j]);
        answer.loss += static_cast<double>(repeats[k]) * kMiss * kMiss / divisor;
        d_output[j] = 2 * misses[k * n_outputs_ + j] / divisor;
      }
      reference_.backward(params_, distinct_point(k), d_output, answer.gradient);
    }
    return answer;
  }

  /// Returns the gradient that it stepped along.
  Floats step_on_known_batch() {
    trainer_.accumulate(stream_, batch_of(inputs_, n_inputs_, 0), batch_of(targets_, n_outputs_, 0));
    Floats gradient = trainer_.gradient().download(stream_);
    trainer_.update(stream_);
    return gradient;
  }

  /// Shows whether updates reach the copy of the parameters that kernels read.
  double output_error(const Floats& params) {
    const Floats outputs = outputs_for(distinct_);
    RelativeError error;
    for (size_t k = 0; k < kDistinct; ++k) {
      const Doubles expected = reference_.forward(params, distinct_point(k)).output;
      for (int j = 0; j < n_outputs_; ++j) error.add(outputs[k * n_outputs_ + j], expected[j]);
    }
    return error.value();
  }

  Trainer trainer_;
  Buffer<float> targets_;
  Floats distinct_;
};

}  // namespace

std::unique_ptr<measure::Workload> make_inference_workload(const Stream& stream, const NamedModel& model,
                                                           int64_t batch, uint32_t seed) {
  return std::make_unique<Inference>(stream, model, batch, seed);
}

std::unique_ptr<measure::Workload> make_training_workload(const Stream& stream, const NamedModel& model,
                                                          int64_t batch, uint32_t seed) {
  return std::make_unique<Training>(stream, model, batch, seed);
}

}  // namespace warpfuse::field
