#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <set>
#include <vector>

#include "linalg/cpu/attention.h"
#include "linalg/cpu/packed_matrices.h"
#include "linalg/cpu/winograd.h"
#include "support/simd.h"

namespace warpfuse::linalg {
namespace {

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr double kEpsilon = std::numeric_limits<float>::epsilon();

const Device& cpu() {
  static const Device device({.device = "cpu"});
  return device;
}

/// Unaligned, with NaN all around: whatever reads too far shows, and so does whatever writes too far.
class Matrix {
 public:
  Matrix(int64_t rows, int64_t cols)
      : rows_(rows), cols_(cols), stride_(cols + kLineFloats + 1), values_((rows + 2) * stride_, kNaN) {}

  template <class Draw>
  Matrix(int64_t rows, int64_t cols, Draw draw) : Matrix(rows, cols) {
    for (int64_t i = 0; i < rows * cols; ++i) view()(i / cols, i % cols) = draw();
  }

  MatrixView<float> view() { return {&values_[stride_], {rows_, cols_}, {stride_, 1}}; }
  float operator()(int64_t row, int64_t col) const { return values_[(row + 1) * stride_ + col]; }
  int64_t numbers() const {
    return std::ranges::count_if(values_, [](float value) { return !std::isnan(value); });
  }

 private:
  int64_t rows_;
  int64_t cols_;
  int64_t stride_;
  std::vector<float> values_;
};

auto normal(std::mt19937& random, float deviation = 1) {
  return [&random, deviation] { return std::normal_distribution<float>(0, deviation)(random); };
}

void expect_exact_product(const PackedMatrices& packed, const Matrix& b, int64_t cols, Matrix a,
                          int64_t first_col) {
  const int64_t rows = a.view().rows();
  Matrix c(rows, packed.padded_cols() - first_col);
  packed.multiply(a.view(), c.view(), 1, first_col);
  EXPECT_EQ(c.numbers(), rows * c.view().cols());
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = first_col; j < packed.padded_cols(); ++j) {
      float sum = 0;
      for (int64_t k = 0; j < cols && k < packed.rows(); ++k) sum += a(i, k) * b(k, j);
      ASSERT_EQ(c(i, j - first_col), sum) << rows << "x" << cols << "x" << packed.rows();
    }
  }
}

TEST(PackedMatricesTest, AreExactForEveryBlockShape) {
  std::mt19937 random(1);
  const auto whole_number = [&] { return static_cast<float>(random() % 9) - 4; };
  testing::for_each_simd_target([&] {
    for (const int64_t cols : {1, 17, 48, 64, 65, 150}) {
      for (const int64_t depth : {1, 19}) {
        Matrix b(depth, cols, whole_number);
        PackedMatrices packed(cpu(), 2, depth, cols);
        packed.set(1, b.view());
        for (const int64_t rows : {0, 1, 2, 3, 5, 6, 7, 9, 16, 25}) {
          expect_exact_product(packed, b, cols, Matrix(rows, depth, whole_number), 0);
        }
        if (cols > kWidestPanel) {
          expect_exact_product(packed, b, cols, Matrix(8, depth, whole_number), kWidestPanel);
        }
      }
    }
  });
}

TEST(WinogradTilesTest, LeaveOutTheProductsOfOverhangingOutputs) {
  for (const auto& [side, products] : {std::pair{19, 27}, {13, 19}, {9, 13}, {5, 7}, {2, 5}}) {
    const ImageSize image{side, side};
    const WinogradTiles tiles({&image, 1});
    EXPECT_EQ(tiles.size(), WinogradTiles::count(image));
    int64_t total = 0;
    for (int product = 0; product < WinogradTiles::kProducts; ++product)
      total += tiles.tiles_needing(product);
    EXPECT_EQ(total, products * products) << side;
  }
}

double direct_sum(const WinogradTiles::Tile& tile, int y, int x, Matrix& input, const float* weights,
                  int64_t outputs) {
  const int64_t inputs = input.view().cols();
  double sum = 0;
  for (int tap = 0; tap < 9; ++tap) {
    const int row = tile.top + y + tap / 3 - 1;
    const int col = tile.left + x + tap % 3 - 1;
    if (row < 0 || row >= tile.image.height || col < 0 || col >= tile.image.width) continue;
    for (int64_t c = 0; c < inputs; ++c) {
      sum += double{input(tile.image_start + row * tile.image.width + col, c)} *
             weights[(tap * inputs + c) * outputs];
    }
  }
  return sum;
}

void expect_direct_sums(const std::vector<ImageSize>& images, int64_t inputs, int64_t outputs) {
  constexpr int kSide = WinogradTiles::kOutputSide;
  std::mt19937 random(2);
  int64_t points = 0;
  for (const ImageSize& image : images) points += int64_t{image.height} * image.width;
  Matrix input(points, inputs, normal(random));
  // The sums are about 1.
  std::vector<float> weights(9 * inputs * outputs);
  std::ranges::generate(weights, normal(random, 1 / std::sqrt(9.0F * static_cast<float>(inputs))));
  // A sum's rounding errors add up like a random walk. The transforms amplify them 30 times at a tile's worst
  // point, and 3 is for the worst of many samples.
  const double tolerance = 3 * 30 * kEpsilon * std::sqrt(8.0 + static_cast<double>(inputs)) / 2;

  const WinogradTiles tiles(images);
  const WinogradConvolution convolution(cpu(), weights.data(), inputs, outputs);
  std::vector<float> scratch(convolution.scratch_floats(tiles.size()), kNaN);
  for (int64_t tile = 0; tile < tiles.size(); ++tile) {
    convolution.transform_input(tiles, tile, input.view(), scratch.data());
  }
  for (int product = 0; product < WinogradTiles::kProducts; ++product) {
    convolution.multiply(tiles, product, scratch.data());
  }
  std::multiset<int64_t> covered;
  for (int64_t index = 0; index < tiles.size(); ++index) {
    const WinogradTiles::Tile& tile = tiles[index];
    Matrix sums(int64_t{kSide} * kSide, round_up(outputs, kLineFloats));
    convolution.transform_output(tiles, index, scratch.data(), sums.view());
    for (int place = 0; place < kSide * kSide; ++place) {
      const int y = place / kSide;
      const int x = place % kSide;
      if (!tile.has_row(y) || !tile.has_column(x)) continue;
      covered.insert(tile.point(y, x));
      for (int64_t c = 0; c < outputs; ++c) {
        ASSERT_NEAR(sums(place, c), direct_sum(tile, y, x, input, &weights[c], outputs), tolerance)
            << tile.image.height << "x" << tile.image.width << ", " << inputs << " to " << outputs;
      }
    }
  }
  EXPECT_EQ(std::ssize(covered), points);
  for (int64_t point = 0; point < points; ++point) ASSERT_EQ(covered.count(point), 1U);
}

TEST(WinogradTest, MatchesDirectSumsForEveryOverhang) {
  std::vector<ImageSize> images;
  for (int height = 1; height <= 11; ++height) {
    for (int width = 1; width <= 11; ++width) images.push_back({height, width});
  }
  testing::for_each_simd_target([&] {
    expect_direct_sums(images, 3, 2);
    // No tile of this image needs the first or the last products.
    expect_direct_sums({{2, 3}}, 1, 1);
  });
}

TEST(WinogradTest, MatchesDirectSumsForAwkwardChannels) {
  testing::for_each_simd_target([&] {
    expect_direct_sums({{19, 19}, {9, 13}}, 17, 33);
    expect_direct_sums({{7, 6}}, 65, 129);
    expect_direct_sums({{10, 9}}, 512, 5);
  });
}

void expect_attention(int64_t queries, int64_t keys, int64_t key_size, int64_t value_size, float deviation) {
  std::mt19937 random(3);
  Matrix q(queries, key_size, normal(random, deviation));
  Matrix k(keys, key_size, normal(random));
  Matrix v(keys, value_size, normal(random));
  Matrix output(queries, value_size);
  std::vector<float> scratch(attention_scratch_floats(keys, key_size, value_size), kNaN);
  attend({q.view(), k.view(), v.view(), output.view()}, scratch.data());

  EXPECT_EQ(output.numbers(), queries * value_size);
  // The scores' absolute errors are the weights' relative ones, and values reach about 4.
  const double tolerance = 4 * kEpsilon * (deviation * std::sqrt(key_size) + std::sqrt(keys));
  for (int64_t i = 0; i < queries; ++i) {
    std::vector<double> weights(keys);
    for (int64_t j = 0; j < keys; ++j) {
      for (int64_t c = 0; c < key_size; ++c) weights[j] += double{q(i, c)} * k(j, c) / std::sqrt(key_size);
    }
    const double peak = std::ranges::max(weights);
    double total = 0;
    for (double& weight : weights) total += weight = std::exp(weight - peak);
    for (int64_t c = 0; c < value_size; ++c) {
      double sum = 0;
      for (int64_t j = 0; j < keys; ++j) sum += weights[j] * v(j, c);
      ASSERT_NEAR(output(i, c), sum / total, tolerance) << queries << " queries, " << keys << " keys";
    }
  }
}

TEST(AttentionTest, MatchesTheFormulaForAwkwardSizes) {
  testing::for_each_simd_target([] {
    expect_attention(1, 1, 1, 1, 1);
    expect_attention(4, 4, 2, 3, 1);
    expect_attention(81, 81, 32, 16, 1);
    expect_attention(65, 361, 6, 33, 2);
    expect_attention(130, 17, 17, 5, 1);
  });
}

TEST(AttentionTest, TakesScoresWhoseExponentialsWouldOverflow) {
  testing::for_each_simd_target([] { expect_attention(33, 50, 8, 8, 200); });
}

}  // namespace
}  // namespace warpfuse::linalg
