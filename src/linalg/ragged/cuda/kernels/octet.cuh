// Eight channels of one row, which is what a thread reads or writes at a time.
#pragma once

#include "linalg/cuda/kernels/finisher.cuh"
#include "linalg/ragged/cuda/kernels/layout.h"

namespace warpfuse::ragged {

using namespace linalg;

/// Past the L1, since no tensor is read twice by one SM.
WARPFUSE_INLINE uint4 load_octet(const char* address) {
  return __ldcg(reinterpret_cast<const uint4*>(address));
}

struct alignas(16) Octet {
  float values[8];

  static WARPFUSE_INLINE Octet of_halves(uint4 halves) {
    const float2 a = unpack(halves.x), b = unpack(halves.y), c = unpack(halves.z), d = unpack(halves.w);
    return {a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y};
  }

  /// They are aligned to 16 bytes.
  static WARPFUSE_INLINE Octet of_floats(const float* floats) {
    const float4 a = reinterpret_cast<const float4*>(floats)[0],
                 b = reinterpret_cast<const float4*>(floats)[1];
    return {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  }

  /// `value(i)` for each channel.
  template <class Value>
  static WARPFUSE_INLINE Octet of(Value&& value) {
    return {value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7)};
  }

  WARPFUSE_INLINE float operator[](int i) const { return values[i]; }
  WARPFUSE_INLINE Octet operator+(const Octet& other) const {
    return of([&](int i) { return values[i] + other[i]; });
  }
  WARPFUSE_INLINE Octet operator*(float factor) const {
    return of([&](int i) { return values[i] * factor; });
  }

  WARPFUSE_INLINE float dot(const Octet& other) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 8; ++i) sum += values[i] * other[i];
    return sum;
  }

  template <Activation Kind>
  WARPFUSE_INLINE Octet activated(const Octet& scale, const Octet& shift) const {
    return of([&](int i) { return activate<Kind, GpuFunctions>(scale[i] * values[i] + shift[i]); });
  }

  /// What is too large for fp16 becomes infinite.
  WARPFUSE_INLINE void store(char* address) const {
    global_as<uint4>(address) = {pack(values[0], values[1]), pack(values[2], values[3]),
                                 pack(values[4], values[5]), pack(values[6], values[7])};
  }
};

}  // namespace warpfuse::ragged
