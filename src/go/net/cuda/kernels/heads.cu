// From the heads' convolution to the logits in host memory.
#include "go/net/cuda/kernels/board.cuh"

namespace warpfuse::go {

static_assert(kMaxPoints <= kBoardThreads);

template <Third Kind>
WARPFUSE_INLINE void pool_activated(const Batch& batch, Image board, const Channels& channels,
                                    const GpuAffine& affine, float* pooled) {
  pool<Kind>(batch, board, channels, pooled,
             [&](const Octet& raw, int octet) { return activated(raw, affine, octet); });
}

/// Shared memory has the bias, the pooled numbers and the pass's hidden ones.
WARPFUSE_INLINE void find_policy(const HeadsArguments& heads, Image board, Logits& logits) {
  const int channels = round_up(heads.policy.count, 8);
  float* const bias = vectors();
  float* const pooled = bias + channels;
  float* const hidden = pooled + 3 * heads.pooled.count;
  pool_activated<Third::kMaximum>(heads.batch, board, heads.pooled, heads.pooled_affine, pooled);
  apply(heads.to_policy_bias, pooled, bias);
  if (threadIdx.x < board.rows) {
    float sums[kPolicies] = {};
    visit_row(heads.batch, heads.policy, board.first_row + threadIdx.x, [&](int octet, const Octet& raw) {
      const Octet value = activated(raw + Octet::of_floats(bias + 8 * octet), heads.policy_affine, octet);
#pragma unroll
      for (int i = 0; i < kPolicies; ++i)
        sums[i] += value.dot(Octet::of_floats(heads.to_policy + i * channels + 8 * octet));
    });
#pragma unroll
    for (int i = 0; i < kPolicies; ++i) logits.policy[i][threadIdx.x] = sums[i];
  }
  const bool has_hidden = heads.to_pass[1].outputs > 0;
  apply(heads.to_pass[0], pooled, has_hidden ? hidden : logits.pass);
  if (has_hidden) apply(heads.to_pass[1], hidden, logits.pass);
}

/// Shared memory has the pooled numbers and the hidden ones.
WARPFUSE_INLINE void find_values(const HeadsArguments& heads, Image board, Logits& logits) {
  float* const pooled = vectors();
  float* const hidden = pooled + 3 * heads.value.count;
  pool_activated<Third::kQuadraticInSize>(heads.batch, board, heads.value, heads.value_affine, pooled);
  apply(heads.to_hidden, pooled, hidden);
  // The score's outputs follow the outcomes.
  apply(heads.to_values, hidden, reinterpret_cast<float*>(&logits));
}

WARPFUSE_INLINE void find_ownership(const HeadsArguments& heads, Image board, Logits& logits) {
  if (threadIdx.x >= board.rows) return;
  float sum = 0;
  visit_row(heads.batch, heads.value, board.first_row + threadIdx.x, [&](int octet, const Octet& raw) {
    sum += activated(raw, heads.value_affine, octet).dot(Octet::of_floats(heads.to_ownership + 8 * octet));
  });
  logits.ownership[threadIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(kBoardThreads)
    find_logits(const __grid_constant__ HeadsArguments heads) {
  const int job = blockIdx.x % kHeadJobs;
  if (job == kPolicyJob)
    prefetch(heads.to_policy_bias), prefetch(heads.to_pass[0]), prefetch(heads.to_pass[1]);
  if (job == kValueJob) prefetch(heads.to_hidden), prefetch(heads.to_values);
  for_each_board<kHeadJobs>(heads.batch, [&](int index, Image board) {
    if (job == kPolicyJob) find_policy(heads, board, heads.logits[index]);
    if (job == kValueJob) find_values(heads, board, heads.logits[index]);
    if (job == kOwnershipJob) find_ownership(heads, board, heads.logits[index]);
  });
}

}  // namespace warpfuse::go
