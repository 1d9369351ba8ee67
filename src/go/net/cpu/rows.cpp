#include "go/net/cpu/rows.h"

#include <algorithm>

#include "linalg/cpu/exponential.h"
#include "linalg/epilogue.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "go/net/cpu/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "linalg/cpu/bundles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpfuse::go::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = linalg::HWY_NAMESPACE;
using linalg::activate, linalg::HostFunctions, linalg::kLineFloats;
using simd::kLanes, simd::Tag, simd::Vector;

constexpr int kLineVectors = kLineFloats / kLanes;

HWY_INLINE Vector load(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Tag(), to); }

/// Covers the channels with calls of `visit(first_channel, bundle)`, where the bundle is an array to work in.
template <class Visit>
HWY_INLINE void for_bundles(int64_t channels, const Visit& visit) {
  constexpr int64_t kBundleFloats = simd::kBundleVectors * kLanes;
  int64_t c = 0;
  for (Vector bundle[simd::kBundleVectors]; c + kBundleFloats <= channels; c += kBundleFloats)
    visit(c, bundle);
  for (Vector single[1]; c < channels; c += kLanes) visit(c, single);
}

template <Activation Kind>
void apply_kind(const float* scale, const float* shift, ConstRows from, Rows to) {
  const int64_t channels = padded(from.cols());
  for (int64_t row = 0; row < from.rows(); ++row) {
    const float* x = &from(row, 0);
    float* y = &to(row, 0);
    if constexpr (Kind == Activation::kMish || Kind == Activation::kSiLU) {
      for_bundles(channels, [&]<int Count>(int64_t c, Vector(&bundle)[Count]) HWY_ATTR {
        for (int i = 0; i < Count; ++i) {
          const int64_t at = c + i * kLanes;
          bundle[i] = hn::MulAdd(load(scale + at), load(x + at), load(shift + at));
        }
        Kind == Activation::kMish ? simd::apply_mish(bundle) : simd::apply_silu(bundle);
        for (int i = 0; i < Count; ++i) store(bundle[i], y + c + i * kLanes);
      });
    } else {
#pragma omp simd
      for (int64_t c = 0; c < channels; ++c) y[c] = activate<Kind, HostFunctions>(scale[c] * x[c] + shift[c]);
    }
  }
}

void apply(Activation activation, const float* scale, const float* shift, ConstRows from, Rows to) {
  switch (activation) {
    case Activation::kNone: return apply_kind<Activation::kNone>(scale, shift, from, to);
    case Activation::kReLU: return apply_kind<Activation::kReLU>(scale, shift, from, to);
    case Activation::kGelu: return apply_kind<Activation::kGelu>(scale, shift, from, to);
    case Activation::kSiLU: return apply_kind<Activation::kSiLU>(scale, shift, from, to);
    case Activation::kMish: return apply_kind<Activation::kMish>(scale, shift, from, to);
    case Activation::kSigmoid: return apply_kind<Activation::kSigmoid>(scale, shift, from, to);
    case Activation::kTanh: return apply_kind<Activation::kTanh>(scale, shift, from, to);
  }
}

void add(ConstRows first, ConstRows second, Rows to) {
  const int64_t channels = padded(to.cols());
  for (int64_t row = 0; row < to.rows(); ++row) {
    const float* x = &first(row, 0);
    const float* y = &second(row, 0);
    float* sum = &to(row, 0);
    for (int64_t c = 0; c < channels; c += kLanes) store(hn::Add(load(x + c), load(y + c)), sum + c);
  }
}

void scale(ConstRows from, const float* factors, Rows to) {
  const int64_t channels = padded(to.cols());
  for (int64_t row = 0; row < to.rows(); ++row) {
    const Vector factor = hn::Set(Tag(), factors[row]);
    const float* x = &from(row, 0);
    float* y = &to(row, 0);
    for (int64_t c = 0; c < channels; c += kLanes) store(hn::Mul(load(x + c), factor), y + c);
  }
}

void gate(Rows rows) {
  const int64_t half = padded(rows.cols() / 2);
  for (int64_t row = 0; row < rows.rows(); ++row) {
    float* x = &rows(row, 0);
    for_bundles(half, [&]<int Count>(int64_t c, Vector(&bundle)[Count]) HWY_ATTR {
      for (int i = 0; i < Count; ++i) bundle[i] = load(x + c + i * kLanes);
      simd::apply_silu(bundle);
      for (int i = 0; i < Count; ++i)
        store(hn::Mul(bundle[i], load(x + half + c + i * kLanes)), x + c + i * kLanes);
    });
  }
}

void turn(Rows rows, const Point* points, ConstRows by_x, ConstRows by_y) {
  const int64_t channels = padded(rows.cols());
  for (int64_t row = 0; row < rows.rows(); ++row) {
    float* z = &rows(row, 0);
    const float* turns[] = {&by_x(points[row].x, 0), &by_y(points[row].y, 0)};
#if HWY_TARGET == HWY_SCALAR
    for (const float* unit : turns) {
      for (int64_t c = 0; c < channels; c += 2) {
        const float real = z[c] * unit[c] - z[c + 1] * unit[c + 1];
        z[c + 1] = z[c] * unit[c + 1] + z[c + 1] * unit[c];
        z[c] = real;
      }
    }
#else
    const Vector signs = hn::OddEven(hn::Set(Tag(), 1), hn::Set(Tag(), -1));
    for (int64_t c = 0; c < channels; c += kLanes) {
      Vector value = load(z + c);
      for (const float* units : turns) {
        const Vector unit = load(units + c);
        const Vector quarter_turned = hn::Mul(hn::Reverse2(Tag(), value), signs);
        value = hn::MulAdd(quarter_turned, hn::DupOdd(unit), hn::Mul(value, hn::DupEven(unit)));
      }
      store(value, z + c);
    }
#endif
  }
}

void average_squares(ConstRows rows, float* means) {
  const int64_t whole = rows.cols() / kLineFloats * kLineFloats;
  for (int64_t row = 0; row < rows.rows(); ++row) {
    const float* x = &rows(row, 0);
    Vector sums = hn::Zero(Tag());
    for (int64_t c = 0; c < whole; c += kLanes) sums = hn::MulAdd(load(x + c), load(x + c), sums);
    float sum = hn::GetLane(hn::SumOfLanes(Tag(), sums));
    for (int64_t c = whole; c < rows.cols(); ++c) sum += x[c] * x[c];
    means[row] = sum / static_cast<float>(rows.cols());
  }
}

void pool(ConstRows rows, float* means, float* maxima) {
  const Vector count = hn::Set(Tag(), static_cast<float>(rows.rows()));
  for (int64_t c = 0; c < rows.cols(); c += kLanes) {
    Vector sum = load(rows.data + c);
    Vector peak = sum;
    for (int64_t row = 1; row < rows.rows(); ++row) {
      const Vector value = load(&rows(row, 0) + c);
      sum = hn::Add(sum, value);
      peak = hn::Max(peak, value);
    }
    const auto store_channels = [&](Vector value, float* to) HWY_ATTR {
      float lanes[kLanes];
      store(value, lanes);
      std::copy_n(lanes, std::min(kLanes, rows.cols() - c), to + c);
    };
    store_channels(hn::Div(sum, count), means);
    store_channels(peak, maxima);
  }
}

/// From channel `first` on, `Lines` cache lines at a time and then fewer.
template <int Lines>
HWY_INLINE void sum_lines(ConstRows table, std::span<const int32_t> chosen, int64_t first, float* sum) {
  constexpr int kVectors = Lines * kLineVectors;
  for (; first + Lines * kLineFloats <= padded(table.cols()); first += Lines * kLineFloats) {
    Vector sums[kVectors];
    for (Vector& value : sums) value = hn::Zero(Tag());
    for (const int32_t row : chosen) {
      const float* x = &table(row, 0) + first;
#pragma GCC unroll 16
      for (int j = 0; j < kVectors; ++j) sums[j] = hn::Add(sums[j], load(x + j * kLanes));
    }
#pragma GCC unroll 16
    for (int j = 0; j < kVectors; ++j) store(sums[j], sum + first + j * kLanes);
  }
  if constexpr (Lines > 1) sum_lines<Lines / 2>(table, chosen, first, sum);
}

void sum_chosen(ConstRows table, std::span<const int32_t> chosen, float* sum) {
  sum_lines<std::max(8 / kLineVectors, 1)>(table, chosen, 0, sum);
}

}  // namespace
}  // namespace warpfuse::go::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::go {

HWY_EXPORT(apply);
HWY_EXPORT(add);
HWY_EXPORT(scale);
HWY_EXPORT(gate);
HWY_EXPORT(turn);
HWY_EXPORT(average_squares);
HWY_EXPORT(pool);
HWY_EXPORT(sum_chosen);

PaddedAffine::PaddedAffine(const Affine& affine, int64_t channels)
    : scale(affine.scale), shift(affine.shift), activation(affine.activation) {
  scale.resize(padded(channels), 1);
  shift.resize(padded(channels), 0);
}

void apply_affine(const PaddedAffine& affine, int64_t first_channel, ConstRows from, Rows to) {
  const float* scale = affine.scale.data() + first_channel;
  HWY_DYNAMIC_DISPATCH(apply)(affine.activation, scale, affine.shift.data() + first_channel, from, to);
}

void add_rows(ConstRows first, ConstRows second, Rows to) { HWY_DYNAMIC_DISPATCH(add)(first, second, to); }

void scale_rows(ConstRows from, const float* factors, Rows to) {
  HWY_DYNAMIC_DISPATCH(scale)(from, factors, to);
}

void gate_rows(Rows rows) { HWY_DYNAMIC_DISPATCH(gate)(rows); }

void turn_rows(Rows rows, const Point* points, ConstRows by_x, ConstRows by_y) {
  HWY_DYNAMIC_DISPATCH(turn)(rows, points, by_x, by_y);
}

void mean_squares(ConstRows rows, float* means) { HWY_DYNAMIC_DISPATCH(average_squares)(rows, means); }

void pool_rows(ConstRows rows, float* means, float* maxima) {
  HWY_DYNAMIC_DISPATCH(pool)(rows, means, maxima);
}

void sum_chosen_rows(ConstRows table, std::span<const int32_t> chosen, float* sum) {
  HWY_DYNAMIC_DISPATCH(sum_chosen)(table, chosen, sum);
}

}  // namespace warpfuse::go
#endif
