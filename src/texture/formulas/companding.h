// HDR samples are fitted by their logarithm. The curve is the identity up to 1, and has no kink there.
#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::texture {

WARPFUSE_INLINE float companded(float x) { return fabs(x) <= 1 ? x : copysign(1 + log(fabs(x)), x); }
WARPFUSE_INLINE float expanded(float y) { return fabs(y) <= 1 ? y : copysign(exp(fabs(y) - 1), y); }

}  // namespace warpfuse::texture
