// What the host shares with probes.cu.
#pragma once

namespace warpfuse::measure {

inline constexpr int kReadThreads = 512;
/// Of 16 bytes, that each thread has in flight.
inline constexpr int kReadVectors = 8;
inline constexpr int kReadBlockBytes = kReadThreads * kReadVectors * 16;

/// An SM's own count of cycles, at a time on the clock that all SMs share.
struct ClockMark {
  long long cycles;
  long long nanoseconds;
  unsigned sm;
};

}  // namespace warpfuse::measure
