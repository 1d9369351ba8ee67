// From a file's bits to 16-bit floats. A thread has a tile, which at a variable rate is one long chain of
// lookups, so their tables are in shared memory.
#include "linalg/cuda/half.cuh"
#include "linalg/cuda/ptx.cuh"
#include "texture/cuda/kernels/arguments.h"

namespace warpfuse::texture {

using namespace linalg;

/// Otherwise a warp would stop each time that any of its lanes came to a new sector.
WARPFUSE_INLINE void bring_to_l1(const Codes& codes, int tile) {
  constexpr int kSectorWords = 8;
  const uint32_t* end = codes.words + codes.tile_starts[tile + 1] / 32 + kSectorWords;
  uint32_t unused = 0;
#pragma unroll 8
  for (const uint32_t* word = codes.words + codes.tile_starts[tile] / 32; word < end; word += kSectorWords)
    unused |= *word;
  // ptxas would drop loads that nothing depends on.
  if (unused == 0) scheduling_fence();
}

extern "C" __global__ void __launch_bounds__(kMaxUnpackThreads, 1)
    unpack_tiles(const __grid_constant__ UnpackArguments arguments) {
  const Codes& codes = arguments.codes;
  if (codes.transitions != nullptr)
    start_copy_to_shared(dynamic_shared(), codes.transitions, kUnpackSharedBytes);
  finish_copy_to_shared();

  // The grids have different code, so they start in different warps.
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, first_coarse = arguments.first_coarse_thread();
  const Grid grid = thread < first_coarse ? kFine : kCoarse;
  const auto [left, top, cols, rows] = arguments.windows[grid];
  const int index = grid == kFine ? thread : thread - first_coarse;
  if (index >= cols * rows) return;
  const Mip& mip = arguments.mip;
  const Tile tile{mip, grid, wrapped_once(left + index % cols, mip.tiles_across(grid)),
                  wrapped_once(top + index / cols, mip.tiles_down(grid))};
  if (codes.tile_starts != nullptr) bring_to_l1(codes, tile.index());
  const auto store = [&](int x, int y, int first, const float* latents) {
    Cell cell = mip.cell(grid, x, y);
    cell.patch -= mip.first_patch;
    Packed<uint16_t, kOctet> octet;
#pragma unroll
    for (int i = 0; i < kOctet / 2; ++i) octet.pair[i] = pack(latents[2 * i], latents[2 * i + 1]);
    reinterpret_cast<decltype(octet)*>(arguments.values + codes.shape.first_latent(cell))[first / kOctet] =
        octet;
  };

  codes.read(tile, reinterpret_cast<const uint16_t*>(dynamic_shared()), store);
}

}  // namespace warpfuse::texture
