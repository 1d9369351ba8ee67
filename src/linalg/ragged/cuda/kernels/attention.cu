// Attention among the points of each image of a ragged batch, on any GPU since Turing. With heads this narrow
// the exponentials take longer than the products, so Hopper would gain little from instructions of its own.
//
// A block has some queries of one head of one image, in registers. Keys and values pass through two stages of
// shared memory, and scores never leave the registers. Each query's are measured from a level, which the
// tensor cores subtract, and which is raised only when a weight would otherwise grow large.
// The barrier of a step says both that its stage has arrived and that the other may be overwritten.
//
// Generated before this file: kShape.
#include "linalg/cuda/fragment.cuh"
#include "linalg/cuda/kernels/swizzle.cuh"
#include "linalg/cuda/mma.cuh"
#include "linalg/ragged/cuda/kernels/octet.cuh"

namespace warpfuse::ragged {

constexpr int kKeySize = kShape.key_slabs * kSlabChannels;
constexpr int kValueSize = kShape.value_slabs * kSlabChannels;
constexpr int kStagedSlabBytes = kShape.keys * kRowBytes;
constexpr float kNoScore = -1e30F;
/// Weights stay below 2 to this power, which is well inside fp16.
constexpr float kHeadroom = 10;

WARPFUSE_INLINE uint32_t stage_of(int step) { return shared_base() + step % 2 * kShape.stage_bytes(); }

/// One head of one image.
struct Head {
  const AttentionArguments& arguments;
  Image image;
  int index;

  WARPFUSE_INLINE int key_head() const { return index / (arguments.query_heads / arguments.key_heads); }
  WARPFUSE_INLINE int key_slab() const { return (arguments.query_heads + key_head()) * kShape.key_slabs; }
  WARPFUSE_INLINE int value_slab() const {
    return (arguments.query_heads + arguments.key_heads) * kShape.key_slabs + key_head() * kShape.value_slabs;
  }

  /// Of a lane's pair of channels in a tensor. Eight points on, the swizzle is the same.
  WARPFUSE_INLINE int64_t pair_offset(int point, int eights, int slab, int octet) const {
    return (slab + octet / 4) * arguments.batch.slab_bytes + 8 * eights * kRowBytes +
           ((octet_offset(image.first_row + point, 0) + lane_column() * sizeof(Half)) ^
            octet % 4 * kOctetBytes);
  }
};

/// Keys past the image's last are zeros, and so are their values.
WARPFUSE_INLINE void start_loading(const Head& head, int step) {
  constexpr int kRowsAtOnce = kShape.threads() / 4;
  static_assert(kRowsAtOnce % 8 == 0 && kShape.keys % 8 == 0, "a thread's rows are all swizzled alike");
  const Batch& batch = head.arguments.batch;
  const int row = threadIdx.x / 4, octet = threadIdx.x % 4;
  const uint32_t to = stage_of(step) + octet_offset(row, octet);
  const char* from =
      head.arguments.input + octet_offset(head.image.first_row + row, octet) + step * kStagedSlabBytes;
#pragma unroll
  for (int slab = 0; slab < kShape.key_slabs + kShape.value_slabs; ++slab) {
    const int source =
        slab < kShape.key_slabs ? head.key_slab() + slab : head.value_slab() + slab - kShape.key_slabs;
#pragma unroll
    for (int pass = 0; pass < kShape.keys; pass += kRowsAtOnce) {
      if (pass + kRowsAtOnce > kShape.keys && pass + row >= kShape.keys) continue;
      start_chunk_copy(to + slab * kStagedSlabBytes + pass * kRowBytes,
                       from + source * batch.slab_bytes + pass * kRowBytes,
                       step * kShape.keys + pass + row < head.image.rows);
    }
  }
  end_copy_group();
}

/// A warp's queries, and what they have gathered.
class Queries {
 public:
  WARPFUSE_INLINE Queries(const Head& head, int first) : head_(head), first_(first + lane_row()) {
    for_each_pair<kShape.strips, kKeySize>([&](int strip, int octet, int half) {
      const int64_t offset = head.pair_offset(first_, 2 * strip + half, head.index * kShape.key_slabs, octet);
      queries_.pair[strip][octet][half] =
          __ldcg(reinterpret_cast<const HalfPair*>(head.arguments.input + offset));
    });
  }

  /// Only the last step has fewer `keys` than a stage.
  template <bool IsLast>
  WARPFUSE_INLINE void attend(uint32_t stage, int keys, bool is_first) {
    Scores scores;
    for_each_pair<kShape.strips, kShape.keys>([&](int strip, int octet, int half) {
      scores.pair[strip][octet][half] = {offsets_[strip][half], offsets_[strip][half]};
    });
    const uint32_t own_key = stage + octet_offset(lane_index() % 8, lane_index() / 8);
#pragma unroll
    for (int key = 0; key < kShape.keys; key += 8) {
#pragma unroll
      for (int slab = 0; slab < kShape.key_slabs; ++slab) {
        HalfPair cores[4];
        load_cores(cores, own_key + slab * kStagedSlabBytes + key * kRowBytes);
#pragma unroll
        for (int i = 0; i < 2 * kShape.strips; ++i) {
          const int strip = i % kShape.strips, slice = i / kShape.strips;
          mma(scores.from(strip, key), queries_.block(strip, slab * kSlabChannels + 16 * slice),
              cores + 2 * slice);
        }
      }
    }
    if constexpr (IsLast) {
      for_each_pair<kShape.strips, kShape.keys>([&](int strip, int octet, int half) {
        if (8 * octet + lane_column() >= keys) scores.pair[strip][octet][half].x = kNoScore;
        if (8 * octet + lane_column() + 1 >= keys) scores.pair[strip][octet][half].y = kNoScore;
      });
    }
    bool is_too_high = is_first;
#pragma unroll
    for (int i = 0; i < 2 * kShape.strips; ++i) is_too_high |= highest_of(scores, i / 2, i % 2) > kHeadroom;
    if (__any_sync(~0U, is_too_high)) move_levels(scores, is_first);

    const uint32_t own_value =
        stage + kShape.key_slabs * kStagedSlabBytes + octet_offset(lane_index() % 16, lane_index() / 16);
#pragma unroll
    for (int key = 0; key < kShape.keys; key += 16) {
      if (IsLast && key >= keys) break;
      Fragment<kShape.strips, 16> weights;
      for_each_pair<kShape.strips, 16>([&](int strip, int octet, int half) {
        const auto [first, second] = scores.values(strip, key / 8 + octet, half);
        weights.pair[strip][octet][half] = pack(approximate_exp2(first), approximate_exp2(second));
      });
#pragma unroll
      for (int col = 0; col < kValueSize; col += 16) {
        HalfPair cores[4];
        load_cores<true>(cores, (own_value ^ col % kSlabChannels * sizeof(Half)) + key * kRowBytes +
                                    col / kSlabChannels * kStagedSlabBytes);
#pragma unroll
        for (int i = 0; i < 2 * kShape.strips; ++i)
          mma(sums_.from(i / 2, col + i % 2 * 8), weights.block(i / 2, 0), cores + i % 2 * 2);
      }
      const HalfPair ones[] = {kPairOfOnes, kPairOfOnes};
#pragma unroll
      for (int i = 0; i < kShape.strips; ++i) mma(sums_.from(i, kValueSize), weights.block(i, 0), ones);
    }
  }

  WARPFUSE_INLINE void store() const {
    for_each_pair<kShape.strips, kValueSize>([&](int strip, int octet, int half) {
      if (first_ + 16 * strip + 8 * half >= head_.image.rows) return;
      const float share = approximate_inverse(sums_.values(strip, kValueSize / 8, half).x);
      const auto [first, second] = sums_.values(strip, octet, half);
      const int64_t offset =
          head_.pair_offset(first_, 2 * strip + half, head_.index * kShape.value_slabs, octet);
      global_as<HalfPair>(head_.arguments.output + offset) = pack(first * share, second * share);
    });
  }

 private:
  using Scores = Accumulator<kShape.strips, kShape.keys>;

  /// Of those that the lane has.
  static WARPFUSE_INLINE float highest_of(const Scores& scores, int strip, int half) {
    float highest = kNoScore;
#pragma unroll
    for (const auto& pairs : scores.pair[strip])
      highest = fmaxf(highest, fmaxf(pairs[half].x, pairs[half].y));
    return highest;
  }

  /// To each query's highest score, unless its level is above that already.
  WARPFUSE_INLINE void move_levels(Scores& scores, bool is_first) {
#pragma unroll
    for (int i = 0; i < 2 * kShape.strips; ++i) {
      const int strip = i / 2, half = i % 2;
      const float highest =
          quad_reduce(highest_of(scores, strip, half), [](float a, float b) { return fmaxf(a, b); });
      const float rise = is_first ? highest : fmaxf(highest, 0);
      const float fade = is_first ? 0 : approximate_exp2(-rise);
      offsets_[strip][half] -= rise;
#pragma unroll
      for (auto& pairs : scores.pair[strip]) pairs[half].x -= rise, pairs[half].y -= rise;
#pragma unroll
      for (auto& pairs : sums_.pair[strip]) pairs[half].x *= fade, pairs[half].y *= fade;
    }
  }

  const Head& head_;
  int first_;
  Fragment<kShape.strips, kKeySize> queries_;
  /// The negated levels of the lane's two rows of each strip.
  float offsets_[kShape.strips][2] = {};
  /// The weighted values and then, from values of one, the weights' total.
  Accumulator<kShape.strips, kValueSize + 8> sums_ = {};
};

WARPFUSE_INLINE void attend(const Head& head, int first_query) {
  const auto await_stage = [] {
    await_copy_groups<0>();
    __syncthreads();
  };
  start_loading(head, 0);
  first_query += warp_index() * 16 * kShape.strips;
  const bool has_queries = first_query < head.image.rows;
  Queries queries(head, first_query);
  const int last = (head.image.rows - 1) / kShape.keys;
#pragma unroll 1
  for (int step = 0; step < last; ++step) {
    await_stage();
    start_loading(head, step + 1);
    if (has_queries) queries.attend<false>(stage_of(step), kShape.keys, step == 0);
  }
  await_stage();
  if (has_queries) {
    queries.attend<true>(stage_of(last), head.image.rows - last * kShape.keys, last == 0);
    queries.store();
  }
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(kShape.threads(), kShape.blocks_per_sm)
    attention(const __grid_constant__ AttentionArguments arguments) {
  allow_next_kernel();
  const uint32_t blocks_per_image = arguments.query_heads * arguments.blocks_per_head;
  const int images = arguments.batch.counts->images;
  const uint32_t own = blockIdx.x % blocks_per_image;
  const int first_query = own % arguments.blocks_per_head * kShape.queries();
#pragma unroll 1
  for (int image = blockIdx.x / blocks_per_image; image < images; image += gridDim.x / blocks_per_image) {
    const Head head{arguments, arguments.batch.images[image],
                    static_cast<int>(own / arguments.blocks_per_head)};
    await_earlier_kernels();
    if (first_query < head.image.rows) attend(head, first_query);
  }
}

}  // namespace warpfuse::ragged
