// Copies an operand that the main kernels cannot read as it lies into lines of whole, aligned chunks. A
// thread writes one chunk.
//
// Generated before this file: kPack.
#include "linalg/cuda/kernels/schedule.cuh"
#include "linalg/cuda/mma.cuh"

namespace warpfuse::linalg {

using Element = Bits<kPack.element_bytes>;
constexpr int kElements = kChunkBytes / kPack.element_bytes;

struct alignas(kChunkBytes) Elements {
  Element each[kElements];
};

WARPFUSE_INLINE Elements read_matrix(const PackArguments& pack, uint32_t batch, uint32_t line, int col) {
  Elements chunk = {};
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    if (col + i < pack.length)
      chunk.each[i] = global_as<Element>(pack.source.at(sizeof(Element), batch, line, col + i));
  }
  return chunk;
}

WARPFUSE_INLINE Elements read_patch(const PackArguments& pack, uint32_t batch, uint32_t line, int col) {
  const Patches& patches = pack.patches;
  const uint64_t patch = pack.first_patch + batch * pack.patches_per_batch + line;
  const Pixel corner = corner_of(patches, patch);
  const uint64_t image = patch / patches.x.positions / patches.y.positions;
  const uint64_t first = pack.first_col + col, tap = first / patches.channels;
  int channel = first % patches.channels, tap_x = tap % patches.x.taps, tap_y = tap / patches.x.taps;
  Elements chunk = {};
#pragma unroll
  for (int i = 0; i < kElements; ++i) {
    const int y = corner.y + tap_y * patches.y.dilation, x = corner.x + tap_x * patches.x.dilation;
    if (col + i < pack.length && patches.y.holds(y) && patches.x.holds(x)) {
      const int64_t offset = image * patches.image_pitch + y * patches.y.pitch + x * patches.x.pitch +
                             channel * patches.channel_pitch;
      chunk.each[i] = global_as<Element>(pack.source.data + offset * kPack.element_bytes);
    }
    if (++channel < patches.channels) continue;
    channel = 0;
    if (++tap_x < patches.x.taps) continue;
    tap_x = 0;
    ++tap_y;
  }
  return chunk;
}

/// x = high + low, so x y is nearly low * high + high * low + high * high. That is one product of lines three
/// times as long. Only its last run has an infinity, which a low part of 0 would turn into NaN.
WARPFUSE_INLINE Elements tf32_run(Elements chunk, int run) {
#pragma unroll
  for (Element& bits : chunk.each) {
    const float value = float_from_bits(bits), high = round_to_tf32(value);
    const float part = run == static_cast<int>(kPack.low_run) ? round_to_tf32(value - high) : high;
    bits = __float_as_uint(isfinite(high) ? part : run == 2 ? value : 0);
  }
  return chunk;
}

extern "C" __global__ void __launch_bounds__(kHelperThreads)
    pack_operand(const __grid_constant__ PackArguments pack) {
  allow_next_kernel();
  // In a transposition, lanes go down the lines and so read neighbours, while each two fill a sector.
  const uint32_t index = blockIdx.x * kHelperThreads + threadIdx.x;
  const uint32_t across = kPack.transposes ? 2 : pack.chunks, columns = ceil_div(pack.chunks, across);
  const uint32_t line = index / across % pack.lines, column = index / across / pack.lines;
  const uint32_t chunk = column % columns * across + index % across, batch = column / columns;
  await_earlier_kernels();
  if (batch >= pack.batch || chunk >= pack.chunks) return;

  const Elements elements =
      (kPack.reads_patches ? read_patch : read_matrix)(pack, batch, line, chunk * kElements);
  constexpr int kRuns = kPack.low_run == LowRun::kNone ? 1 : 3;
  auto* to =
      reinterpret_cast<Elements*>(pack.copy) + (batch * pack.lines + line) * kRuns * pack.chunks + chunk;
#pragma unroll
  for (int run = 0; run < kRuns; ++run)
    to[run * pack.chunks] = kRuns == 1 ? elements : tf32_run(elements, run);
}

}  // namespace warpfuse::linalg
