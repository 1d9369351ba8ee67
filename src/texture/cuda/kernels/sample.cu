// Texels at any places, straight from the bits of a fixed rate. Each lane finds one texel's inputs, and its
// warp then takes them all through the network.
#include "texture/cuda/kernels/decoding.cuh"

namespace warpfuse::texture {

static_assert(kWarpTexels == kWarpSize && kPlan.shares_taps);

/// The four cells of one grid round a texel, read in step. All lanes have the same widths, and so never
/// diverge.
class CornerCodes {
 public:
  WARPFUSE_INLINE CornerCodes(const SampleArguments& arguments, const Mip& mip, Grid grid, int x, int y)
      : words_(reinterpret_cast<const uint64_t*>(arguments.words)) {
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      first_bits_[corner] = arguments.layout.bit_of(mip, grid, wrapped_once(x + corner % 2, mip.cols(grid)),
                                                    wrapped_once(y + corner / 2, mip.rows(grid)));
    }
    refill();
  }

  /// The next eight features.
  WARPFUSE_INLINE void read(const unsigned char* widths, HalfPair (&pairs)[kOctet / 2][kCorners]) {
    static_assert(kOctet * kMaxCodeWidth <= 64);
    int bits = 0;
#pragma unroll
    for (int i = 0; i < kOctet; ++i) bits += widths[i];
    if (used_ + bits > filled_) refill();
    used_ += bits;
#pragma unroll
    for (int pair = 0; pair < kOctet / 2; ++pair) {
      // From 512 on, the last place of a 16-bit float is 1/2. So a code goes in as it is, and its middle is
      // exact.
      constexpr uint32_t kPairOf512 = 0x60006000;
      const int first = widths[2 * pair], second = widths[2 * pair + 1];
      const uint32_t first_mask = (1U << first) - 1, second_mask = (1U << second) - 1;
      const HalfPair minus_middles = 0x80008000 | kPairOf512 | first_mask | second_mask << 16;
#pragma unroll
      for (int corner = 0; corner < kCorners; ++corner) {
        const auto low = static_cast<uint32_t>(windows_[corner]);
        const HalfPair codes =
            kPairOf512 | (low << 1 & first_mask << 1) | (low << (17 - first) & second_mask << 17);
        pairs[pair][corner] = multiply_add(codes, kPairOfOnes, minus_middles);
        windows_[corner] >>= first + second;
      }
    }
  }

 private:
  WARPFUSE_INLINE void refill() {
#pragma unroll
    for (int corner = 0; corner < kCorners; ++corner) {
      const uint64_t bit = first_bits_[corner] + used_;
      windows_[corner] = words_[bit / 64] >> bit % 64 | words_[bit / 64 + 1] << 1 << (63 - bit % 64);
    }
    filled_ = used_ + 64;
  }

  const uint64_t* words_;
  uint64_t first_bits_[kCorners];
  uint64_t windows_[kCorners];
  int used_ = 0;
  int filled_ = 0;
};

class PlaceEnds : public KeepsNothing {
 public:
  /// Lanes differ in their texels and agree on their inputs, so here a pair's taps for all texels lie
  /// together.
  WARPFUSE_INLINE explicit PlaceEnds(const SampleArguments& arguments)
      : arguments_(arguments), panel_(warp_staging()) {
    const auto* given = reinterpret_cast<const Taps*>(arguments.network.working_copy + kWeights);
    for (int i = threadIdx.x; i < kPairs * kBlockTexels; i += blockDim.x)
      taps()[i] = given[tap_place(i / kBlockTexels * 2, 0, i % kBlockTexels) / (2 * kCorners)];
  }

  template <int Tiles>
  WARPFUSE_INLINE void prefetch(int first) const {
    prefetch_to_l2(arguments_.places + min(first + lane_index(), arguments_.count - 1));
  }

  WARPFUSE_INLINE void load(Inputs& inputs, int first) const {
    constexpr int kFineOctets = kShape.fine / kOctet, kRepeatedOctets = kShape.repeats / kOctet;
    const auto [x, y, level] = place(first + lane_index());
    const Mip& mip = arguments_.geometry.mip[level];
    const int block_x = block_of(x), block_y = block_of(y),
              texel = place_in_block(y) * kBlockSide + place_in_block(x);
    CornerCodes coarse(arguments_, mip, kCoarse, block_x >> 2, block_y >> 2),
        fine(arguments_, mip, kFine, block_x, block_y);
    HalfPair cells[kOctet / 2][kCorners], nodes[kOctet / 2][kCorners];

    __syncwarp();
    coarse.read(arguments_.layout.widths, cells);
#pragma unroll
    for (int i = 0; i < kOctet / 2 * kCorners; ++i)
      nodes[i / kCorners][i % kCorners] =
          coarse_at_node(cells[i / kCorners], (block_x & 3) + i % 2, (block_y & 3) + i / 2 % 2);
    write_inputs(0, texel, nodes);
#pragma unroll 1
    for (int octet = 1; octet <= kFineOctets; ++octet) {
      fine.read(arguments_.layout.widths + kOctet * octet, nodes);
      write_inputs(octet, texel, nodes);
      if (octet <= kRepeatedOctets) write_inputs(octet + kFineOctets, texel, nodes);
    }
    __syncwarp();
    scheduling_fence();
    SharedMatrix<kInputs>{shared_address(panel_)}.load(inputs);
  }

  WARPFUSE_INLINE void store(const Outputs& outputs, int first) const {
#pragma unroll
    for (int i = 0; i < 2 * kTiles; ++i) {
      const int index = first + 8 * i + lane_row();
      if (index >= arguments_.count) return;
      const auto state = [&] {
        const auto [x, y, level] = place(index);
        return mask_state(arguments_.network.finish.mask, arguments_.geometry.mip[level], x, y);
      };
      store_texel(outputs, i / 2, i % 2, state, arguments_.texels + int64_t{index} * kChannels);
    }
  }

 private:
  static WARPFUSE_INLINE Taps* taps() { return shared_at<Taps, kPlan.taps_offset()>(); }

  WARPFUSE_INLINE Place place(int index) const {
    return brought_inside(arguments_.geometry, arguments_.places[min(index, arguments_.count - 1)]);
  }

  WARPFUSE_INLINE void write_inputs(int octet, int texel,
                                    const HalfPair (&nodes)[kOctet / 2][kCorners]) const {
    Octet inputs;
#pragma unroll
    for (int pair = 0; pair < kOctet / 2; ++pair)
      inputs.value[pair] =
          weighted_sum(taps()[(octet * kOctet / 2 + pair) * kBlockTexels + texel], nodes[pair]);
    reinterpret_cast<Octet*>(panel_)[core_order_index(lane_index(), octet * kOctet, kInputs) / kOctet] =
        inputs;
  }

  const SampleArguments& arguments_;
  HalfPair* panel_;
};

extern "C" __global__ void __launch_bounds__(kPlan.threads(), kPlan.blocks_per_sm)
    sample_places(const __grid_constant__ SampleArguments arguments) {
  run_network(arguments.network, arguments.count, PlaceEnds(arguments));
}

}  // namespace warpfuse::texture
