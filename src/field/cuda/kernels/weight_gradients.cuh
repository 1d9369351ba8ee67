// A thread's share of a segment's weight gradients: deltas^T * inputs, summed over all the block's samples.
//
//   start<Layer>(deltas, inputs)   adds one pair of panels; they must stay as they are until finish<Layer>()
//   kBatches<Layer>                how many wgmma batches that started
//   for_each_sum<Later>(turn, visit)
//       calls visit(weight, sums) with the sums of one or two consecutive weights. Where warps took turns at
//       a weight, each of kTurns calls visits one of its partial sums; `Later` says that the turn is not the
//       first.
#pragma once

#include "field/cuda/kernels/gradient_split.h"
#include "linalg/cuda/product.cuh"

namespace warpfuse::field {

using namespace linalg;

#if WARPFUSE_WGMMA

/// Warpgroups own different patches, so each runs its own copy of the code.
template <SegmentShape Shape>
inline constexpr int kGradientRoles = Shape.warps / kTeamWarps;

template <SegmentShape Shape, int Role>
class WeightGradients {
  static constexpr WarpgroupSplit kSplit{Shape};
  static constexpr int kRegisters = kSplit.registers[Role];

 public:
  static constexpr int kTurns = 1;
  template <int Layer>
  static constexpr int kBatches = kSplit.owns_part_of(Role, Layer) ? 1 : 0;

  template <int Layer, int Rows, int Cols>
  WARPFUSE_INLINE void start(SharedMatrix<Rows> deltas, SharedMatrix<Cols> inputs) {
    if constexpr (kBatches<Layer> != 0) {
      pin_sums<Layer>();
      begin_batch();
      for_each_patch<Layer, Layer + 1>([&]<GradientPatch Patch>() {
        constexpr int kSamples = Shape.block_samples();
        float* sums = sums_ + Patch.first_register;
        if constexpr (Patch.transposed) {
          add_outer_products<Patch.n, kSamples>(sums, inputs.from(0, Patch.first_m),
                                                deltas.from(0, Patch.first_n));
        } else {
          add_outer_products<Patch.n, kSamples>(sums, deltas.from(0, Patch.first_m),
                                                inputs.from(0, Patch.first_n));
        }
      });
      end_batch();
    }
  }

  template <int Layer>
  WARPFUSE_INLINE void finish() {
    if constexpr (kBatches<Layer> != 0) {
      await_batches<0>();
      pin_sums<Layer>();
    }
  }

  template <bool Later, class Visit>
  WARPFUSE_INLINE void for_each_sum(int /*turn*/, Visit&& visit) const {
    const int warp_in_team = warp_index() % kTeamWarps;
    for_each_patch<0, Shape.n_layers>([&]<GradientPatch Patch>() {
      constexpr int kRows = Shape.rows(Patch.layer), kCols = Shape.cols(Patch.layer);
      constexpr int kFirstWeight = Shape.weights_before(Patch.layer);
      const int first_m = Patch.first_m + 16 * warp_in_team;
      if (first_m >= (Patch.transposed ? kCols : kRows)) return;
      for_each_place<1, Patch.n>(sums_ + Patch.first_register, [&](int row, int col, float2 sums) {
        const int m = first_m + row, n = Patch.first_n + col;
        if constexpr (Patch.transposed) {
          visit(kFirstWeight + n * kCols + m, Packed<float, 1>{sums.x});
          visit(kFirstWeight + (n + 1) * kCols + m, Packed<float, 1>{sums.y});
        } else {
          visit(kFirstWeight + m * kCols + n, Packed<float, 2>{sums.x, sums.y});
        }
      });
    });
  }

 private:
  /// This role's patches of the layers from `Begin` up to `End`.
  template <int Begin, int End, class Visit>
  static WARPFUSE_INLINE void for_each_patch(Visit&& visit) {
    unrolled<kSplit.first_patch[Begin], kSplit.first_patch[End]>([&]<int I>() {
      if constexpr (kSplit.patches[I].owner == Role) visit.template operator()<kSplit.patches[I]>();
    });
  }

  template <int Layer>
  WARPFUSE_INLINE void pin_sums() {
    for_each_patch<Layer, Layer + 1>(
        [&]<GradientPatch Patch>() { pin<Patch.n / 2>(sums_ + Patch.first_register); });
  }

  float sums_[kRegisters + 1] = {};  // a role may own nothing
};

#else

template <SegmentShape Shape>
inline constexpr int kGradientRoles = 1;

template <SegmentShape Shape, int Role>
class WeightGradients {
 public:
  static constexpr int kTurns = WarpSplit::most_turns(Shape);
  template <int Layer>
  static constexpr int kBatches = 0;

  template <int Layer, int Rows, int Cols>
  WARPFUSE_INLINE void start(SharedMatrix<Rows> deltas, SharedMatrix<Cols> inputs) {
    using Mine = Rectangle<Layer>;
    constexpr int kSamples = Shape.block_samples();
    const Mine mine(warp_);
    if (!mine.exists) return;
#pragma unroll
    for (int sample = 0; sample < kSamples; sample += 16 * Mine::kTurns) {
      add_outer_products<Mine::kRows, Mine::kCols>(sums_ + Mine::kFirstRegister,
                                                   deltas.moved_to(16 * mine.turn, mine.row).from(sample),
                                                   inputs.moved_to(16 * mine.turn, mine.col).from(sample));
    }
  }

  template <int Layer>
  WARPFUSE_INLINE void finish() {}

  template <bool Later, class Visit>
  WARPFUSE_INLINE void for_each_sum(int turn, Visit&& visit) const {
    unrolled<0, Shape.n_layers>([&]<int Layer>() {
      using Mine = Rectangle<Layer>;
      constexpr int kRows = Shape.rows(Layer), kCols = Shape.cols(Layer);
      constexpr int kFirstWeight = Shape.weights_before(Layer);
      constexpr bool kOverhangs = kRows % Mine::kRows != 0 || kCols % Mine::kCols != 0;
      const Mine mine(warp_);
      if ((Later && Mine::kTurns == 1) || !mine.exists || mine.turn != turn) return;
      for_each_place<Mine::kRows / 16, Mine::kCols>(
          sums_ + Mine::kFirstRegister, [&](int r, int c, float2 sums) {
            const int row = mine.row + r, col = mine.col + c;
            if (!kOverhangs || (row < kRows && col < kCols))
              visit(kFirstWeight + row * kCols + col, Packed<float, 2>{sums.x, sums.y});
          });
    });
  }

 private:
  template <int Layer>
  struct Rectangle {
    static constexpr WarpSplit kSplit{Shape, Layer};
    static constexpr int kRows = kSplit.rows, kCols = kSplit.cols, kTurns = kSplit.turns;
    static constexpr int kAcross = kSplit.across, kCount = kSplit.down * kAcross;
    static constexpr int kFirstRegister = WarpSplit::registers_before(Shape, Layer);

    int row, col, turn;
    bool exists;

    WARPFUSE_INLINE explicit Rectangle(uint32_t warp)
        : row(warp % kCount / kAcross * kRows),
          col(warp % kAcross * kCols),
          turn(warp / kCount),
          exists(kCount * kTurns == Shape.warps || turn < kTurns) {}
  };

  const int warp_ = warp_index();
  float sums_[WarpSplit::registers_before(Shape, Shape.n_layers)] = {};
};

#endif

/// Writes the block's sums to memory of its own. The segment has no padding.
template <SegmentShape Shape, int Role>
WARPFUSE_INLINE void store_gradient(const WeightGradients<Shape, Role>& gradients, float* d_weights) {
  unrolled<0, WeightGradients<Shape, Role>::kTurns>([&]<int Turn>() {
    if (Turn > 0) block_barrier();
    gradients.template for_each_sum<(Turn > 0)>(Turn, [&]<int N>(int weight, Packed<float, N> sums) {
      auto& place = *reinterpret_cast<Packed<float, N>*>(d_weights + weight);
#pragma unroll
      for (int k = 0; k < N; ++k) sums.value[k] += Turn > 0 ? place.value[k] : 0;
      place = sums;
    });
  });
}

/// Adds `scale` times the block's sums to the segment's gradient. It overwrites all of shared memory.
///
/// Every block adds to the same addresses, and L2 serves those one request at a time. So the sums are first
/// put in order, to travel as whole lines, and each block starts at a different one: on an H100, twice as
/// fast as adding straight from the registers.
template <SegmentShape Shape, int Role>
WARPFUSE_INLINE void add_to_gradient(const WeightGradients<Shape, Role>& gradients, float* d_weights,
                                     float scale) {
  constexpr int kWeights = Shape.weights_before(Shape.n_layers);
  constexpr int kPaddingWeights =
      (Shape.outputs - Shape.live_rows(Shape.n_layers - 1)) * Shape.cols(Shape.n_layers - 1);
  constexpr int kRun = 128;  // divides every layer's size
  constexpr int kWindow = Shape.training_bytes() / sizeof(float) / kRun * kRun;
  constexpr bool kAllFit = kWeights <= kWindow;
  // Spreads the rows that a warp writes at once over the banks.
  const auto staged = [](uint32_t i) {
    return reinterpret_cast<float*>(dynamic_shared()) + (i ^ ((i >> 3 ^ i >> 5) & 24));
  };

#pragma unroll 1
  for (int first = 0; first < kWeights - kPaddingWeights; first += kWindow) {
    const uint32_t count = min(kWindow, kWeights - kPaddingWeights - first);
    const auto stage = [&]<bool Later>(int turn) {
      gradients.template for_each_sum<Later>(turn, [&]<int N>(int weight, Packed<float, N> sums) {
        const uint32_t i = weight - first;
        if (!kAllFit && i >= count) return;
        auto& place = *reinterpret_cast<Packed<float, N>*>(staged(i));
#pragma unroll
        for (int k = 0; k < N; ++k) sums.value[k] = scale * sums.value[k] + (Later ? place.value[k] : 0);
        place = sums;
      });
      block_barrier();
    };
    stage.template operator()<false>(0);
#pragma unroll 1
    for (int turn = 1; turn < gradients.kTurns; ++turn) stage.template operator()<true>(turn);

    const uint32_t start = blockIdx.x * (count / kRun) / gridDim.x * kRun;
#pragma unroll Shape.neurons == Shape.width ? 4 : 1
    for (uint32_t done = threadIdx.x * kWidestAdd; done < count; done += blockDim.x * kWidestAdd) {
      const uint32_t i = min(start + done, start + done - count);
      const auto sums = *reinterpret_cast<const Packed<float, kWidestAdd>*>(staged(i));
      if constexpr (Shape.neurons == Shape.width) {
        add_to_global(d_weights + first + i, sums.value);
      } else {
        constexpr SegmentShape kShape = Shape;
#pragma unroll
        for (int k = 0; k < kWidestAdd; ++k) {
          const int weight = kShape.unpadded_weight(first + i + k);
          if (weight >= 0) add_to_global(d_weights + weight, {sums.value[k]});
        }
      }
    }
    if (!kAllFit) block_barrier();
  }
}

}  // namespace warpfuse::field
