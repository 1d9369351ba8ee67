#include "field/cpu/fixed_encodings.h"

#include "field/cpu/pack.h"
#include "field/cpu/polynomial_math.h"
#include "field/cpu/specialise.h"
#include "field/formulas/identity.h"
#include "field/formulas/one_blob.h"
#include "field/formulas/spherical_harmonics.h"
#include "field/formulas/waves.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/fixed_encodings.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

constexpr int kLanes =
    hwy::HWY_NAMESPACE::MaxLanes(hwy::HWY_NAMESPACE::CappedTag<float, linalg::kLineFloats>());
template <class T>
using Packed = PackedSamples<T, kLanes>;

struct PartTile {
  Columns input;
  Columns features;  // or, backward, their gradients
  Columns d_input;
};

enum class Direction { kForward, kBackward };

/// For encodings that give each input features of its own, of which `feature(x, k)` is number k.
template <Direction Way, class T, class Feature>
void encode_each_input(const PartTile tile, const Feature& feature) {
  const auto per_input = static_cast<int>(tile.features.count / tile.input.count);
  for (int64_t dim = 0; dim < tile.input.count; ++dim) {
    const Columns x = tile.input[dim];
    for (int k = 0; k < per_input; ++k) {
      const Columns y = tile.features[dim * per_input + k];
      if constexpr (Way == Direction::kForward) {
        for_lanes(kTileRows, [&](int64_t i) { y.set(i, feature(x.get<T>(i), k)); });
      } else {
        const Columns d_x = tile.d_input[dim];
        for_lanes(kTileRows, [&](int64_t i) {
          d_x.set(i, d_x.get<T>(i) + y.get<T>(i) * feature(variable(x.get<T>(i)), k).tangent);
        });
      }
    }
  }
}

/// A blob is one bin in radius, so only the bin under the input and its two neighbours are not zero.
template <Direction Way, class T>
void encode_one_blob(const PartTile tile, int n_bins) {
  int bins[kTileRows];
  float values[kTileRows];
  float tangents[kTileRows];
  const Columns touched{values, tangents, 1};
  if constexpr (Way == Direction::kForward) tile.features.fill(0);
  for (int64_t dim = 0; dim < tile.input.count; ++dim) {
    const Columns x = tile.input[dim];
    const Columns y = tile.features.slice(dim * n_bins, n_bins);
    for (int tap = 0; tap < std::min(3, n_bins); ++tap) {
      for_lanes(kTileRows, [&](int64_t i) {
        const auto under =
            static_cast<uint32_t>(saturating_int(floor(x.values[i] * static_cast<float>(n_bins))));
        bins[i] = static_cast<int>((under + tap - 1) & (n_bins - 1));
      });
      if constexpr (Way == Direction::kForward) {
        for_lanes(kTileRows,
                  [&](int64_t i) { touched.set(i, one_blob_feature(x.get<T>(i), bins[i], n_bins)); });
        for (int64_t i = 0; i < kTileRows; ++i) y.set(bins[i] * kTileRows + i, touched.get<T>(i));
      } else {
        for (int64_t i = 0; i < kTileRows; ++i) touched.set(i, y.get<T>(bins[i] * kTileRows + i));
        const Columns d_x = tile.d_input[dim];
        for_lanes(kTileRows, [&](int64_t i) {
          d_x.set(i, d_x.get<T>(i) + touched.get<T>(i) * one_blob_slope(x.get<T>(i), bins[i], n_bins));
        });
      }
    }
  }
}

/// Lower degrees are the first features of the highest.
template <Direction Way, class T>
void encode_harmonics(const PartTile tile) {
  using Number = typename Packed<T>::Number;
  for (int64_t first = 0; first < kTileRows; first += kLanes) {
    const Packed<T> input(tile.input, first);
    const Packed<T> features(tile.features, first);
    if constexpr (Way == Direction::kForward) {
      spherical_harmonics<kMaxHarmonicsDegree, Number>({input.get(0), input.get(1), input.get(2)},
                                                       [&](int k, Number y) {
                                                         if (k < tile.features.count) features.set(k, y);
                                                       });
    } else {
      const Packed<T> d_input(tile.d_input, first);
#pragma GCC unroll 1
      for (int dim = 0; dim < 3; ++dim) {
        const auto coordinate = [&](int d) { return Dual<Number>(input.get(d), d == dim ? 1.0F : 0.0F); };
        Number sum = d_input.get(dim);
        spherical_harmonics<kMaxHarmonicsDegree, Dual<Number>>({coordinate(0), coordinate(1), coordinate(2)},
                                                               [&](int k, Dual<Number> y) {
                                                                 if (k < tile.features.count)
                                                                   sum = sum + features.get(k) * y.tangent;
                                                               });
        d_input.set(dim, sum);
      }
    }
  }
}

template <Direction Way>
WARPFUSE_FLATTEN void encode(const EncodingConfig& config, const PartTile tile) {
  with_number_type(tile.input.order(), [&]<class T>() {
    if (const auto* blob = std::get_if<OneBlobConfig>(&config)) {
      encode_one_blob<Way, T>(tile, blob->n_bins);
    } else if (const auto* identity = std::get_if<IdentityConfig>(&config)) {
      encode_each_input<Way, T>(tile, [scale = identity->scale, offset = identity->offset](auto x, int) {
        return identity_feature(x, scale, offset);
      });
    } else if (std::holds_alternative<FrequencyConfig>(config)) {
      encode_each_input<Way, T>(tile, [](auto x, int k) { return frequency_feature<SimdMath>(x, k); });
    } else if (std::holds_alternative<TriangleWaveConfig>(config)) {
      encode_each_input<Way, T>(tile, [](auto x, int k) { return triangle_wave_feature(x, k); });
    } else {
      encode_harmonics<Way, T>(tile);
    }
  });
}

WARPFUSE_FLATTEN void reduce(const ReductionStep step, const Columns work, Direction way) {
  with_number_type(work.order(), [&]<class T>() {
    using Number = typename Packed<T>::Number;
    for (int col = 0; col < step.n_cols; ++col) {
      for (int64_t first = 0; first < kTileRows; first += kLanes) {
        const Packed<T> samples(work, first);
        const auto read = [&](int from) { return samples.get(from); };
        if (way == Direction::kForward) {
          samples.set(step.first_col + col, reduced<Number>(step, col, read));
        } else {
          reduce_backward<Number>(step, col, read,
                                  [&](int to, Number gradient) { samples.set(to, gradient); });
        }
      }
    }
  });
}

void encode_forward(const EncodingConfig& config, Columns input, Columns features) {
  encode<Direction::kForward>(config, {input, features});
}

void encode_backward(const EncodingConfig& config, Columns input, Columns d_features, Columns d_input) {
  encode<Direction::kBackward>(config, {input, d_features, d_input});
}

void reduce_operands(const ReductionStep& step, Columns work) { reduce(step, work, Direction::kForward); }
void spread_gradient(const ReductionStep& step, Columns work) { reduce(step, work, Direction::kBackward); }

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {

HWY_EXPORT(encode_forward);
HWY_EXPORT(encode_backward);
HWY_EXPORT(reduce_operands);
HWY_EXPORT(spread_gradient);

void encode_part(const EncodingPart& part, Columns input, Columns features) {
  HWY_DYNAMIC_DISPATCH(encode_forward)(part.config, input, features);
}

void encode_part_backward(const EncodingPart& part, Columns input, Columns d_features, Columns d_input) {
  HWY_DYNAMIC_DISPATCH(encode_backward)(part.config, input, d_features, d_input);
}

void reduce_columns(const ReductionStep& step, Columns work) {
  HWY_DYNAMIC_DISPATCH(reduce_operands)(step, work);
}

void reduce_columns_backward(const ReductionStep& step, Columns work) {
  HWY_DYNAMIC_DISPATCH(spread_gradient)(step, work);
}

}  // namespace warpfuse::field
#endif
