// Ragged batches on the host, and their operations in float64 from the definitions.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "linalg/narrow_float.h"
#include "linalg/ragged/cuda/attention.h"
#include "linalg/ragged/cuda/convolution.h"

namespace warpfuse::ragged::reference {

/// [row][channel]
using Rows = std::vector<std::vector<double>>;

/// Normal numbers that fp16 holds exactly.
inline std::vector<float> noise(std::mt19937& random, int64_t count, float deviation = 1) {
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  for (float& value : values) value = linalg::F16Format::decode(linalg::F16Format::encode(normal(random)));
  return values;
}

inline Rows noisy_rows(std::mt19937& random, size_t rows, int channels, float deviation = 1) {
  Rows result(rows);
  for (auto& row : result) std::ranges::copy(noise(random, channels, deviation), std::back_inserter(row));
  return result;
}

struct Layout {
  void add(uint32_t width, uint32_t height) {
    const auto image = static_cast<uint32_t>(images.size());
    images.push_back({static_cast<int>(points.size()), static_cast<int>(width * height)});
    for (uint32_t i = 0; i < width * height; ++i)
      points.push_back({i % width, i / width, width, height, image});
  }

  std::vector<Image> images;
  std::vector<Point> points;
};

struct Convolution {
  Convolution(std::mt19937& random, const ConvProblem& given, const Layout& layout)
      : problem(given),
        inputs(given.input_slabs * kSlabChannels),
        sums(given.sum_slabs * kSlabChannels),
        outputs(given.epilogue.is_gated ? sums / 2 : sums),
        input(noisy_rows(random, layout.points.size(), inputs)),
        residual(noisy_rows(random, layout.points.size(), outputs)),
        weights(noise(random, int64_t{inputs} * sums * given.size * given.size,
                      1 / std::sqrt(static_cast<float>(inputs * given.size * given.size)))),
        turns(noise(random, sums)),
        bias(noise(random, std::ssize(layout.images) * outputs)),
        scale(noise(random, outputs)),
        shift(noise(random, outputs)) {
    for (int row = 0; row < std::ssize(input); ++row) {
      raw.push_back(finished(window_sums(row, layout.points[row]), row, layout.points[row]));
      std::vector<double>& mish = activated.emplace_back(outputs);
      for (int c = 0; c < outputs; ++c) {
        const double x = scale[c] * raw[row][c] + shift[c];
        mish[c] = x * std::tanh(std::log1p(std::exp(x)));
      }
    }
  }

  static constexpr float kEpsilon = 0.25;
  /// The last slab does not turn.
  int turning_slabs() const { return problem.sum_slabs - 1; }

  ConvProblem problem;
  int inputs, sums, outputs;
  Rows input, residual;
  std::vector<float> weights, turns, bias, scale, shift;
  Rows raw, activated;

 private:
  std::vector<double> window_sums(int row, Point point) const {
    std::vector<double> result(sums);
    for (int tap = 0; tap < problem.size * problem.size; ++tap) {
      const int dx = tap % problem.size - problem.size / 2, dy = tap / problem.size - problem.size / 2;
      if (point.x + dx < 0 || point.x + dx >= point.width || point.y + dy < 0 || point.y + dy >= point.height)
        continue;
      const float* weight = &weights[int64_t{tap} * inputs * sums];
      for (const double value : input[row + dy * point.width + dx]) {
        for (double& sum : result) sum += value * *weight++;
      }
    }
    return result;
  }

  std::vector<double> finished(std::vector<double> values, int row, Point point) const {
    const ConvEpilogue& epilogue = problem.epilogue;
    double squares = 0;
    for (const double value : input[row]) squares += value * value;
    for (double& value : values) value /= epilogue.normalizes ? std::sqrt(squares / inputs + kEpsilon) : 1;
    for (int c = 0; epilogue.rotates && c < turning_slabs() * kSlabChannels; c += 2) {
      const double angle = point.x * double{turns[c]} + point.y * double{turns[c + 1]}, first = values[c];
      values[c] = first * std::cos(angle) - values[c + 1] * std::sin(angle);
      values[c + 1] = first * std::sin(angle) + values[c + 1] * std::cos(angle);
    }
    std::vector<double> result(outputs);
    for (int c = 0; c < outputs; ++c) {
      const int first = c + c / kSlabChannels * kSlabChannels;
      result[c] = epilogue.is_gated
                      ? values[first] / (1 + std::exp(-values[first])) * values[first + kSlabChannels]
                      : values[c];
      if (epilogue.adds_image_bias) result[c] += bias[point.image * outputs + c];
      if (epilogue.adds_residual) result[c] += residual[row][c];
    }
    return result;
  }
};

/// The heads' sizes are whole slabs.
inline Rows attention(const AttentionProblem& problem, const Layout& layout, const Rows& input) {
  const auto& [query_heads, key_heads, key_size, value_size, max_points] = problem;
  Rows output(input.size(), std::vector<double>(int64_t{query_heads} * value_size));
  for (size_t row = 0; row < input.size(); ++row) {
    const Image image = layout.images[layout.points[row].image];
    for (int head = 0; head < query_heads; ++head) {
      const int shared = head / (query_heads / key_heads);
      const int key = (query_heads + shared) * key_size;
      const int value = (query_heads + key_heads) * key_size + shared * value_size;
      double total = 0;
      for (int other = image.first_row; other < image.first_row + image.rows; ++other) {
        double score = 0;
        for (int c = 0; c < key_size; ++c) score += input[row][head * key_size + c] * input[other][key + c];
        const double weight = std::exp(score / problem.query_scale() / std::sqrt(key_size));
        total += weight;
        for (int c = 0; c < value_size; ++c)
          output[row][head * value_size + c] += weight * input[other][value + c];
      }
      for (int c = 0; c < value_size; ++c) output[row][head * value_size + c] /= total;
    }
  }
  return output;
}

}  // namespace warpfuse::ragged::reference
