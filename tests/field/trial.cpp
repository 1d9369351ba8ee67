#include "trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "field/bench/float64_loss.h"

namespace warpfuse::field {
namespace {

Float64Model reference_of(const Subject& subject) {
  Float64Model model = subject.n_outputs == 0
                           ? Float64Model(subject.config.encoding, subject.n_inputs)
                           : Float64Model(subject.config, subject.n_inputs, subject.n_outputs);
  model.set_max_level(subject.max_level);
  return model;
}

Precision precision_of(const Subject& subject) {
  return subject.n_outputs == 0 ? Precision::kFp32 : subject.config.precision;
}

std::string description(const Subject& subject, uint32_t seed) {
  std::string json = to_json(subject.config);
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  const char* const methods[] = {"auto", "fused", "layered"};
  return fmt::format("seed {}, {} inputs, {} outputs, max level {}, method {}: {}", seed, subject.n_inputs,
                     subject.n_outputs, subject.max_level, methods[static_cast<int>(subject.method)], json);
}

/// Of every `stride`-th value from `first`.
double root_mean_square(const Doubles& values, size_t first, size_t stride) {
  double sum = 0;
  for (size_t i = first; i < values.size(); i += stride) sum += values[i] * values[i];
  return std::sqrt(sum * static_cast<double>(stride) / static_cast<double>(values.size()));
}

/// The root of the sum of `value(i)` squared over a layer's weights and biases.
template <class Value>
double layer_norm(const Float64Model::Layer& layer, Value value) {
  double sum = 0;
  for (int64_t i = 0; i < layer.n_weights(); ++i) sum += std::pow(value(layer.first_weight + i), 2);
  for (int64_t i = 0; i < layer.n_biases; ++i) sum += std::pow(value(layer.first_bias + i), 2);
  return std::sqrt(sum);
}

}  // namespace

Trial::Trial(const Stream& stream, const Subject& subject, uint32_t seed)
    : stream_(stream),
      subject_(subject),
      reference_(reference_of(subject)),
      n_in_(reference_.n_inputs()),
      n_out_(reference_.n_outputs()),
      random_(seed),
      params_(lively_params(reference_, precision_of(subject), random_, subject.overshoot)),
      pool_(smooth_inputs(reference_, params_, precision_of(subject), random_, kPoolSize, subject.overshoot)),
      d_outputs_(uniform(random_, kPoolSize * n_out_, -0.6F, 1)),
      dd_inputs_(uniform(random_, kPoolSize * n_in_, -0.6F, 1)),
      subject_trace_(__FILE__, __LINE__, description(subject, seed)) {}

bool Trial::can_judge(const std::function<void()>& checks) {
  const std::mt19937 before = random_;
  is_rehearsal_ = true;
  is_too_sensitive_ = false;
  checks();
  is_rehearsal_ = false;
  random_ = before;
  return !is_too_sensitive_;
}

void Trial::expect_little_room(const char* what, double relative_room) {
  if (!(relative_room > kMostRoom)) return;  // 0 / 0 is of a result that is exactly zero
  is_too_sensitive_ = true;
  EXPECT_TRUE(is_rehearsal_) << what << " is too sensitive to rounding to be judged: " << relative_room;
}

void Trial::draw_batch(int64_t rows, std::optional<Strides> strides) {
  strides_ = strides;
  samples_.resize(rows);
  std::vector<bool> is_drawn(kPoolSize);
  distinct_samples_.clear();
  for (int64_t& sample : samples_) {
    sample = static_cast<int64_t>(random_() % kPoolSize);
    if (!is_drawn[sample]) distinct_samples_.push_back(sample);
    is_drawn[sample] = true;
  }
  batch_trace_.emplace(__FILE__, __LINE__, fmt::format("a batch of {}", rows));
}

Floats Trial::batch_of(const Floats& pooled) const {
  const size_t cols = pooled.size() / kPoolSize;
  Floats values(samples_.size() * cols);
  for (size_t i = 0; i < samples_.size(); ++i)
    std::copy_n(&pooled[samples_[i] * cols], cols, &values[i * cols]);
  return values;
}

double Trial::rounding() const {
  const Precision precision = stream_.device().is_gpu() ? precision_of(subject_) : Precision::kFp32;
  return rounding_of(precision);
}

// Each layer rounds in each direction, and the errors add in quadrature. Features are short sums.
double Trial::tolerance() const {
  const size_t n_layers = reference_.layers().size();
  return rounding() * (n_layers == 0 ? 2 : 3 * std::sqrt(n_layers + 1));
}

std::span<const float> Trial::direction(int64_t sample, bool is_second_order) const {
  return part(dd_inputs_, sample * n_in_, is_second_order ? n_in_ : 0);
}

Doubles Trial::evaluate(const Float64Model& model, Result result) const {
  Doubles rows;
  for (int64_t s = 0; s < kPoolSize; ++s) {
    Doubles row;
    if (result == Result::kOutput) {
      row = model.forward(params_, point(s)).output;
    } else {
      const Doubles d_output(&d_outputs_[s * n_out_], &d_outputs_[s * n_out_] + n_out_);
      const auto gradients =
          model.backward(params_, point(s), d_output, {}, direction(s, result != Result::kDInput));
      row = result == Result::kDdOutput ? gradients.dd_output : gradients.d_input;
    }
    rows.insert(rows.end(), row.begin(), row.end());
  }
  return rows;
}

auto Trial::answers(Result result) -> const Answers& {
  constexpr int kRuns = 3;
  Answers& answers = answers_[static_cast<int>(result)];
  if (!answers.exact.empty()) return answers;
  answers.exact = evaluate(reference_, result);
  answers.noise.resize(answers.exact.size());
  const Float64Model noisy = reference_.noisy(rounding());
  for (int run = 0; run < kRuns; ++run) {
    const Doubles values = evaluate(noisy, result);
    for (size_t i = 0; i < values.size(); ++i)
      answers.noise[i] = std::hypot(answers.noise[i], (values[i] - answers.exact[i]) / std::sqrt(kRuns));
  }
  return answers;
}

// Element by element, so that one wrong row shows. The worst of many errors gets thrice the room.
void Trial::expect_rows(Result result, const Floats& actual, const Floats& weights) {
  const char* const names[] = {"output", "d_input", "second-order d_input", "dd_output"};
  const char* what = names[static_cast<int>(result)];
  const auto& [exact, noise] = answers(result);
  const size_t cols = exact.size() / kPoolSize;
  const double relative = 3 * tolerance();
  // Inputs go to encodings of very different slopes, so each is judged by its own column.
  const size_t n_groups = result == Result::kDInput || result == Result::kSecondDInput ? cols : 1;
  Doubles room(exact.size());
  for (size_t group = 0; group < n_groups; ++group) {
    const double typical = root_mean_square(exact, group, n_groups);
    const double typical_noise = root_mean_square(noise, group, n_groups);
    for (size_t i = group; i < room.size(); i += n_groups)
      room[i] = std::max(relative * (typical + std::abs(exact[i])), kNoiseRoom * (typical_noise + noise[i]));
  }
  expect_little_room(what, kNoiseRoom * root_mean_square(noise, 0, 1) / root_mean_square(exact, 0, 1));
  if (is_rehearsal_) return;

  std::string first_fault;
  int64_t n_faults = 0;
  double error = 0;
  double norm = 0;
  for (size_t row = 0; row < samples_.size(); ++row) {
    const double weight = weights.empty() ? 1 : weights[row];
    for (size_t col = 0, i = samples_[row] * cols; col < cols; ++col, ++i) {
      const double difference = actual[row * cols + col] / weight - exact[i];
      error += difference * difference;
      norm += exact[i] * exact[i];
      if (std::abs(difference) <= room[i] || n_faults++ > 0) continue;
      first_fault = fmt::format("({}, {}) is {:.7g} instead of {:.7g} +- {:.2g}", row, col,
                                actual[row * cols + col], weight * exact[i], std::abs(weight) * room[i]);
    }
  }
  EXPECT_EQ(n_faults, 0) << what << first_fault << "; the relative error of all " << actual.size() << " is "
                         << std::sqrt(error / norm);
}

auto Trial::gradient_for(const OutputGradients& d_outputs, bool is_second_order) const -> Gradient {
  const auto sum = [&](const Float64Model& model, int64_t n_params) {
    const Doubles d_output = d_outputs(model);
    Doubles d_params(n_params);
    for (const int64_t s : distinct_samples_) {
      model.backward(params_, point(s), part(d_output, s * n_out_, n_out_), d_params,
                     direction(s, is_second_order));
    }
    return d_params;
  };
  const auto& layers = reference_.layers();
  Gradient gradient{sum(reference_, reference_.n_params()), Doubles(layers.size())};
  const Float64Model noisy = reference_.noisy(rounding());
  // The start of a large table speaks for the rest.
  const int64_t table = reference_.n_network_params();
  const int64_t table_size = std::min<int64_t>(reference_.n_params() - table, 1 << 18);
  for (int run = 0; run < noisy_runs() && !layers.empty(); ++run) {
    const Doubles values = sum(noisy, table + table_size);
    const double grid_error =
        relative_error(part(values, table, table_size), part(gradient.exact, table, table_size));
    gradient.relative_noise_of_grids =
        std::hypot(gradient.relative_noise_of_grids, grid_error / std::sqrt(noisy_runs()));
    for (size_t i = 0; i < layers.size(); ++i) {
      const double error = layer_norm(layers[i], [&](int64_t k) { return values[k] - gradient.exact[k]; });
      gradient.noise_of_layers[i] = std::hypot(gradient.noise_of_layers[i], error / std::sqrt(noisy_runs()));
    }
  }
  return gradient;
}

void Trial::expect_gradient(const char* what, const Floats& actual, const Gradient& expected) {
  const double summing = 0x1p-24 * std::sqrt(samples_.size());
  const double least_room = tolerance() + summing;
  const auto expect_within = [&](const std::string& where, double error, double relative_noise) {
    const double room = std::max(least_room, kNoiseRoom * relative_noise);
    if (!has_few_rows()) expect_little_room(what, room);
    if (is_rehearsal_) return;
    EXPECT_LE(error, room) << what << ", " << where;
  };
  for (size_t i = 0; i < reference_.layers().size(); ++i) {
    const Float64Model::Layer& layer = reference_.layers()[i];
    const double norm = layer_norm(layer, [&](int64_t k) { return expected.exact[k]; });
    const double error = layer_norm(layer, [&](int64_t k) { return actual[k] - expected.exact[k]; });
    expect_within(fmt::format("layer {}", i), error == 0 ? 0 : error / norm,
                  expected.noise_of_layers[i] / norm);
  }
  const int64_t first = reference_.n_network_params();
  const int64_t count = reference_.n_params() - first;
  expect_within("the grids", relative_error(part(actual, first, count), part(expected.exact, first, count)),
                expected.relative_noise_of_grids);
}

void Trial::check_forward() {
  const GuardedMatrix input = on_device(batch_of(pool_.values), n_in_);
  const GuardedMatrix output = result(n_out_);
  if (!is_rehearsal_) forward(input.view(), output.view());
  expect_rows(Result::kOutput, output.download(), {});
}

void Trial::check_gradients(Wanted wanted, float scale, bool is_second_order) {
  SCOPED_TRACE(fmt::format("d_output of size {}{}", scale,
                           std::array{"", ", d_params alone", ", no d_params"}[static_cast<int>(wanted)]));
  Floats weights(samples_.size());
  Floats totals(kPoolSize);
  for (size_t row = 0; row < samples_.size(); ++row)
    totals[samples_[row]] += weights[row] = std::array{-1.0F, -0.5F, 0.5F, 1.0F}[random_() % 4];
  Floats d_output = batch_of(d_outputs_);
  Doubles sums(d_outputs_.size());
  for (size_t row = 0; row < samples_.size(); ++row) {
    weights[row] *= std::copysign(scale, totals[samples_[row]]);
    for (int j = 0; j < n_out_; ++j)
      sums[samples_[row] * n_out_ + j] += d_output[row * n_out_ + j] *= weights[row];
  }
  // Every result is linear in dd_input.
  const float tangent_scale = is_second_order ? scale : 1;
  Floats tangents = is_second_order ? batch_of(dd_inputs_) : Floats{};
  for (Floats* values : {&tangents, &weights}) {
    for (float& value : *values) value *= tangent_scale;
  }
  for (double& sum : sums) sum *= tangent_scale;
  const bool wants_params = wanted != Wanted::kAllButParams;
  const bool wants_rows = wanted != Wanted::kParams;
  const Gradient expected =
      wants_params ? gradient_for([&](const Float64Model&) { return sums; }, is_second_order) : Gradient{};

  const Floats earlier(expected.exact.begin(), expected.exact.end());  // which the call must add to
  const GuardedMatrix d_params(stream_, earlier);
  const GuardedMatrix input = on_device(batch_of(pool_.values), n_in_);
  const GuardedMatrix given = on_device(d_output, n_out_);
  const GuardedMatrix dd_input = on_device(tangents, n_in_);
  const GuardedMatrix d_input = result(n_in_);
  const GuardedMatrix dd_output = result(is_second_order ? n_out_ : 0);
  const auto view_if = [](bool is_there, const GuardedMatrix& matrix) {
    return is_there ? matrix.view() : MatrixView<float>{};
  };
  if (!is_rehearsal_) {
    backward({input.view(), given.view(), view_if(is_second_order, dd_input), d_params.span(),
              view_if(wants_rows, d_input), view_if(wants_rows, dd_output)});
  }

  if (wants_params) {
    Floats added = d_params.download();
    std::ranges::transform(added, earlier, added.begin(), std::minus());
    expect_gradient(is_second_order ? "double_backward" : "backward", added, expected);
  }
  if (!wants_rows) return;
  expect_rows(is_second_order ? Result::kSecondDInput : Result::kDInput, d_input.download(), weights);
  if (is_second_order) expect_rows(Result::kDdOutput, dd_output.download(), Floats(samples_.size(), scale));
}

EncodingTrial::EncodingTrial(const Stream& stream, const Subject& subject, uint32_t seed)
    : Trial(stream, subject, seed),
      encoding_(stream.device(), subject.config.encoding, n_in_, subject.config.deterministic),
      table_(stream, params_) {
  encoding_.set_max_level(stream, subject.max_level);
}

void EncodingTrial::forward(MatrixView<const float> input, MatrixView<float> output) {
  encoding_.forward(stream_, table_.span(), input, output);
}

void EncodingTrial::backward(const Arrays& arrays) {
  const auto& [input, d_output, dd_input, d_params, d_input, dd_output] = arrays;
  if (dd_input.data == nullptr)
    return encoding_.backward(stream_, table_.span(), input, d_output, d_params, d_input);
  encoding_.double_backward(stream_, table_.span(), input, d_output, dd_input, d_params, d_input, dd_output);
}

ModelTrial::ModelTrial(const Stream& stream, const Subject& subject, uint32_t seed)
    : Trial(stream, subject, seed), model_(stream.device(), subject.config, n_in_, n_out_) {
  model_.set_method(subject.method);
  model_.set_max_level(stream, subject.max_level);
  model_.set_params(stream, params_);
}

void ModelTrial::forward(MatrixView<const float> input, MatrixView<float> output) {
  model_.infer(stream_, input, output);
}

void ModelTrial::backward(const Arrays& arrays) {
  const auto& [input, d_output, dd_input, d_params, d_input, dd_output] = arrays;
  if (dd_input.data == nullptr) return model_.backward(stream_, input, d_output, d_params, d_input);
  model_.double_backward(stream_, input, d_output, dd_input, d_params, d_input, dd_output);
}

void ModelTrial::check_training(bool with_pdf) {
  const auto predictions_of = [&](const Float64Model& model) {
    Doubles predictions(kPoolSize * n_out_);
    for (const int64_t s : distinct_samples_)
      std::ranges::copy(model.forward(params_, point(s)).output, &predictions[s * n_out_]);
    return predictions;
  };

  // Each output misses its target by 0.5 to 1, on a side that its sample fixes.
  const int64_t n_terms = std::ssize(samples_) * n_out_;
  const Doubles outputs = predictions_of(reference_);
  const Floats pdf = uniform(random_, with_pdf ? n_terms : 0, 0.5F, 2);
  Floats target = uniform(random_, n_terms, 0.5F, 1);
  for (int64_t i = 0; i < n_terms; ++i) {
    const int64_t pooled = samples_[i / n_out_] * n_out_ + i % n_out_;
    target[i] = static_cast<float>(outputs[pooled]) + std::copysign(target[i], d_outputs_[pooled] + 0.2F);
  }

  // For each sample: first by the exact model, then by the noisy one in each run.
  std::vector<Doubles> losses;
  const auto d_outputs = [&](const Float64Model& model) {
    const Doubles predictions = predictions_of(model);
    Doubles& loss = losses.emplace_back(kPoolSize);
    Doubles gradients(predictions.size());
    for (int64_t row = 0; row < std::ssize(samples_); ++row) {
      const int64_t first = samples_[row] * n_out_;
      loss[samples_[row]] +=
          float64_loss(subject_.config.loss, part(predictions, first, n_out_),
                       part(target, row * n_out_, n_out_),
                       with_pdf ? part(pdf, row * n_out_, n_out_) : std::span<const float>{},
                       std::span(gradients).subspan(first)) /
          static_cast<double>(n_terms);
    }
    for (double& gradient : gradients) gradient /= static_cast<double>(n_terms);
    return gradients;
  };
  const Gradient expected = gradient_for(d_outputs, false);
  double magnitude = 0;
  double noise = 0;
  for (const int64_t s : distinct_samples_) {
    magnitude += std::abs(losses[0][s]);
    for (const Doubles& noisy : losses) noise += std::abs(noisy[s] - losses[0][s]) / noisy_runs();
  }

  const GuardedMatrix input = on_device(batch_of(pool_.values), n_in_);
  const GuardedMatrix given = on_device(target, n_out_);
  const GuardedMatrix density = on_device(pdf, n_out_);
  if (!is_rehearsal_) {
    trainer_.accumulate(stream_, input.view(), given.view(), with_pdf ? density.view() : MatrixView<float>{});
  }
  expect_gradient(with_pdf ? "training with a pdf" : "training", trainer_.gradient().download(stream_),
                  expected);
  if (is_rehearsal_) return;
  trainer_.update(stream_);
  const double room =
      std::max(magnitude * (tolerance() + 0x1p-24 * std::sqrt(samples_.size())), kNoiseRoom * noise);
  EXPECT_NEAR(trainer_.loss(stream_), std::reduce(losses[0].begin(), losses[0].end()), room);
  model_.set_params(stream_, params_);
}

void ModelTrial::check_working_copy() {
  draw_batch(65, Strides::kPacked);
  const GuardedMatrix input = on_device(batch_of(pool_.values), n_in_);
  const GuardedMatrix target = on_device(batch_of(d_outputs_), n_out_);
  const auto answers = [&] {
    const GuardedMatrix output = result(n_out_);
    const GuardedMatrix d_input = result(n_in_);
    const GuardedMatrix d_params(stream_, Floats(params_.size()));
    model_.infer(stream_, input.view(), output.view());
    model_.backward(stream_, input.view(), target.view(), d_params.span(), d_input.view());
    return std::pair(output.download(), d_input.download());
  };
  const auto before = answers();
  trainer_.train_step(stream_, input.view(), target.view());
  const auto after = answers();
  model_.set_params(stream_, model_.params(stream_));
  const auto reloaded = answers();
  EXPECT_GT(relative_error(after.first, before.first), 0) << "a step changed no output";
  EXPECT_EQ(relative_error(after.first, reloaded.first), 0);
  EXPECT_LE(relative_error(after.second, reloaded.second), 1e-6);  // levels may be summed in any order
}

}  // namespace warpfuse::field
