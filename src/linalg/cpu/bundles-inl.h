// Exponentials of a few vectors at once, for files that Highway compiles once for each instruction set.
//
// An exponential is a long chain of steps that each wait for the last. Compilers emit one chain after
// another, and a core with a small window then idles. Here each step is taken for the whole bundle, which on
// a first-generation EPYC is twice as fast as a vectorised loop over `activate`.

// Highway's kind of include guard, which opens again for each instruction set.
#if defined(WARPFUSE_LINALG_CPU_BUNDLES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPFUSE_LINALG_CPU_BUNDLES_INL_H
#undef WARPFUSE_LINALG_CPU_BUNDLES_INL_H
#else
#define WARPFUSE_LINALG_CPU_BUNDLES_INL_H
#endif

#include <hwy/highway.h>

#include <iterator>
#include <numbers>

#include "linalg/cpu/tile_product.h"

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kLineFloats>;
using Vector = hn::Vec<Tag>;

inline constexpr int64_t kLanes = hn::MaxLanes(Tag());
inline constexpr int kBundleVectors = 4;

HWY_INLINE Vector all(float value) { return hn::Set(Tag(), value); }

/// x = 2^x, with a relative error of 2e-7. It is 0 below -126 and infinite at 128, past which x must not go.
/// A NaN stays.
template <int Count>
HWY_INLINE void raise_two(Vector (&x)[Count]) {
  // Adding this rounds to a whole number n, and leaves the biased exponent of 2^n in the low bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr int kMantissaBits = 23;
  // The best polynomial for 2^r from -1/2 to 1/2 that is exact at 0, from its highest coefficient down.
  constexpr float kCoefficients[] = {0.00132647951F, 0.00967153784F, 0.0555073382F,
                                     0.240222417F,   0.693146977F,   1};
  Vector shifted[Count];
  Vector rest[Count];
  Vector power[Count];
  for (int i = 0; i < Count; ++i) shifted[i] = hn::Add(x[i], all(kRounder));
  for (int i = 0; i < Count; ++i) rest[i] = hn::Sub(x[i], hn::Sub(shifted[i], all(kRounder)));
  for (int i = 0; i < Count; ++i) power[i] = all(kCoefficients[0]);
  for (size_t k = 1; k < std::size(kCoefficients); ++k) {
    for (int i = 0; i < Count; ++i) power[i] = hn::MulAdd(power[i], rest[i], all(kCoefficients[k]));
  }
  for (int i = 0; i < Count; ++i) {
    const auto bits = hn::ShiftLeft<kMantissaBits>(hn::BitCast(hn::RebindToUnsigned<Tag>(), shifted[i]));
    x[i] = hn::IfThenZeroElse(hn::Lt(x[i], all(-126)), hn::Mul(power[i], hn::BitCast(Tag(), bits)));
  }
}

/// As `activate` for kSiLU.
template <int Count>
HWY_INLINE void apply_silu(Vector (&x)[Count]) {
  Vector power[Count];
  for (int i = 0; i < Count; ++i)
    power[i] = hn::Min(hn::Mul(x[i], all(-std::numbers::log2e_v<float>)), all(128));
  raise_two(power);
  for (int i = 0; i < Count; ++i) x[i] = hn::Div(x[i], hn::Add(power[i], all(1)));
}

/// As `activate` for kMish.
template <int Count>
HWY_INLINE void apply_mish(Vector (&x)[Count]) {
  Vector power[Count];
  for (int i = 0; i < Count; ++i)
    power[i] = hn::Mul(hn::Min(x[i], all(20)), all(std::numbers::log2e_v<float>));
  raise_two(power);
  for (int i = 0; i < Count; ++i) power[i] = hn::Mul(power[i], hn::Add(power[i], all(2)));
  for (int i = 0; i < Count; ++i) x[i] = hn::Mul(x[i], hn::Div(power[i], hn::Add(power[i], all(2))));
}

}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
