// A block's copies of the pools that it needs, and of the modulators. All blocks that have one update it
// alike.
#pragma once

#include "spike/engine/cuda/kernels/team.cuh"

namespace warpfuse::spike {

inline constexpr int kFirstMaxWord = SumWords::kCount - kSummaries;
inline constexpr int kFirstMeanWord = kFirstMaxWord - kSummaries;

WARPFUSE_INLINE constexpr bool needs_word(int word, bool is_last) {
  return word < kFirstMeanWord  ? true
         : word < kFirstMaxWord ? needs_mean(word - kFirstMeanWord, is_last)
                                : word < SumWords::kCount && needs_max(word - kFirstMaxWord, is_last);
}

/// The `n`th that is needed from `first` up to `end`, or `end`.
WARPFUSE_INLINE constexpr int needed_word(int first, int end, int n, bool is_last) {
  for (int word = first; word < end; ++word) {
    if (needs_word(word, is_last) && n-- == 0) return word;
  }
  return end;
}

WARPFUSE_INLINE void merge_word(void* sums, int word, bool is_max, int32_t value) {
  int32_t* sum = static_cast<int32_t*>(sums) + word;
  if (value != 0) is_max ? atomicMax(sum, value) : atomicAdd(sum, value);
}

/// Of two lanes `distance` apart, the lower gets what they have of `low`, and the upper what they have of
/// `high`.
template <bool IsMax>
WARPFUSE_INLINE int32_t folded(int32_t low, int32_t high, int distance) {
  const bool is_upper = (threadIdx.x & distance) != 0;
  const int32_t kept = is_upper ? high : low, given = __shfl_xor_sync(~0U, is_upper ? low : high, distance);
  return IsMax ? max(kept, given) : wrapping_sum(kept, given);
}

/// What a neuron adds to its layer as a whole, and to its pool.
struct Shares {
  SumWords layer;
  SumWords pool;
};

/// Merges the needed words from the `Skipped`th on, four at a time. A tile's lanes fold them so that each of
/// its lower four is left with one for the layer, and each of the upper with one for the pool. The whole warp
/// calls it.
template <bool IsMax, bool IsLast, int Skipped = 0>
WARPFUSE_INLINE void merge_shares(const Member& member, const LocalTile& to, const Shares& shares) {
  constexpr int kFirst = IsMax ? kFirstMaxWord : 0, kEnd = IsMax ? SumWords::kCount : kFirstMaxWord;
  constexpr int a = needed_word(kFirst, kEnd, Skipped, IsLast),
                b = needed_word(kFirst, kEnd, Skipped + 1, IsLast),
                c = needed_word(kFirst, kEnd, Skipped + 2, IsLast),
                d = needed_word(kFirst, kEnd, Skipped + 3, IsLast);
  if constexpr (a < kEnd) {
    const auto of_four_lanes = [](const SumWords& own) {
      const int32_t low = folded<IsMax>(own.words[a], b < kEnd ? own.words[b] : 0, 1),
                    high = c < kEnd ? folded<IsMax>(own.words[c], d < kEnd ? own.words[d] : 0, 1) : 0;
      return folded<IsMax>(low, high, 2);
    };
    const int32_t of_layer = of_four_lanes(shares.layer);
    const int32_t total =
        folded<IsMax>(of_layer, IsMax || !kHasPools ? of_layer : of_four_lanes(shares.pool), 4);
    const int lane = threadIdx.x % kLanes, word = (a | b << 8 | c << 16 | d << 24) >> lane % 4 * 8 & 0xff;
    if (lane < 4 || (kHasPools && to.pool != to.layer))
      merge_word(&member.pools()[lane < 4 ? to.layer : to.pool].sums, word, IsMax, total);
    merge_shares<IsMax, IsLast, Skipped + 4>(member, to, shares);
  }
}

template <class T>
WARPFUSE_INLINE void copy_by_block(T& to, const T& from) {
  for (int i = threadIdx.x; i < sizeof(T) / sizeof(float); i += blockDim.x)
    reinterpret_cast<float*>(&to)[i] = reinterpret_cast<const float*>(&from)[i];
}

WARPFUSE_INLINE void load_pools(const View& view, const Member& member, int datum) {
  for (int i = threadIdx.x; i < member.plan.pools; i += blockDim.x) {
    const LocalPoolPlan plan = member.tables.pools[member.plan.first_pool + i];
    member.pools()[i] = {
        view.pools_of(datum)[plan.pool], {}, {}, plan, view.layer_means[plan.layer].gi_factor};
  }
  copy_by_block(member.head().modulators, view.modulators[datum]);
}

WARPFUSE_INLINE void store_pools(const View& view, const Member& member, int datum) {
  for (int i = threadIdx.x; i < member.plan.pools; i += blockDim.x) {
    const LocalPool& pool = member.pools()[i];
    if (pool.plan.is_first) view.pools_of(datum)[pool.plan.pool] = pool.state;
  }
  if (kModulators > 0 && member.rank == 0) copy_by_block(view.modulators[datum], member.head().modulators);
}

/// Adds the block's part of the sums that it shares to the team's.
WARPFUSE_INLINE void post_sums(const Member& member, SumWords* posts) {
  for (int i = threadIdx.x / kLanes; i < member.plan.pools; i += blockDim.x / kLanes) {
    const LocalPool& pool = member.pools()[i];
    const int post = pool.plan.post;
#pragma unroll
    for (int first = 0; first < SumWords::kCount; first += kLanes) {
      const int word = first + threadIdx.x % kLanes;
      const int32_t value = word < SumWords::kCount ? reinterpret_cast<const int32_t*>(&pool.sums)[word] : 0;
      if (post != kAbsent) merge_word(posts + post, word, word >= kFirstMaxWord, value);
    }
  }
}

// The rest is for the warps that see to the pools.

WARPFUSE_INLINE PoolSums<int32_t> posted_sums(const SumWords& posted) {
  SumWords sums;
#pragma unroll
  for (int i = 0; i < SumWords::kCount; i += 4) {
    const int4 quad = read_shared(reinterpret_cast<const int4*>(posted.words + i));
    sums.words[i] = quad.x, sums.words[i + 1] = quad.y, sums.words[i + 2] = quad.z,
    sums.words[i + 3] = quad.w;
  }
  return reinterpreted<PoolSums<int32_t>>(sums);
}

struct WholeLayers {
  WARPFUSE_INLINE const Pool& operator()(int layer) const {
    return member.pools()[__ldg(member.tables.local_layers + member.rank * layers + layer)].state;
  }

  const Member& member;
  int layers;
};

/// Uses up the sums.
WARPFUSE_INLINE void update_pools(const View& view, const Member& member, const SumWords* posts, int cycle,
                                  bool is_last) {
  for (int i = threadIdx.x; i < member.plan.pools; i += member.pool_threads()) {
    LocalPool& pool = member.pools()[i];
    PoolSums<int32_t> sums = pool.sums;
    if (pool.plan.post != kAbsent) sums = posted_sums(posts[pool.plan.post]);
    update_pool(facts_of(member.tables, pool.plan.layer).params, pool.plan.is_whole_layer, pool.plan.units,
                pool.state, sums, cycle, is_last);
    pool.sums = {};
  }
  member.synchronize_pool_warps();
  for (int i = threadIdx.x; i < member.plan.pools; i += member.pool_threads()) {
    LocalPool& pool = member.pools()[i];
    if (!pool.plan.is_own) continue;
    pool.surroundings = surroundings_of(facts_of(member.tables, pool.plan.layer).params, pool.plan.layer,
                                        pool.plan.is_whole_layer, pool.state, pool.gi_factor,
                                        WholeLayers{member, view.layers});
  }
}

/// For one thread.
WARPFUSE_INLINE void update_modulators(const View& view, const Member& member) {
  for_each_modulator([&](int layer, const LayerWords& words) {
    modulate(reinterpreted<LayerFacts>(words).params, layer, member.head().modulators,
             WholeLayers{member, view.layers});
  });
}

}  // namespace warpfuse::spike
