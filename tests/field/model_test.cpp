// Inference, the backward pass and the training gradient of many models, against float64.
//
// A batch repeats a small pool of samples in random order, with a random weight and target on each row.
// Gradients are linear in those, so the float64 side costs the same for any batch. The weights have both
// signs, so that sums grow as the root of the batch and a few lost rows show even among a million.
#include <algorithm>
#include <map>
#include <numeric>

#include "arrays.h"
#include "field/bench/float64_model.h"
#include "fixtures.h"
#include "warpfuse/field/trainer.h"

namespace warpfuse::field {
namespace {

using enum Activation;
using enum GridType;
using enum Interpolation;
using enum Loss;

constexpr int64_t kLarge = 100003;
constexpr int64_t kHuge = (1 << 20) + 77;

struct Subject {
  int n_inputs;
  int n_outputs;
  Config config;
  std::vector<int64_t> large_batches = {};
  float overshoot = 0;  ///< how far inputs go outside [0, 1]
};

const std::map<std::string, Subject>& subjects() {
  // Grids are {type, interpolation, levels, features, log2 entries, base, scale}; networks {width, depth,
  // ...}.
  static const std::map<std::string, Subject> table = {
      {"oneblob64", {2, 3, kOneBlobConfig, {kLarge, kHuge}}},
      {"oneblob128", {2, 3, {OneBlobConfig{64}, {128, 5}}, {(1 << 18) + 77}}},
      {"hash", {2, 3, kHashConfig, {kLarge, kHuge}}},
      {"nerf", {3, 4, {GridConfig{.per_level_scale = 1.4473F}, {64, 2}}, {kHuge}}},

      {"identity1_16x1", {1, 1, {IdentityConfig{2, -1}, {16, 1}, kL2}, {kHuge}}},
      {"identity200_no_hidden", {200, 128, {IdentityConfig{2, -1}, {16, 0}, kL2}}},
      {"identity200_128x2", {200, 128, {IdentityConfig{2, -1}, {128, 2}, kL2}}},
      {"identity17_80x2", {17, 20, {IdentityConfig{}, {80, 2}, kRelativeL2}, {kLarge}, 1}},
      {"identity32_128x9", {32, 4, {IdentityConfig{2, -1}, {128, 9}, kL2}, {kLarge}}},
      {"identity40_64x24", {40, 3, {IdentityConfig{2, -1}, {64, 24}, kL2}}},
      {"identity5_32x2_sigmoid", {5, 9, {IdentityConfig{4, -2}, {32, 2, kSigmoid, kReLU}, kL2}}},

      {"oneblob1_48x1_linear", {3, 4, {OneBlobConfig{1}, {48, 1, kNone}, kL2}, {}, 1.5F}},
      {"oneblob2_16x5", {9, 1, {OneBlobConfig{2}, {16, 5}, kL2}, {}, 0.5F}},
      {"oneblob8_112x2_sigmoid_out", {5, 9, {OneBlobConfig{8}, {112, 2, kReLU, kSigmoid}}, {kLarge}, 1.2F}},
      {"oneblob64_96x1", {4, 20, {OneBlobConfig{64}, {96, 1}, kL2}, {}, 0.3F}},

      {"dense1d_f4_32x1", {1, 1, {GridConfig{kDense, kLinear, 3, 4, 19, 5, 3}, {32, 1}, kL2}, {kLarge}}},
      {"hash2d_f1_no_hidden",
       {2, 3, {GridConfig{kHash, kSmoothstep, 7, 1, 9, 4, 1.7F}, {16, 0}, kL2}, {kLarge}, 0.5F}},
      {"hash2d_nearest_32x9",
       {2, 4, {GridConfig{kHash, kNearest, 12, 2, 10, 6, 1.4F}, {32, 9}, kL2}, {kLarge}}},
      {"tiled3d_f8_48x2",
       {3, 9, {GridConfig{kTiled, kLinear, 5, 8, 19, 5, 1.6F}, {48, 2}, kL2}, {kLarge}, 0.5F}},
      {"hash4d_f4_128x1", {4, 3, {GridConfig{kHash, kSmoothstep, 6, 4, 17, 4, 1.8F}, {128, 1}}, {kLarge}}},
      {"dense2d_shrinking_16x1",
       {2, 1, {GridConfig{kDense, kLinear, 4, 2, 19, 300, 0.5F}, {16, 1}, kL2}, {kLarge}}},
      {"hash7d_f2_16x2", {7, 1, {GridConfig{kHash, kLinear, 2, 2, 12, 3, 2.5F}, {16, 2}, kL2}, {kLarge}}},
  };
  return table;
}

double root_mean_square(const Doubles& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

/// Parameters that keep values and gradients near 1 at any depth.
Floats make_params(const Float64Model& model, std::mt19937& random) {
  Floats params = fp16_exact(random, model.n_params(), 1);
  for (const auto& [rows, cols, first] : model.matrices()) {
    std::ranges::copy(fp16_exact(random, int64_t{rows} * cols, std::sqrt(6 / static_cast<float>(cols))),
                      &params[first]);
  }
  return params;
}

/// Distinct samples and their float64 answers, as row-major matrices.
struct Pool {
  static constexpr int64_t kSize = 127;

  Floats input;
  Floats d_output;
  Doubles output;
  Doubles d_input;
};

/// Rounding could put a ReLU on the other side of its kink, so these are the draws that stay furthest from
/// it.
Floats draw_smooth_inputs(const Subject& subject, const Float64Model& model, const Floats& params,
                          std::mt19937& random) {
  constexpr double kAmple = 0x1p-8;
  std::multimap<double, Floats> best;
  for (int draw = 0; draw < 6000 && (best.size() < Pool::kSize || best.begin()->first < kAmple); ++draw) {
    const Floats x = uniform(random, subject.n_inputs, -subject.overshoot, 1 + subject.overshoot);
    best.emplace(model.forward(params, x).kink_margin, x);
    if (best.size() > Pool::kSize) best.erase(best.begin());
  }
  EXPECT_GT(best.begin()->first, 0x1.8p-11) << "this model has too many ReLUs to be judged in fp16";
  Floats input;
  for (const auto& [margin, x] : best) input.insert(input.end(), x.begin(), x.end());
  return input;
}

class ModelTest : public NamedTest {
 protected:
  void make_pool() {
    pool_.input = draw_smooth_inputs(subject_, reference_, params_, random_);
    pool_.d_output = fp16_exact(random_, Pool::kSize * n_out_, 1);
    Doubles unused(params_.size());
    for (int64_t s = 0; s < Pool::kSize; ++s) {
      const auto x = part(pool_.input, s * n_in_, n_in_);
      const auto d_y = part(pool_.d_output, s * n_out_, n_out_);
      std::ranges::copy(reference_.forward(params_, x).output, std::back_inserter(pool_.output));
      std::ranges::copy(reference_.backward(params_, x, {d_y.begin(), d_y.end()}, unused),
                        std::back_inserter(pool_.d_input));
    }
  }

  void draw_batch(int64_t rows, Strides strides) {
    strides_ = strides;
    samples_.resize(rows);
    for (int64_t& sample : samples_) sample = static_cast<int64_t>(random_() % Pool::kSize);
    weights_.resize(rows);
    for (float& weight : weights_) weight = std::array{-1.0F, -0.5F, 0.5F, 1.0F}[random_() % 4];
  }

  /// The batch's rows of a matrix of the pool.
  template <class T>
  std::vector<T> batch_of(const std::vector<T>& pooled, bool weighted = false) const {
    const size_t cols = pooled.size() / Pool::kSize;
    std::vector<T> values;
    values.reserve(samples_.size() * cols);
    for (size_t i = 0; i < samples_.size(); ++i) {
      for (const T value : part(pooled, samples_[i] * cols, cols))
        values.push_back(weighted ? value * weights_[i] : value);
    }
    return values;
  }

  GuardedMatrix on_device(const Floats& values, int cols) const { return {stream(), values, cols, strides_}; }
  GuardedMatrix result(int cols) const { return {stream(), std::ssize(samples_), cols, strides_}; }

  /// The parameters' gradient, given that of each row's output.
  template <class T>
  Doubles expected_d_params(const std::vector<T>& d_output) const {
    std::map<int64_t, Doubles> sums;
    for (size_t i = 0; i < samples_.size(); ++i) {
      Doubles& sum = sums.try_emplace(samples_[i], n_out_).first->second;
      for (int j = 0; j < n_out_; ++j) sum[j] += d_output[i * n_out_ + j];
    }
    Doubles d_params(params_.size());
    for (const auto& [s, sum] : sums)
      reference_.backward(params_, part(pool_.input, s * n_in_, n_in_), sum, d_params);
    return d_params;
  }

  /// Relative, for a whole array. Errors add in quadrature: a GPU rounds to fp16 once a layer in each
  /// direction, and the CPU to fp32 at each term of a layer's sums.
  double tolerance() const {
    const double layer_error = device().is_gpu() ? 0x1p-11 : 0x1p-24 * std::sqrt(256);
    return 3 * layer_error * std::sqrt(subject_.config.network.n_hidden_layers + 2);
  }

  /// Element by element, so that one wrong row shows. The worst of many errors gets thrice the room.
  void expect_rows(const char* what, const Floats& actual, const Doubles& pooled, bool weighted) const {
    const Doubles expected = batch_of(pooled, weighted);
    const double typical = root_mean_square(pooled);
    const size_t cols = pooled.size() / Pool::kSize;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (std::abs(actual[i] - expected[i]) <= 3 * tolerance() * (typical + std::abs(expected[i]))) continue;
      FAIL() << what << "(" << i / cols << ", " << i % cols << ") is " << actual[i] << " instead of "
             << expected[i] << "; relative error of the whole: " << relative_error(actual, expected);
    }
  }

  void expect_gradient(const char* what, const Floats& actual, const Doubles& expected, double limit) const {
    limit += 0x1p-24 * std::sqrt(samples_.size());  // summing the batch in fp32
    const auto error = [&](int64_t first, int64_t count) {
      return relative_error(part(actual, first, count), part(expected, first, count));
    };
    for (int layer = 0; const auto& [rows, cols, first] : reference_.matrices()) {
      EXPECT_LE(error(first, int64_t{rows} * cols), limit) << what << ", layer " << layer;
      ++layer;
    }
    const int64_t table = reference_.n_network_params();
    EXPECT_LE(error(table, reference_.n_params() - table), limit) << what << ", the grid";
  }

  void check_inference(Model& model, const GuardedMatrix& input) const {
    const GuardedMatrix output = result(n_out_);
    model.infer(stream(), input.view(), output.view());
    expect_rows("output", output.download(), pool_.output, false);
  }

  void check_backward(Model& model, const GuardedMatrix& input, bool twice) const {
    const Floats d_output = batch_of(pool_.d_output, true);
    const GuardedMatrix given = on_device(d_output, n_out_);
    const GuardedMatrix d_params(stream(), Floats(params_.size()));
    const GuardedMatrix d_input = result(n_in_);
    Doubles expected = expected_d_params(d_output);
    model.backward(stream(), input.view(), given.view(), d_params.span(), d_input.view());
    expect_gradient("backward", d_params.download(), expected, tolerance());
    expect_rows("d_input", d_input.download(), pool_.d_input, true);
    if (!twice) return;

    model.backward(stream(), input.view(), given.view(), d_params.span());
    for (double& value : expected) value *= 2;
    expect_gradient("a second backward, without d_input", d_params.download(), expected, tolerance());
  }

  void check_training(Model& model, Trainer& trainer, const GuardedMatrix& input) {
    // Each output misses its target by 0.5 to 1, on a side that its sample fixes. One side is the more
    // common, or similar samples' gradients could cancel and leave only their rounding errors.
    const Doubles output = batch_of(pool_.output);
    const Floats sides = batch_of(pool_.d_output);
    Floats target = uniform(random_, std::ssize(output), 0.5F, 1);
    Doubles d_output(output.size());
    double loss = 0;
    for (size_t i = 0; i < output.size(); ++i) {
      target[i] = static_cast<float>(output[i]) + std::copysign(target[i], sides[i] + 0.5F);
      const double divisor =
          float64_loss_divisor(subject_.config.loss, output[i]) * static_cast<double>(output.size());
      loss += std::pow(output[i] - target[i], 2) / divisor;
      d_output[i] = 2 * (output[i] - target[i]) / divisor;
    }
    // An output's error reaches its gradient through the miss and, up to tenfold, through RelativeL2's
    // divisor.
    const double gain = (subject_.config.loss == kRelativeL2 ? 10 : 1) * root_mean_square(pool_.output);
    const double limit = tolerance() * std::hypot(1, gain);

    const GuardedMatrix given = on_device(target, n_out_);
    trainer.accumulate(stream(), input.view(), given.view());
    expect_gradient("training", trainer.gradient().download(stream()), expected_d_params(d_output), limit);
    trainer.update(stream());
    EXPECT_NEAR(trainer.loss(stream()), loss, loss * (limit + 0x1p-24 * std::sqrt(samples_.size())));
    model.set_params(stream(), params_);
  }

  /// A back end computes with its own copy of the parameters, which an update must reach.
  void check_working_copy(Model& model, Trainer& trainer) {
    draw_batch(65, Strides::kPacked);
    const GuardedMatrix input = on_device(batch_of(pool_.input), n_in_);
    const GuardedMatrix target = on_device(batch_of(pool_.d_output), n_out_);
    const auto answers = [&] {
      const GuardedMatrix output = result(n_out_);
      const GuardedMatrix d_input = result(n_in_);
      const GuardedMatrix d_params(stream(), Floats(params_.size()));
      model.infer(stream(), input.view(), output.view());
      model.backward(stream(), input.view(), target.view(), d_params.span(), d_input.view());
      return std::pair(output.download(), d_input.download());
    };
    const auto before = answers();
    trainer.train_step(stream(), input.view(), target.view());
    const auto after = answers();
    model.set_params(stream(), model.params(stream()));
    const auto reloaded = answers();
    EXPECT_NE(after.first, before.first);
    EXPECT_EQ(relative_error(after.first, reloaded.first), 0);
    EXPECT_LE(relative_error(after.second, reloaded.second), 1e-6);  // levels may be summed in any order
  }

  const Subject& subject_ = subjects().at(name());
  const int n_in_ = subject_.n_inputs;
  const int n_out_ = subject_.n_outputs;
  const Float64Model reference_{subject_.config, n_in_, n_out_};
  std::mt19937 random_{1};
  Floats params_;
  Pool pool_;

  std::vector<int64_t> samples_;
  Floats weights_;
  Strides strides_ = Strides::kPacked;
};
WARPFUSE_FOR_EVERY_NAME(ModelTest, names_in(subjects()));

TEST_P(ModelTest, MatchesFloat64) {
  params_ = make_params(reference_, random_);
  make_pool();
  Model model(device(), subject_.config, n_in_, n_out_);
  ASSERT_EQ(model.n_params(), reference_.n_params());
  model.set_params(stream(), params_);
  Trainer trainer(model);

  using enum Strides;
  std::vector<std::pair<int64_t, Strides>> batches = {
      {64, kPacked}, {1, kPacked}, {63, kColumnMajor}, {65, kReversed}, {3001, kPaddedAndUnaligned}};
  for (const int64_t rows : subject_.large_batches)
    batches.emplace_back(rows, rows == kLarge ? kColumnMajor : kPacked);
  for (const auto& [rows, strides] : batches) {
    SCOPED_TRACE("batch of " + std::to_string(rows));
    draw_batch(rows, strides);
    const GuardedMatrix input = on_device(batch_of(pool_.input), n_in_);
    check_inference(model, input);
    check_backward(model, input, /*twice=*/rows == 3001 || rows == kLarge);
    check_training(model, trainer, input);
    if (HasFailure()) return;
  }
  check_working_copy(model, trainer);
}

}  // namespace
}  // namespace warpfuse::field
