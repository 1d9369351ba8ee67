#include "go/bench/reference.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

namespace warpfuse::go {
namespace {

using Vector = std::vector<double>;
/// The channels of each cell y * kMaxSide + x. Cells off the board hold zeros.
using Grid = std::vector<Vector>;

double activate(Activation activation, double x) {
  switch (activation) {
    case Activation::kReLU: return std::max(x, 0.0);
    case Activation::kMish: return x * std::tanh(std::log1p(std::exp(x)));
    case Activation::kSiLU: return x / (1 + std::exp(-x));
    default: return x;
  }
}

double mean_square(const Vector& x) {
  double sum = 0;
  for (const double value : x) sum += value * value;
  return sum / static_cast<double>(x.size());
}

void add_product(Vector& sums, const Vector& x, const Linear& layer, int tap) {
  for (int i = 0; i < layer.inputs; ++i) {
    const float* row = &layer.weights.at((tap * layer.inputs + i) * layer.outputs);
    const double input = x.at(i);
    for (int o = 0; o < layer.outputs; ++o) sums[o] += input * row[o];
  }
}

Vector multiply(const Vector& x, const Linear& matrix) {
  Vector sums(matrix.outputs);
  add_product(sums, x, matrix, 0);
  return sums;
}

Vector multiply(const Vector& x, const BiasedLinear& layer) {
  Vector sums = multiply(x, layer.matrix);
  for (size_t c = 0; c < sums.size(); ++c) sums[c] = activate(layer.activation, sums[c] + layer.bias[c]);
  return sums;
}

/// The angle of a pair of a key head's channels, or of the queries that use that head.
double rotary_angle(const AttentionBlock& block, int key_head, int pair, int x, int y) {
  const int pairs = block.shape.key_size / 2;
  if (block.shape.rotary == Rotary::kLearned) {
    const float* frequency = &block.frequencies.at((key_head * pairs + pair) * 2);
    return x * double{frequency[0]} + y * double{frequency[1]};
  }
  const auto wavelength = [&](int p) {
    return std::pow(double{block.theta}, 4.0 * p / block.shape.key_size);
  };
  return pair < pairs / 2 ? y / wavelength(pair) : x / wavelength(pair - pairs / 2);
}

class Reference {
 public:
  explicit Reference(const Features& position) : position_(position) {
    for (int y = 0; y < position.height; ++y) {
      for (int x = 0; x < position.width; ++x) cells_.push_back(y * kMaxSide + x);
    }
  }

  Logits logits(const Model& model) const {
    const Trunk& trunk = model.trunk;
    const Vector globals(position_.globals, position_.globals + kGlobals);
    const Grid stem = add(convolve(planes(), trunk.stem), multiply(globals, trunk.from_globals));
    const Grid stream = through(trunk.blocks, stem);
    const Grid tip = std::visit([&](const auto& norm) { return this->normalize(stream, norm); }, trunk.tip);

    Logits logits{};
    set_policies(logits, model.policy, tip);
    set_values(logits, model.value, tip);
    return logits;
  }

 private:
  /// `value(cell, channel)` on the board.
  Grid masked(size_t channels, const auto& value) const {
    Grid grid(kMaxPoints, Vector(channels));
    for (const int cell : cells_) {
      for (size_t c = 0; c < channels; ++c) grid[cell][c] = value(cell, c);
    }
    return grid;
  }

  Grid planes() const {
    return masked(kPlanes, [&](int cell, int plane) {
      return position_.points[cell / kMaxSide * position_.width + cell % kMaxSide] >> plane & 1;
    });
  }

  Grid add(const Grid& a, const Grid& b) const {
    return masked(a[0].size(), [&](int cell, int c) { return a[cell][c] + b[cell].at(c); });
  }

  Grid add(const Grid& a, const Vector& bias) const { return add(a, Grid(kMaxPoints, bias)); }

  Grid convolve(const Grid& input, const Linear& layer) const {
    Grid output(kMaxPoints, Vector(layer.outputs));
    for (const int cell : cells_) {
      for (int tap = 0; tap < layer.size * layer.size; ++tap) {
        const int y = cell / kMaxSide + tap / layer.size - layer.size / 2;
        const int x = cell % kMaxSide + tap % layer.size - layer.size / 2;
        if (std::min(x, y) >= 0 && std::max(x, y) < kMaxSide)
          add_product(output[cell], input[y * kMaxSide + x], layer, tap);
      }
    }
    return output;
  }

  Grid normalize(const Grid& input, const BatchNorm& norm) const {
    return masked(norm.mean.size(), [&](int cell, int c) {
      const double standard =
          (input[cell][c] - norm.mean[c]) / std::sqrt(double{norm.variance[c]} + norm.epsilon);
      return activate(norm.activation, standard * norm.scale[c] + norm.bias[c]);
    });
  }

  Grid normalize(const Grid& input, const RmsNorm& norm, bool spans_board = false) const {
    Vector squares(kMaxPoints);
    double board_square = 0;
    for (const int cell : cells_) board_square += (squares[cell] = mean_square(input[cell])) / points();
    return masked(norm.scale.size(), [&](int cell, int c) {
      return input[cell][c] / std::sqrt((spans_board ? board_square : squares[cell]) + norm.epsilon) *
             norm.scale[c];
    });
  }

  Grid normalize(const Grid& input, const RmsTip& tip) const {
    const Grid scaled = normalize(input, tip.norm, tip.spans_board);
    return masked(tip.bias.size(),
                  [&](int cell, int c) { return activate(tip.activation, scaled[cell][c] + tip.bias[c]); });
  }

  double points() const { return static_cast<double>(cells_.size()); }

  Vector pool(const Grid& input, bool is_for_value) const {
    const size_t channels = input[0].size();
    const double size = std::sqrt(points()) - 14;
    Vector pooled(3 * channels);
    for (size_t c = 0; c < channels; ++c) {
      double mean = 0;
      double highest = std::numeric_limits<double>::lowest();
      for (const int cell : cells_) {
        mean += input[cell][c] / points();
        highest = std::max(highest, input[cell][c]);
      }
      pooled[c] = mean;
      pooled[channels + c] = mean * size / 10;
      pooled[2 * channels + c] = is_for_value ? mean * (size * size / 100 - 0.1) : highest;
    }
    return pooled;
  }

  Vector pool(const Grid& input, const Pooling& branch) const {
    return pool(normalize(convolve(input, branch.convolution), branch.norm), false);
  }

  Grid rotate(Grid grid, const AttentionBlock& block, int heads) const {
    const AttentionShape& shape = block.shape;
    if (shape.rotary == Rotary::kNone) return grid;
    for (const int cell : cells_) {
      for (int c = 0; c < heads * shape.key_size; c += 2) {
        const int key_head = c / shape.key_size * shape.key_heads / heads;
        const double angle =
            rotary_angle(block, key_head, c % shape.key_size / 2, cell % kMaxSide, cell / kMaxSide);
        const auto turned = std::complex(grid[cell][c], grid[cell][c + 1]) * std::polar(1.0, angle);
        grid[cell][c] = turned.real();
        grid[cell][c + 1] = turned.imag();
      }
    }
    return grid;
  }

  Grid attend(const Grid& queries, const Grid& keys, const Grid& values, const AttentionShape& shape) const {
    Grid output(kMaxPoints, Vector(shape.query_heads * shape.value_size));
    for (int head = 0; head < shape.query_heads; ++head) {
      const int key_head = head * shape.key_heads / shape.query_heads;
      for (const int cell : cells_) {
        Vector weights(kMaxPoints);
        double total = 0;
        for (const int other : cells_) {
          double product = 0;
          for (int c = 0; c < shape.key_size; ++c)
            product += queries[cell][head * shape.key_size + c] * keys[other][key_head * shape.key_size + c];
          total += weights[other] = std::exp(product / std::sqrt(shape.key_size));
        }
        for (const int other : cells_) {
          const double share = weights[other] / total;
          for (int c = 0; c < shape.value_size; ++c)
            output[cell][head * shape.value_size + c] +=
                share * values[other][key_head * shape.value_size + c];
        }
      }
    }
    return output;
  }

  Grid branch(const ConvolutionBlock& block, const Grid& stream) const {
    const Grid input = normalize(stream, block.first_norm);
    Grid middle = convolve(input, block.first);
    if (block.pooling) middle = add(middle, multiply(pool(input, *block.pooling), block.pooling->to_bias));
    return convolve(normalize(middle, block.second_norm), block.second);
  }

  Grid branch(const NestedBlock& block, const Grid& stream) const {
    const Grid inner = through(block.blocks, convolve(normalize(stream, block.down_norm), block.down));
    return convolve(normalize(inner, block.up_norm), block.up);
  }

  Grid branch(const AttentionBlock& block, const Grid& stream) const {
    const Grid input = normalize(stream, block.norm);
    const Grid queries = rotate(convolve(input, block.query), block, block.shape.query_heads);
    const Grid keys = rotate(convolve(input, block.key), block, block.shape.key_heads);
    return convolve(attend(queries, keys, convolve(input, block.value), block.shape), block.output);
  }

  Grid branch(const SwiGluBlock& block, const Grid& stream) const {
    const Grid input = normalize(stream, block.norm);
    const Grid gates = convolve(input, block.gate);
    const Grid values = convolve(input, block.value);
    const auto gated = [&](int cell, int c) {
      return activate(Activation::kSiLU, gates[cell][c]) * values[cell][c];
    };
    return convolve(masked(block.gate.outputs, gated), block.output);
  }

  Grid through(const std::vector<Block>& blocks, Grid stream) const {
    for (const Block& block : blocks)
      stream = add(
          stream, std::visit([&](const auto& layers) { return this->branch(layers, stream); }, block.layers));
    return stream;
  }

  void set_policies(Logits& logits, const PolicyHead& head, const Grid& tip) const {
    const Vector pooled = pool(tip, head.pooling);
    const Grid biased = add(convolve(tip, head.convolution), multiply(pooled, head.pooling.to_bias));
    const Grid policies = convolve(normalize(biased, head.norm), head.to_points);
    const Vector passes =
        multiply(head.pass_hidden ? multiply(pooled, *head.pass_hidden) : pooled, head.to_pass);
    for (int policy = 0; policy < kPolicies; ++policy) {
      const int channel = passes.size() == 1 ? 0 : policy;
      logits.pass[policy] = passes[channel];
      for (size_t point = 0; point < cells_.size(); ++point)
        logits.policy[policy][point] = policies[cells_[point]][channel];
    }
  }

  void set_values(Logits& logits, const ValueHead& head, const Grid& tip) const {
    const Grid values = normalize(convolve(tip, head.convolution), head.norm);
    const Vector hidden = multiply(pool(values, true), head.hidden);
    std::ranges::copy(multiply(hidden, head.to_outcomes), logits.outcomes);
    std::ranges::copy(multiply(hidden, head.to_score), logits.score);
    const Grid ownership = convolve(values, head.to_ownership);
    for (size_t point = 0; point < cells_.size(); ++point)
      logits.ownership[point] = ownership[cells_[point]][0];
  }

  const Features& position_;
  /// The mask: the cell of each of the board's points.
  std::vector<int> cells_;
};

}  // namespace

Logits reference_logits(const Model& model, const Features& position) {
  return Reference(position).logits(model);
}

}  // namespace warpfuse::go
