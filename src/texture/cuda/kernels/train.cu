// The first of a step's two kernels: filters, network, errors, and all the way back. A block takes whole
// patches, a few strips at a time, through field's trainer.
//
// It adds to nothing that another block does. Each patch has its own gradients at its nodes, and each block
// its own row of sums, so a step gives the same bits every time.
#include "field/cuda/kernels/mlp_training.cuh"
#include "texture/cuda/kernels/filter_gradients.cuh"

namespace warpfuse::texture {

constexpr int kThreads = kPlan.threads(), kStrips = kPlan.strips();

WARPFUSE_INLINE HalfPair* staged_nodes() { return shared_at<HalfPair, kPlan.staging_offset()>(); }

/// For field's trainer, whose `first` counts from the patch's first texel.
struct FilterSource {
  const Taps* taps;

  WARPFUSE_INLINE void load(Inputs& inputs, uint32_t first) const {
    const uint32_t block = first / kBlockTexels % (kStrips * kBlocksAcross);
    filter<kNodesAcross>(
        inputs, staged_nodes() + (block / kBlocksAcross * kNodesAcross + block % kBlocksAcross) * kPairs,
        taps);
  }
};

struct DeltaSink {
  Inputs& deltas;

  WARPFUSE_INLINE void store(const Inputs& given, int /*first*/) const { deltas = given; }
};

class ErrorHead {
 public:
  WARPFUSE_INLINE ErrorHead(const TrainingState& state, float scale) : state_(state), scale_(scale) {
    if (threadIdx.x < kOutputs) scales()[threadIdx.x] = state.target_scales[threadIdx.x];
  }

  WARPFUSE_INLINE void move_to(int patch) { patch_ = patch; }

  WARPFUSE_INLINE void prefetch(int patch) const {
    constexpr int kLineTargets = 64;
    if (threadIdx.x * kLineTargets < kPatchTexels * state_.target_stride)
      prefetch_to_l2(targets_of(patch) + threadIdx.x * kLineTargets);
  }

  /// Leaves a pair of targets, as they are stored, in the first of each pair.
  WARPFUSE_INLINE void fetch(Outputs& given, int first) const {
    const uint16_t* own = targets_of(patch_) + (first + lane_row()) * state_.target_stride + lane_column();
    for_each_pair<kTiles, kOutputs>([&](int tile, int octet, int half) {
      const auto* pair = reinterpret_cast<const float*>(own + (16 * tile + 8 * half) * state_.target_stride +
                                                        kOctet * octet);
      given.pair[tile][octet][half].x =
          kOctet * octet + lane_column() < state_.target_stride ? *pair : float_from_bits(~0U);
    });
  }

  WARPFUSE_INLINE void deltas(Fragment<kTiles, kOutputs>& deltas, const Outputs& outputs,
                              const Outputs& given, int /*first*/) {
    const float counts = patch_ < state_.geometry.mip[0].across * state_.geometry.mip[0].down ? 1 : 0;
    for_each_pair<kTiles, kOutputs>([&](int tile, int octet, int half) {
      const TargetScale* scales = this->scales() + kOctet * octet + lane_column();
      const uint32_t targets = __float_as_uint(given.pair[tile][octet][half].x);
      const float2 output = outputs.pair[tile][octet][half];
      const float2 error = {scales[0].error(output.x, targets & 0xffff),
                            scales[1].error(output.y, targets >> 16)};
      squares_[octet].x += counts * error.x * error.x;
      squares_[octet].y += counts * error.y * error.y;
      deltas.pair[tile][octet][half] = pack_saturated(scale_ * error.x, scale_ * error.y);
    });
  }

  /// It overwrites the panels.
  WARPFUSE_INLINE void store_squares(float* sums) const {
    auto* of_lanes = shared_at<float2, kSegment.panel_offset_bytes(0)>();
#pragma unroll
    for (int octet = 0; octet < 2; ++octet)
      of_lanes[threadIdx.x / 4 * 8 + 4 * octet + threadIdx.x % 4] = squares_[octet];
    block_barrier();
    if (threadIdx.x >= kOutputs) return;
    float sum = 0;
#pragma unroll 8
    for (int row = 0; row < kThreads / 4; ++row) sum += (&of_lanes->x)[row * kOutputs + threadIdx.x];
    sums[threadIdx.x] = sum;
  }

 private:
  static WARPFUSE_INLINE TargetScale* scales() { return shared_at<TargetScale, kPlan.channels_offset()>(); }
  WARPFUSE_INLINE const uint16_t* targets_of(int patch) const {
    return state_.targets + int64_t{patch} * (kPatchTexels * state_.target_stride);
  }

  const TrainingState& state_;
  float scale_;
  int patch_ = 0;
  float2 squares_[kOutputs / kOctet] = {};
};

WARPFUSE_INLINE PatchValues patch_of(const TrainingState& state, Batch batch, int i) {
  return {state.values, state.geometry.patch(batch.patch(i, state.geometry.patches))};
}

template <int Role>
WARPFUSE_INLINE void train_patches(const TrainingState& state, Batch batch, ErrorHead& head,
                                   const Taps* taps) {
  constexpr Shape kOwn = kShape;
  Inputs deltas;
  const FilterSource source{taps};
  const DeltaSink sink{deltas};
  field::SegmentTrainer<kSegment, Role, FilterSource, ErrorHead, DeltaSink> network(source, head, sink);
  FilterGradients filters;
  const int first_row = warp_index() * kTiles * kBlockTexels;

#pragma unroll 1
  for (int i = blockIdx.x; i < batch.count; i += gridDim.x) {
    const PatchValues patch = patch_of(state, batch, i);
    head.move_to(patch.index());
#pragma unroll 1
    for (int strip = 0; strip < kBlocksAcross; strip += kStrips) {
      patch.stage<kNodesAcross, kStrips + 1, kThreads>(threadIdx.x, 0, strip, staged_nodes());
      finish_copy_to_shared();
      network.train_piece(strip * kBlocksAcross * kBlockTexels + first_row);
      // The deltas take the place of their inputs.
      network.template panel<0>().moved_to(first_row).store(deltas);
      block_barrier();
      filters.add(shared_at<HalfPair, kSegment.panel_offset_bytes(0)>(), staged_nodes(), taps, strip,
                  reinterpret_cast<HalfPair*>(state.gradients + first_gradient(kOwn, patch.index(), 0, 0)));
      block_barrier();
    }
  }

  allow_next_kernel();
  float* sums = state.sums + blockIdx.x * sums_in_row(kOwn);
  filters.store_taps(sums + kOwn.first_tap());
  network.store_gradients(sums, sums + kOwn.first_bias(0));
  head.store_squares(sums + kOwn.params());
}

extern "C" __global__ void __launch_bounds__(kThreads, kPlan.blocks_per_sm)
    train_texture(const __grid_constant__ TrainingState state, Batch batch, float error_scale) {
  constexpr int kFirstBias = kShape.first_bias(0), kPrefetchedPatches = 4;
  ErrorHead head(state, error_scale);
  for (int i = blockIdx.x; i < min(batch.count, kPrefetchedPatches * gridDim.x); i += gridDim.x) {
    const PatchValues patch = patch_of(state, batch, i);
    patch.prefetch<kNodesAcross, kNodesAcross, kThreads>(threadIdx.x, 0, 0);
    head.prefetch(patch.index());
  }

  await_earlier_kernels();
  field::Segment<kSegment>::start_loading(
      {.weights = state.working_copy, .biases = state.params + kFirstBias});
  const Taps* taps = start_loading_taps(state.working_copy);
  constexpr int kRoles = field::kGradientRoles<kSegment>;
  const int role = warp_index() / kTeamWarps % kRoles;
  unrolled<0, kRoles>([&]<int Role>() {
    if (role == Role) train_patches<Role>(state, batch, head, taps);
  });
}

}  // namespace warpfuse::texture
