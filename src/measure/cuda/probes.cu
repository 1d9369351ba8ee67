// Kernels that look at the GPU and do no one's work.
#include "measure/cuda/probes.h"

namespace warpfuse::measure {

__forceinline__ long long wall_clock_ns() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// The wall clock ticks only once a microsecond on some GPUs, so both ends of a span wait for a tick.
__forceinline__ ClockSpan first_tick_after(long long ns) {
  long long now = wall_clock_ns();
  while (now <= ns) now = wall_clock_ns();
  return {clock64(), now};
}

/// One thread counts its SM's cycles for `ns`. That also holds the stream back for so long.
extern "C" __global__ void count_cycles(long long ns, ClockSpan* span) {
  const ClockSpan start = first_tick_after(wall_clock_ns());
  const ClockSpan stop = first_tick_after(start.nanoseconds + ns);
  *span = {stop.cycles - start.cycles, stop.nanoseconds - start.nanoseconds};
}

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
