// The numbers that a case is timed on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "linalg/bench/case.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::linalg {

/// Uniform in [-1, 1] or, for integers, in [-127, 127]. Tensor cores draw less power on zeros and on small
/// whole numbers, and so would run at a clock that real data never sees. D is left empty.
using HostArrays = ByRole<std::vector<std::byte>>;

HostArrays random_arrays(const Case& subject, uint32_t seed);

/// A copy on a device, with room for D.
struct DeviceArrays {
  DeviceArrays(const Stream& stream, const Case& subject, const HostArrays& host);

  ByRole<RawBuffer> buffers;
  Arguments arguments;
};

}  // namespace warpfuse::linalg
