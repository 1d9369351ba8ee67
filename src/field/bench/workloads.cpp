#include "field/bench/workloads.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "field/bench/float64_loss.h"
#include "field/bench/float64_optimizer.h"
#include "field/bench/trial_data.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

using measure::Check;

constexpr int kRotatingBatches = 8;
/// Room for errors, in multiples of those of the noisy float64 model.
constexpr double kNoiseRoom = 5;

/// norm(actual - expected) / norm(expected), a value at a time, and the same for the noisy model's values.
class Comparison {
 public:
  void add(double actual, double expected, double noisy) {
    error_ += (actual - expected) * (actual - expected);
    noise_ += (noisy - expected) * (noisy - expected);
    norm_ += expected * expected;
  }

  /// `limit` is for a model that does not magnify rounding errors.
  Check check(std::string what, double limit) const {
    return {std::move(what), std::sqrt(error_ / norm_),
            std::max(limit, kNoiseRoom * std::sqrt(noise_ / norm_))};
  }

 private:
  double error_ = 0;
  double noise_ = 0;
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
        rounding_(rounding_of(stream_.device().is_gpu() ? named.config.precision : Precision::kFp32)),
        reference_(named.config, n_inputs_, n_outputs_),
        noisy_(reference_.noisy(rounding_)),
        random_(seed),
        params_(lively_params(reference_, named.config.precision, random_)),
        points_(uniform(random_, kRotatingBatches * batch * n_inputs_, 0, 1)),
        inputs_(stream_, points_, "the benchmark's inputs") {
    model_.set_method(named.method);
    model_.set_params(stream_, params_);
  }

  MatrixView<float> batch_of(const Buffer<float>& buffer, int cols, int64_t call) const {
    return buffer.matrix(cols).slice(0, call % kRotatingBatches * batch_, batch_);
  }

  std::span<const float> point(int64_t sample) const {
    return std::span(points_).subspan(sample * n_inputs_, n_inputs_);
  }

  /// Each layer rounds, and the errors add in quadrature.
  double tolerance() const { return 4 * rounding_ * std::sqrt(reference_.layers().size() + 1); }

  void compare_output(Comparison& comparison, const Floats& params, std::span<const float> x,
                      const float* actual) const {
    const Doubles expected = reference_.forward(params, x).output;
    const Doubles noisy = noisy_.forward(params, x).output;
    for (int j = 0; j < n_outputs_; ++j) comparison.add(actual[j], expected[j], noisy[j]);
  }

  Stream stream_;
  int64_t batch_;
  int n_inputs_;
  int n_outputs_;
  Model model_;
  double rounding_;
  Float64Model reference_;
  Float64Model noisy_;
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
    written_batches_ = std::min<int64_t>(call + 1, kRotatingBatches);
  }

  /// Looks at what the timed calls left behind.
  std::vector<Check> verify() override {
    constexpr int kCheckedSamples = 1024;
    Floats outputs(written_batches_ * batch_ * n_outputs_);
    outputs_.download(stream_, outputs);
    Comparison comparison;
    for (int i = 0; i < kCheckedSamples; ++i) {
      const auto sample = static_cast<int64_t>(random_() % (written_batches_ * batch_));
      compare_output(comparison, params_, point(sample), &outputs[sample * n_outputs_]);
    }
    const auto unwritten = std::ranges::count_if(outputs, [](float value) { return !std::isfinite(value); });
    return {comparison.check("outputs", tolerance()),
            {"unwritten outputs", static_cast<double>(unwritten), 0}};
  }

 private:
  Buffer<float> outputs_;
  int64_t written_batches_ = 0;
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

  /// Takes more steps with the same model and batch size, and so the same kernels, from known parameters.
  std::vector<Check> verify() override {
    trainer_.loss(stream_);  // throws if the timed steps diverged
    model_.set_params(stream_, params_);
    trainer_ = Trainer(model_);
    const Answer expected = upload_known_batch();
    const Doubles gradient = gradient_of(reference_, expected.d_outputs);
    const Doubles noisy_gradient = gradient_of(noisy_, expected.d_outputs);
    const Floats first_gradient = step_on_known_batch();
    const double loss = trainer_.loss(stream_);
    const Check optimizer = check_optimizer(first_gradient);

    Comparison network;
    Comparison table;
    for (int64_t i = 0; i < model_.n_params(); ++i)
      (i < reference_.n_network_params() ? network : table)
          .add(first_gradient[i], gradient[i], noisy_gradient[i]);
    const Floats left_over = trainer_.gradient().download(stream_);
    const auto uncleared = std::ranges::count_if(left_over, [](float value) { return value != 0; });

    // A relative loss's divisor magnifies the errors of outputs near zero.
    const double limit = tolerance() * (model_.config().loss == Loss::kL2 ? 1 : 3);
    const double summing = 0x1p-24 * std::sqrt(batch_);
    std::vector<Check> checks = {
        {"loss", std::abs(loss - expected.loss) / expected.magnitude_of_loss, limit + summing},
        network.check("weight gradient", limit + summing),
        optimizer,
        {"uncleared gradients", static_cast<double>(uncleared), 0},
        check_working_copy()};
    if (model_.n_params() > reference_.n_network_params()) {
      checks.push_back(table.check("grid gradient", limit + summing));
    }
    return checks;
  }

 private:
  static constexpr size_t kDistinct = 128;

  struct Answer {
    double loss = 0;
    double magnitude_of_loss = 0;  ///< some losses have terms of both signs
    Doubles d_outputs;             ///< of the distinct samples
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

  std::span<const float> distinct_point(size_t k) const {
    return std::span(distinct_).subspan(k * n_inputs_, n_inputs_);
  }

  /// Whether training sees, bit for bit, the outputs that inference gives, and a loss that is level there.
  bool training_repeats_inference(const Floats& outputs) {
    targets_.upload(stream_, outputs);
    trainer_.accumulate(stream_, batch_of(inputs_, n_inputs_, 0), batch_of(targets_, n_outputs_, 0));
    const Floats gradient = trainer_.gradient().download(stream_);
    trainer_ = Trainer(model_);
    return std::ranges::all_of(gradient, [](float value) { return value == 0; });
  }

  /// The float64 model is too slow for a whole batch, so this one repeats a few samples in random order. Each
  /// target misses the model's own output on a random side. Most of the gradient then cancels, and losing
  /// even one row in a thousand changes it by 3%. So would an output's last bit; where that is in doubt, all
  /// of a sample's rows miss on one side.
  Answer upload_known_batch() {
    constexpr float kMiss = 0.5F;
    distinct_ = smooth_inputs(reference_, params_, model_.config().precision, random_, kDistinct).values;
    const Floats outputs = outputs_for(distinct_);
    std::vector<size_t> samples(batch_);
    Floats inputs;
    Floats targets;
    for (size_t& k : samples) {
      k = random_() % kDistinct;
      std::ranges::copy(distinct_point(k), std::back_inserter(inputs));
      std::copy_n(&outputs[k * n_outputs_], n_outputs_, std::back_inserter(targets));
    }
    inputs_.upload(stream_, inputs);
    const bool may_cancel = training_repeats_inference(targets);

    const Doubles predictions(outputs.begin(), outputs.end());
    const auto n_terms = static_cast<double>(targets.size());
    Answer answer{.d_outputs = Doubles(outputs.size())};
    for (int64_t row = 0; row < batch_; ++row) {
      const auto target = std::span(targets).subspan(row * n_outputs_, n_outputs_);
      for (float& value : target)
        value += (may_cancel ? random_() % 2 : samples[row] % 4) == 0 ? kMiss : -kMiss;
      const size_t first = samples[row] * n_outputs_;
      const double loss =
          float64_loss(model_.config().loss, std::span(predictions).subspan(first, n_outputs_), target, {},
                       std::span(answer.d_outputs).subspan(first));
      answer.loss += loss / n_terms;
      answer.magnitude_of_loss += std::abs(loss) / n_terms;
    }
    for (double& gradient : answer.d_outputs) gradient /= n_terms;
    targets_.upload(stream_, targets);
    return answer;
  }

  Doubles gradient_of(const Float64Model& model, const Doubles& d_outputs) const {
    Doubles gradient(model.n_params());
    for (size_t k = 0; k < kDistinct; ++k) {
      model.backward(params_, distinct_point(k), std::span(d_outputs).subspan(k * n_outputs_, n_outputs_),
                     gradient);
    }
    return gradient;
  }

  /// Returns the gradient that it stepped along.
  Floats step_on_known_batch() {
    trainer_.accumulate(stream_, batch_of(inputs_, n_inputs_, 0), batch_of(targets_, n_outputs_, 0));
    Floats gradient = trainer_.gradient().download(stream_);
    trainer_.update(stream_);
    return gradient;
  }

  /// One step has been taken, along `gradient`. Takes more until the optimizer has moved twice, since it may
  /// gather several gradients for a move.
  Check check_optimizer(Floats gradient) {
    constexpr int kMostSteps = 256;
    Doubles expected(params_.begin(), params_.end());
    const Float64Optimizer optimizer = Float64Optimizer::of(model_, expected);
    for (int steps = 1, moves = 0;; ++steps, gradient = step_on_known_batch()) {
      const Doubles before = expected;
      optimizer.step(expected, Doubles(gradient.begin(), gradient.end()), trainer_.learning_rate());
      moves += expected == before ? 0 : 1;
      if (moves == 2 || steps == kMostSteps) break;
    }
    Comparison comparison;
    const auto add = [&](const Floats& actual, const Doubles& truth) {
      for (size_t i = 0; i < actual.size(); ++i) comparison.add(actual[i], truth[i], truth[i]);
    };
    add(model_.params(stream_), expected);
    if (model_.has_inference_params())
      add(model_.inference_params(stream_), optimizer.inference_params(expected));
    return comparison.check("parameters after the optimizer", 1e-6);
  }

  /// Shows whether updates reach the copy of the parameters that kernels read.
  Check check_working_copy() {
    const Floats stepped = outputs_for(distinct_);
    model_.set_params(stream_, model_.inference_params(stream_));
    const Floats reloaded = outputs_for(distinct_);
    return {"outputs that change when the stepped parameters are loaded again",
            std::inner_product(stepped.begin(), stepped.end(), reloaded.begin(), 0.0, std::plus(),
                               std::not_equal_to()),
            0};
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
