// From a file's bits to 16-bit floats, with a thread for each tile.
#include "linalg/cuda/half.cuh"
#include "texture/cuda/kernels/arguments.h"

namespace warpfuse::texture {

extern "C" __global__ void unpack_tiles(const __grid_constant__ UnpackArguments arguments) {
  const Mip& mip = arguments.mip;
  const int blocks_each = gridDim.x / kGrids;
  const Grid grid = blockIdx.x < blocks_each ? kFine : kCoarse;
  const auto [left, top, cols, rows] = arguments.windows[grid];
  const int index = blockIdx.x % blocks_each * blockDim.x + threadIdx.x;
  if (index >= cols * rows) return;
  const Tile tile{mip, grid, wrapped_once(left + index % cols, mip.tiles_across(grid)),
                  wrapped_once(top + index / cols, mip.tiles_down(grid))};
  arguments.codes.read(tile, [&](int x, int y, int first, const float* latents) {
    Cell cell = mip.cell(grid, x, y);
    cell.patch -= mip.first_patch;
    linalg::Packed<uint16_t, kOctet> octet;
#pragma unroll
    for (int i = 0; i < kOctet / 2; ++i) octet.pair[i] = linalg::pack(latents[2 * i], latents[2 * i + 1]);
    *reinterpret_cast<decltype(octet)*>(arguments.values + arguments.codes.shape.first_latent(cell) + first) =
        octet;
  });
}

}  // namespace warpfuse::texture
