// Kernels that look at the GPU and do no one's work.
#include "measure/cuda/probes.h"

namespace warpfuse::measure {

__forceinline__ long long wall_clock_ns() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__forceinline__ long long first_tick_after(long long ns) {
  long long now = wall_clock_ns();
  while (now <= ns) now = wall_clock_ns();
  return now;
}

/// A block is one thread. The wall clock ticks only once a microsecond on some GPUs, so it waits for a tick.
extern "C" __global__ void mark_clocks(ClockMark* marks) {
  ClockMark mark;
  mark.nanoseconds = first_tick_after(wall_clock_ns());
  mark.cycles = clock64();
  asm("mov.u32 %0, %%smid;" : "=r"(mark.sm));
  marks[blockIdx.x] = mark;
}

extern "C" __global__ void hold_stream(long long ns) { first_tick_after(wall_clock_ns() + ns); }

/// Each block reads kReadBlockBytes.
extern "C" __global__ void __launch_bounds__(kReadThreads) read_zeros(uint4* zeros) {
  unsigned all = 0;
#pragma unroll
  for (int i = 0; i < kReadVectors; ++i) {
    const uint4 words = zeros[(blockIdx.x * kReadVectors + i) * kReadThreads + threadIdx.x];
    all |= words.x | words.y | words.z | words.w;
  }
  if (all != 0) zeros->x = 0;  // or the compiler drops the reads
}

}  // namespace warpfuse::measure
