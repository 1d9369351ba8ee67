// Holds a model or an encoding against float64.
//
// A batch repeats a small pool of samples in random order, with a random weight and target on each row.
// Gradients are linear in those, so the float64 side costs the same for any batch. The weights have both
// signs, so that sums grow as the root of the batch and a few lost rows show even among a million.
// From sample to sample one sign is the more common, or similar samples' gradients could cancel and leave
// only their rounding errors.
//
// An error may be a few roundings for each layer. Where a model magnifies roundings, it may instead be a few
// times the error of the float64 model with noise of that size.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>

#include "arrays.h"
#include "subjects.h"
#include "warpfuse/field/encoding.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {

/// The results that a backward pass is asked for.
enum class Wanted { kAll, kParams, kAllButParams };

class Trial {
 public:
  /// Whether rounding will leave each ReLU of each sample on its side of the kink.
  bool is_fair() const { return pool_.margin >= 2; }

  /// A check fails if it needs so much room that it says little. This tells whether none of `checks` will, by
  /// rehearsing them without the back end. Run again, they draw the same batches.
  bool can_judge(const std::function<void()>& checks);

  /// Without `strides`, each array gets its own at random.
  void draw_batch(int64_t rows, std::optional<Strides> strides = {});

  void check_forward();
  /// `scale` multiplies d_output.
  void check_backward(Wanted wanted = Wanted::kAll, float scale = 1) {
    check_gradients(wanted, scale, false);
  }
  /// `scale` multiplies d_output and dd_input.
  void check_double_backward(Wanted wanted = Wanted::kAll, float scale = 1) {
    check_gradients(wanted, scale, true);
  }

 protected:
  struct Arrays {
    MatrixView<const float> input, d_output, dd_input;
    std::span<float> d_params;
    MatrixView<float> d_input, dd_output;
  };
  /// For each sample of the pool, a row.
  struct Answers {
    Doubles exact;
    Doubles noise;  ///< the root mean square of the noisy model's errors
  };
  struct Gradient {
    Doubles exact;
    Doubles noise_of_layers;  ///< the norms of the noisy model's errors
    double relative_noise_of_grids = 0;
  };
  /// The gradient of each sample's output, as a model would see it.
  using OutputGradients = std::function<Doubles(const Float64Model&)>;

  Trial(const Stream& stream, const Subject& subject, uint32_t seed);
  ~Trial() = default;

  virtual void forward(MatrixView<const float> input, MatrixView<float> output) = 0;
  /// Of the second order if there is a `dd_input`.
  virtual void backward(const Arrays& arrays) = 0;

  std::span<const float> point(int64_t sample) const { return part(pool_.values, sample * n_in_, n_in_); }
  /// The batch's rows of a matrix of the pool.
  Floats batch_of(const Floats& pooled) const;
  GuardedMatrix on_device(const Floats& values, int cols) { return {stream_, values, cols, next_strides()}; }
  GuardedMatrix result(int cols) { return {stream_, std::ssize(samples_), cols, next_strides()}; }

  double rounding() const;
  /// Relative, for a whole array.
  double tolerance() const;
  bool has_few_rows() const { return samples_.size() < 16; }
  /// How many noisy answers it takes to tell their spread. A CPU stays so far below it that one will do.
  int noisy_runs() const { return has_few_rows() ? 8 : stream_.device().is_gpu() ? 4 : 1; }
  Gradient gradient_for(const OutputGradients& d_outputs, bool is_second_order) const;
  void expect_gradient(const char* what, const Floats& actual, const Gradient& expected);

  static constexpr int64_t kPoolSize = 127;
  static constexpr double kNoiseRoom = 5;
  static constexpr double kMostRoom = 0.15;

  const Stream stream_;
  const Subject subject_;
  const Float64Model reference_;
  const int n_in_;
  const int n_out_;
  std::mt19937 random_;
  const Floats params_;
  const SmoothInputs pool_;
  const Floats d_outputs_;
  const Floats dd_inputs_;
  std::vector<int64_t> samples_;
  std::vector<int64_t> distinct_samples_;
  bool is_rehearsal_ = false;

 private:
  enum class Result { kOutput, kDInput, kSecondDInput, kDdOutput };

  Strides next_strides() { return strides_.value_or(kAllStrides[random_() % std::size(kAllStrides)]); }
  std::span<const float> direction(int64_t sample, bool is_second_order) const;
  Doubles evaluate(const Float64Model& model, Result result) const;
  const Answers& answers(Result result);
  void expect_little_room(const char* what, double relative_room);
  void expect_rows(Result result, const Floats& actual, const Floats& weights);
  void check_gradients(Wanted wanted, float scale, bool is_second_order);

  bool is_too_sensitive_ = false;
  std::optional<Strides> strides_;
  Answers answers_[4];
  ::testing::ScopedTrace subject_trace_;
  std::optional<::testing::ScopedTrace> batch_trace_;
};

class EncodingTrial final : public Trial {
 public:
  EncodingTrial(const Stream& stream, const Subject& subject, uint32_t seed = 1);

 private:
  void forward(MatrixView<const float> input, MatrixView<float> output) override;
  void backward(const Arrays& arrays) override;

  Encoding encoding_;
  GuardedMatrix table_;
};

class ModelTrial final : public Trial {
 public:
  ModelTrial(const Stream& stream, const Subject& subject, uint32_t seed = 1);

  void check_training(bool with_pdf = false);
  /// A back end computes with its own copy of the parameters, which an update must reach.
  void check_working_copy();

 private:
  void forward(MatrixView<const float> input, MatrixView<float> output) override;
  void backward(const Arrays& arrays) override;

  Model model_;
  Trainer trainer_{model_};
};

}  // namespace warpfuse::field
