#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace warpfuse::testing {

/// Calls `check` once for each instruction set of this processor, with dispatch confined to it and the
/// baseline.
template <class Check>
void for_each_simd_target(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace warpfuse::testing
