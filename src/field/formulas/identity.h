#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

template <class T>
WARPFUSE_INLINE T identity_feature(T x, float scale, float offset) {
  return x * scale + offset;
}

}  // namespace warpfuse::field
