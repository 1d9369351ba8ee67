// What the host shares with probes.cu.
#pragma once

namespace warpfuse::measure {

inline constexpr int kReadThreads = 512;
/// Of 16 bytes, that each thread has in flight.
inline constexpr int kReadVectors = 8;
inline constexpr int kReadBlockBytes = kReadThreads * kReadVectors * 16;

struct ClockSpan {
  long long cycles;
  long long nanoseconds;
};

}  // namespace warpfuse::measure
