#pragma once

#include "warpfuse/base/portable.h"

namespace warpfuse::field {

template <class T>
WARPFUSE_INLINE T identity_feature(T x, T scale, T offset) {
  return x * scale + offset;
}

}  // namespace warpfuse::field
