#pragma once

#include "warpfuse/linalg/array.h"

namespace warpfuse::linalg {

/// Whether some byte belongs to both, so not for two blocks of one matrix. It is exact, except that it also
/// says yes for arrays that interleave too intricately to settle at once. Neither spans more than 2^56
/// elements.
bool share_memory(const ConstArray& a, const ConstArray& b);

}  // namespace warpfuse::linalg
