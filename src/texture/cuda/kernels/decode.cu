// A region, from unpacked values. A warp takes a run of blocks side by side, and stages their nodes by
// itself: those of its next run arrive while the network works on this one.
#include "texture/cuda/kernels/decoding.cuh"

namespace warpfuse::texture {

static_assert(kBlocksAcross % kTiles == 0, "a run lies in one patch");

class RegionEnds : public KeepsNothing {
 public:
  WARPFUSE_INLINE explicit RegionEnds(const DecodeArguments& arguments)
      : arguments_(arguments),
        taps_(start_loading_taps(arguments.network.working_copy)),
        nodes_(warp_staging()) {}

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    const auto [x, y] = first_block(first);
    __syncwarp();
    patch_at(x, y).start_staging<kTiles + 1, 2>(x & 3, y & 3, nodes_);
  }

  WARPFUSE_INLINE void load(Inputs& inputs, int first) const {
    const auto [x, y] = first_block(first);
    PatchValues::finish_staging<kTiles + 1, 2>(x & 3, y & 3, nodes_);
    filter<kTiles + 1>(inputs, nodes_, taps_);
  }

  WARPFUSE_INLINE void store(const Outputs& outputs, int first) const {
    if (first >= arguments_.runs * kWarpTexels) return;
    const Region& region = arguments_.region;

    const auto [block_x, block_y] = first_block(first);
#pragma unroll
    for (int i = 0; i < 2 * kTiles; ++i) {
      const int x = kOrigin + kBlockSide * (block_x + i / 2) + lane_row() % kBlockSide;
      const int y = kOrigin + kBlockSide * block_y + 2 * (i % 2) + lane_row() / kBlockSide;
      const uint32_t col = x - region.x, row = y - region.y;
      if (col >= region.width || row >= region.height) continue;
      const auto state = [&] { return mask_state(arguments_.network.finish.mask, arguments_.mip, x, y); };
      store_texel(outputs, i / 2, i % 2, state,
                  static_cast<Sample*>(arguments_.texels) + uint64_t{row * region.width + col} * kChannels);
    }
  }

 private:
  WARPFUSE_INLINE int2 first_block(uint32_t first) const {
    const uint32_t run = min(first / kWarpTexels, arguments_.runs - 1), across = arguments_.runs_across;
    return {arguments_.first_block_x + static_cast<int>(run % across) * kTiles,
            arguments_.first_block_y + static_cast<int>(run / across)};
  }

  WARPFUSE_INLINE PatchValues patch_at(int block_x, int block_y) const {
    Patch patch{arguments_.mip, block_x >> 2, block_y >> 2};
    patch.mip.first_patch = 0;
    return {arguments_.values, patch};
  }

  const DecodeArguments& arguments_;
  const Taps* taps_;
  HalfPair* nodes_;
};

extern "C" __global__ void __launch_bounds__(kPlan.threads(), kPlan.blocks_per_sm)
    decode_region(const __grid_constant__ DecodeArguments arguments) {
  run_network(arguments.network, arguments.runs * kWarpTexels, RegionEnds(arguments));
  await_copy_groups<0>();
}

}  // namespace warpfuse::texture
