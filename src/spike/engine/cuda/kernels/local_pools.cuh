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

WARPFUSE_INLINE void merge_word(LocalPool& pool, int word, bool is_max, int32_t value) {
  int32_t* sum = reinterpret_cast<int32_t*>(&pool.sums) + word;
  is_max ? atomicMax(sum, value) : atomicAdd(sum, value);
}

/// Each tile sums its neurons, and each of its lanes then takes other words to the pool. The whole warp calls
/// it.
template <bool IsLast>
WARPFUSE_INLINE void add_to_pools(LocalPool& pool, bool is_member, const PoolSums<int32_t>& own) {
  const auto sums = reinterpreted<SumWords>(own);
  const int lane = threadIdx.x % kLanes;
  const auto merge_words = [&](int first, int end, bool is_max) {
    int32_t mine = 0;
#pragma unroll
    for (int word = first; word < end; ++word) {
      if (!needs_word(word, IsLast)) continue;
      int32_t value = sums.words[word];
#pragma unroll
      for (int distance = 1; distance < kLanes; distance *= 2) {
        const int32_t other = __shfl_xor_sync(~0U, value, distance);
        value = is_max ? max(value, other) : wrapping_sum(value, other);
      }
      mine = lane == word - first ? value : mine;
    }
    if (is_member && mine != 0) merge_word(pool, first + lane, is_max, mine);
  };
  static_assert(kSummaries <= kLanes && kFirstMaxWord > kLanes && kFirstMaxWord <= 2 * kLanes);
  merge_words(0, kLanes, false);
  merge_words(kLanes, kFirstMaxWord, false);
  merge_words(kFirstMaxWord, SumWords::kCount, true);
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

// The rest is for the block's first warp.

WARPFUSE_INLINE SumWords* posts_of(const Member& member, int phase) {
  return member.tables.posted + int64_t{2 * member.team + phase} * member.tables.posts;
}

/// Calls `visit(first)` for each four words of which any is needed.
template <class Visit>
WARPFUSE_INLINE void for_needed_quads(bool is_last, Visit visit) {
#pragma unroll
  for (int i = 0; i < SumWords::kCount; i += 4) {
    if (is_last || needs_word(i, false) || needs_word(i + 1, false) || needs_word(i + 2, false) ||
        needs_word(i + 3, false))
      visit(i);
  }
}

WARPFUSE_INLINE void post_sums(const Member& member, int phase, bool is_last) {
  for (int i = lane_index(); i < member.plan.pools; i += kWarpThreads) {
    const LocalPool& pool = member.pools()[i];
    if (pool.plan.post == kAbsent) continue;
    const auto sums = reinterpreted<SumWords>(pool.sums);
    int32_t* to = posts_of(member, phase)[pool.plan.post].words;
    for_needed_quads(is_last, [&](int first) {
      const int32_t* from = sums.words + first;
      __stcg(reinterpret_cast<int4*>(to + first), int4{from[0], from[1], from[2], from[3]});
    });
  }
}

WARPFUSE_INLINE void import_sums(const Member& member, int phase, bool is_last) {
  for (int i = lane_index(); i < member.plan.imports; i += kWarpThreads) {
    const Import& import = member.tables.imports[member.plan.first_import + i];
    const int32_t* from = posts_of(member, phase)[__ldg(&import.post)].words;
    LocalPool& pool = member.pools()[__ldg(&import.local_pool)];
    for_needed_quads(is_last, [&](int first) {
      const int4 quad = read_shared(reinterpret_cast<const int4*>(from + first));
      const int32_t values[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
      for (int word = first; word < first + 4; ++word) {
        if (needs_word(word, is_last)) merge_word(pool, word, word >= kFirstMaxWord, values[word - first]);
      }
    });
  }
  __syncwarp();
}

struct WholeLayers {
  WARPFUSE_INLINE const Pool& operator()(int layer) const {
    return member.pools()[__ldg(member.tables.local_layers + member.rank * layers + layer)].state;
  }

  const Member& member;
  int layers;
};

/// Uses up the sums.
WARPFUSE_INLINE void update_pools(const View& view, const Member& member, int cycle, bool is_last) {
  for (int i = lane_index(); i < member.plan.pools; i += kWarpThreads) {
    LocalPool& pool = member.pools()[i];
    const PoolSums<int32_t> sums = pool.sums;
    update_pool(facts_of(member.tables, pool.plan.layer).params, pool.plan.is_whole_layer, pool.plan.units,
                pool.state, sums, cycle, is_last);
    pool.sums = {};
  }
  __syncwarp();
  for (int i = lane_index(); i < member.plan.pools; i += kWarpThreads) {
    LocalPool& pool = member.pools()[i];
    if (!pool.plan.is_own) continue;
    pool.surroundings = surroundings_of(facts_of(member.tables, pool.plan.layer).params, pool.plan.layer,
                                        pool.plan.is_whole_layer, pool.state, pool.gi_factor,
                                        WholeLayers{member, view.layers});
  }
}

WARPFUSE_INLINE void update_modulators(const View& view, const Member& member) {
  if (lane_index() == 0) {
    for_each_modulator([&](int layer, const LayerWords& words) {
      modulate(reinterpreted<LayerFacts>(words).params, layer, member.head().modulators,
               WholeLayers{member, view.layers});
    });
  }
  __syncwarp();
}

}  // namespace warpfuse::spike
