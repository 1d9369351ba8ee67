// Toom-Cook multiplication at the nodes 0, 1, -1, kPair, -kPair, kSingle and infinity. The scratch memory
// holds a matrix of tiles by channels for each product's factors, and then one for each product's sums.
#include "linalg/cpu/winograd.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/winograd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kLineFloats>;
using Vector = hn::Vec<Tag>;
using Tile = WinogradTiles::Tile;

constexpr int64_t kLanes = hn::MaxLanes(Tag());
constexpr int kInputSide = WinogradTiles::kInputSide;
constexpr int kOutputSide = WinogradTiles::kOutputSide;
/// So many channels of a half-transformed tile stay in the first-level cache.
constexpr int64_t kPieceChannels = 64;
alignas(64) constexpr float kZeros[kPieceChannels] = {};

// Of the nodes with a few binary digits, whose powers are exact, these amplify rounding errors least.
constexpr float kPair = 1.75F;
constexpr float kSingle = 0.375F;

HWY_INLINE Vector plus_times(Vector x, float factor, Vector y) {
  return hn::MulAdd(hn::Set(Tag(), factor), y, x);
}

/// A node's factor has the coefficients of the polynomial whose roots are the other finite nodes.
HWY_INLINE void to_factors(const std::array<const float*, kInputSide>& from,
                           const std::array<float*, kInputSide>& to, int64_t channels) {
  constexpr float kSquare = kPair * kPair;
  for (int64_t c = 0; c < channels; c += kLanes) {
    const auto put = [&](int index, Vector value) HWY_ATTR { hn::StoreU(value, Tag(), to[index] + c); };
    const auto times_both_pairs = [](const Vector* x) HWY_ATTR {
      return plus_times(plus_times(x[4], -1 - kSquare, x[2]), kSquare, x[0]);
    };
    Vector d[kInputSide];
    for (int i = 0; i < kInputSide; ++i) d[i] = hn::LoadU(Tag(), from[i] + c);
    put(5, times_both_pairs(d + 1));
    // All the other polynomials have the root kSingle.
    Vector e[kInputSide - 1];
    for (int i = 0; i < kInputSide - 1; ++i) e[i] = plus_times(d[i + 1], -kSingle, d[i]);
    put(0, times_both_pairs(e));
    put(6, times_both_pairs(e + 1));
    const Vector unit_even = plus_times(e[4], -kSquare, e[2]);
    const Vector unit_odd = plus_times(e[3], -kSquare, e[1]);
    put(1, hn::Add(unit_even, unit_odd));
    put(2, hn::Sub(unit_even, unit_odd));
    const Vector pair_even = hn::Sub(e[4], e[2]);
    const Vector pair_odd = hn::Sub(e[3], e[1]);
    put(3, plus_times(pair_even, kPair, pair_odd));
    put(4, plus_times(pair_even, -kPair, pair_odd));
  }
}

/// Output k weighs each product by its node's k-th power.
HWY_INLINE void to_outputs(const std::array<const float*, kInputSide>& from,
                           const std::array<float*, kOutputSide>& to, int64_t channels) {
  for (int64_t c = 0; c < channels; c += kLanes) {
    Vector m[kInputSide];
    for (int i = 0; i < kInputSide; ++i) m[i] = hn::LoadU(Tag(), from[i] + c);
    const Vector unit[] = {hn::Add(m[1], m[2]), hn::Sub(m[1], m[2])};
    const Vector pair[] = {hn::Add(m[3], m[4]), hn::Sub(m[3], m[4])};
    hn::StoreU(hn::Add(hn::Add(unit[0], pair[0]), hn::Add(m[5], m[0])), Tag(), to[0] + c);
    float pair_power = kPair;
    float single_power = kSingle;
#pragma GCC unroll 4
    for (int k = 1; k < kOutputSide; ++k, pair_power *= kPair, single_power *= kSingle) {
      const Vector sum = plus_times(plus_times(unit[k % 2], pair_power, pair[k % 2]), single_power, m[5]);
      hn::StoreU(k == kOutputSide - 1 ? hn::Add(sum, m[6]) : sum, Tag(), to[k] + c);
    }
  }
}

void transform_tile_input(const Tile& tile, MatrixView<const float> input, TensorView<float, 3> factors) {
  alignas(64) float half[kInputSide][kInputSide][kPieceChannels];
  std::array<const float*, kInputSide> from;
  std::array<float*, kInputSide> to;
  for (int64_t first = 0; first < factors.cols(); first += kPieceChannels) {
    const int64_t channels = std::min(kPieceChannels, factors.cols() - first);
    for (int y = 0; y < kInputSide; ++y) {
      for (int x = 0; x < kInputSide; ++x) {
        const bool is_inside = tile.has_row(y - 1) && tile.has_column(x - 1);
        from[x] = is_inside ? &input(tile.point(y - 1, x - 1), 0) + first : kZeros;
        to[x] = half[y][x];
      }
      to_factors(from, to, channels);
    }
    for (int x = 0; x < kInputSide; ++x) {
      for (int y = 0; y < kInputSide; ++y) {
        const int product = y * kInputSide + x;
        from[y] = half[y][x];
        to[y] = &factors(product, tile.row(product), 0) + first;
      }
      to_factors(from, to, channels);
    }
  }
}

void transform_tile_output(const Tile& tile, TensorView<const float, 3> products, MatrixView<float> sums) {
  alignas(64) float half[kOutputSide][kInputSide][kPieceChannels];
  std::array<const float*, kInputSide> from;
  std::array<float*, kOutputSide> to;
  for (int64_t first = 0; first < products.cols(); first += kPieceChannels) {
    const int64_t channels = std::min(kPieceChannels, products.cols() - first);
    for (int x = 0; x < kInputSide; ++x) {
      for (int y = 0; y < kInputSide; ++y) {
        const int product = y * kInputSide + x;
        from[y] = &products(product, tile.row(product), 0) + first;
      }
      for (int y = 0; y < kOutputSide; ++y) to[y] = half[y][x];
      to_outputs(from, to, channels);
    }
    for (int y = 0; y < kOutputSide; ++y) {
      if (!tile.has_row(y)) continue;
      for (int x = 0; x < kInputSide; ++x) from[x] = half[y][x];
      for (int x = 0; x < kOutputSide; ++x) to[x] = &sums(y * kOutputSide + x, 0) + first;
      to_outputs(from, to, channels);
    }
  }
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {
namespace {

using HWY_NAMESPACE::kPair, HWY_NAMESPACE::kSingle;

constexpr int kSide = WinogradTiles::kInputSide;
constexpr int kProducts = WinogradTiles::kProducts;
constexpr int kTaps = 3;

/// The filter's value at a node, divided by that of the node's polynomial.
std::array<double, kTaps> tap_weights(int index) {
  if (index == kSide - 1) return {0, 0, 1};
  constexpr std::array<double, kSide - 1> kNodes{0, 1, -1, kPair, -kPair, kSingle};
  const double node = kNodes[index];
  double divisor = 1;
  for (const double other : kNodes) divisor *= other == node ? 1 : node - other;
  return {1 / divisor, node / divisor, node * node / divisor};
}

/// `taps` holds kTaps arrays, each as long as `result`.
template <class From, class To>
void transform_taps(int index, const From* taps, std::vector<To>& result) {
  const std::array<double, kTaps> weights = tap_weights(index);
  const size_t size = result.size();
  for (size_t i = 0; i < size; ++i) {
    result[i] =
        static_cast<To>(weights[0] * taps[i] + weights[1] * taps[size + i] + weights[2] * taps[2 * size + i]);
  }
}

int64_t matrix_stride(int64_t tiles, int64_t channels) {
  return spread_stride(tiles * spread_stride(channels));
}

/// [product][tile][channel]
template <class T>
TensorView<T, 3> matrices(T* data, int64_t tiles, int64_t channels) {
  return {data,
          {kProducts, tiles, round_up(channels, kLineFloats)},
          {matrix_stride(tiles, channels), spread_stride(channels), 1}};
}

template <class T>
TensorView<T, 3> sums_in(T* scratch, int64_t tiles, const PackedMatrices& weights) {
  return matrices(scratch + kProducts * matrix_stride(tiles, weights.rows()), tiles, weights.padded_cols());
}

}  // namespace

HWY_EXPORT(transform_tile_input);
HWY_EXPORT(transform_tile_output);

WinogradConvolution::WinogradConvolution(const Device& device, const float* weights, int64_t inputs,
                                         int64_t outputs)
    : weights_(device, kProducts, inputs, outputs) {
  std::vector<double> half(kTaps * inputs * outputs);
  std::vector<float> whole(inputs * outputs);
  for (int y = 0; y < kSide; ++y) {
    transform_taps(y, weights, half);
    for (int x = 0; x < kSide; ++x) {
      transform_taps(x, half.data(), whole);
      weights_.set(y * kSide + x, row_major(whole.data(), inputs, outputs));
    }
  }
}

int64_t WinogradConvolution::scratch_floats(int64_t tiles) const {
  return kProducts * (matrix_stride(tiles, weights_.rows()) + matrix_stride(tiles, weights_.padded_cols()));
}

void WinogradConvolution::transform_input(const WinogradTiles& tiles, int64_t tile,
                                          MatrixView<const float> input, float* scratch) const {
  HWY_DYNAMIC_DISPATCH(transform_tile_input)
  (tiles[tile], input, matrices(scratch, tiles.size(), weights_.rows()));
}

void WinogradConvolution::multiply(const WinogradTiles& tiles, int product, float* scratch) const {
  const TensorView<float, 3> factors = matrices(scratch, tiles.size(), weights_.rows());
  const TensorView<float, 3> sums = sums_in(scratch, tiles.size(), weights_);
  const int64_t rows = tiles.tiles_needing(product);
  weights_.multiply({&factors(product, 0, 0), {rows, weights_.rows()}, {factors.stride[1], 1}},
                    {&sums(product, 0, 0), {rows, sums.cols()}, {sums.stride[1], 1}}, product);
}

void WinogradConvolution::transform_output(const WinogradTiles& tiles, int64_t tile, const float* scratch,
                                           MatrixView<float> sums) const {
  HWY_DYNAMIC_DISPATCH(transform_tile_output)(tiles[tile], sums_in(scratch, tiles.size(), weights_), sums);
}

}  // namespace warpfuse::linalg
#endif
