// Every logit that a GPU returns passes through here, so it is worth the widest vectors.
#include "go/model/finite.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "go/model/finite.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::go::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

bool are_finite(const float* values, size_t count) {
  const hn::ScalableTag<float> tag;
  const size_t lanes = hn::Lanes(tag);
  if (count < lanes) return std::all_of(values, values + count, [](float x) { return std::isfinite(x); });

  // Times zero, a finite number gives a zero and any other a NaN, whose bits no Or can clear.
  const auto zero = hn::Zero(tag);
  auto products = hn::Mul(hn::LoadU(tag, values + count - lanes), zero);
#pragma GCC unroll 4
  for (size_t i = 0; i < count - lanes; i += lanes)
    products = hn::Or(products, hn::Mul(hn::LoadU(tag, values + i), zero));
  return hn::AllTrue(tag, hn::Eq(products, zero));
}

}  // namespace
}  // namespace warpfuse::go::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::go {

HWY_EXPORT(are_finite);

bool all_finite(std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(are_finite)(values.data(), values.size());
}

}  // namespace warpfuse::go
#endif
