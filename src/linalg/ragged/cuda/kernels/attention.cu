// Attention among the points of each image of a ragged batch, on any GPU since Turing. With heads this narrow
// the exponentials take longer than the products, so Hopper would gain little from instructions of its own.
//
// A block has some queries of one head of one image, in registers. Keys and values pass through two stages of
// shared memory, and scores never leave the registers: each step's are weighted against the largest so far.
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
/// Below any score, and yet finite when it is scaled.
constexpr float kNoScore = -1e30F;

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

  /// Of a lane's pair of channels in a tensor.
  WARPFUSE_INLINE int64_t pair_offset(int point, int octet) const {
    return arguments.batch.offset(image.first_row + point, octet) + lane_column() * sizeof(Half);
  }
};

/// Keys past the image's last are zeros, and so are their values.
template <int Slabs>
WARPFUSE_INLINE void start_loading(uint32_t to, const Head& head, int first_slab, int first_key) {
  constexpr int kRowsAtOnce = kShape.threads() / 4;
  const int octet = threadIdx.x % 4;
#pragma unroll
  for (int pass = 0; pass < kShape.keys; pass += kRowsAtOnce) {
    const int row = pass + threadIdx.x / 4;
    if (row >= kShape.keys) return;
#pragma unroll
    for (int slab = 0; slab < Slabs; ++slab) {
      const int64_t from = head.arguments.batch.offset(head.image.first_row + first_key + row,
                                                       4 * (first_slab + slab) + octet);
      start_chunk_copy(to + slab * kStagedSlabBytes + octet_offset(row, octet), head.arguments.input + from,
                       first_key + row < head.image.rows);
    }
  }
}

/// A warp's queries, and what they have gathered.
class Queries {
 public:
  WARPFUSE_INLINE Queries(const Head& head, int first) : head_(head), first_(first + lane_row()) {
    for_each_pair<kShape.strips, kKeySize>([&](int strip, int octet, int half) {
      const int64_t offset = head.pair_offset(point(strip, half), 4 * head.index * kShape.key_slabs + octet);
      queries_.pair[strip][octet][half] =
          __ldcg(reinterpret_cast<const HalfPair*>(head.arguments.input + offset));
      peaks_[strip][half] = kNoScore;
    });
  }

  /// Only the last step has fewer `keys` than a stage.
  template <bool IsLast>
  WARPFUSE_INLINE void attend(uint32_t stage, int keys) {
    Accumulator<kShape.strips, kShape.keys> scores = {};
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
    raise_peaks(scores);

    const uint32_t own_value =
        stage + kShape.key_slabs * kStagedSlabBytes + octet_offset(lane_index() % 16, lane_index() / 16);
#pragma unroll
    for (int key = 0; key < kShape.keys; key += 16) {
      if (IsLast && key >= keys) break;
      Fragment<kShape.strips, 16> weights;
      for_each_pair<kShape.strips, 16>([&](int strip, int octet, int half) {
        const auto [first, second] = scores.values(strip, key / 8 + octet, half);
        weights.pair[strip][octet][half] =
            pack(weight_of(first, strip, half), weight_of(second, strip, half));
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
      if (point(strip, half) >= head_.image.rows) return;
      const float share = approximate_inverse(sums_.values(strip, kValueSize / 8, half).x);
      const auto [first, second] = sums_.values(strip, octet, half);
      const int64_t offset =
          head_.pair_offset(point(strip, half), 4 * head_.index * kShape.value_slabs + octet);
      global_as<HalfPair>(head_.arguments.output + offset) = pack(first * share, second * share);
    });
  }

 private:
  WARPFUSE_INLINE int point(int strip, int half) const { return first_ + 16 * strip + 8 * half; }

  WARPFUSE_INLINE float weight_of(float score, int strip, int half) const {
    return approximate_exp2(score * head_.arguments.log2_scale - peaks_[strip][half]);
  }

  WARPFUSE_INLINE void raise_peaks(const Accumulator<kShape.strips, kShape.keys>& scores) {
#pragma unroll
    for (int i = 0; i < 2 * kShape.strips; ++i) {
      const int strip = i / 2, half = i % 2;
      float highest = kNoScore;
#pragma unroll
      for (int octet = 0; octet < kShape.keys / 8; ++octet)
        highest =
            fmaxf(highest, fmaxf(scores.values(strip, octet, half).x, scores.values(strip, octet, half).y));
      highest = quad_reduce(highest, [](float a, float b) { return fmaxf(a, b); });
      const float peak = fmaxf(peaks_[strip][half], highest * head_.arguments.log2_scale);
      const float fade = approximate_exp2(peaks_[strip][half] - peak);
      peaks_[strip][half] = peak;
#pragma unroll
      for (auto& pairs : sums_.pair[strip]) pairs[half].x *= fade, pairs[half].y *= fade;
    }
  }

  const Head& head_;
  int first_;
  Fragment<kShape.strips, kKeySize> queries_;
  /// Of the scaled scores in the lane's two rows of each strip.
  float peaks_[kShape.strips][2];
  /// The weighted values and then, from values of one, the weights' total.
  Accumulator<kShape.strips, kValueSize + 8> sums_ = {};
};

WARPFUSE_INLINE void attend(const Head& head, int first_query) {
  const auto stage = [](int step) { return shared_base() + step % 2 * kShape.stage_bytes(); };
  const auto load = [&](int step) {
    start_loading<kShape.key_slabs>(stage(step), head, head.key_slab(), step * kShape.keys);
    start_loading<kShape.value_slabs>(stage(step) + kShape.key_slabs * kStagedSlabBytes, head,
                                      head.value_slab(), step * kShape.keys);
    end_copy_group();
  };
  const auto await_stage = [] {
    await_copy_groups<0>();
    __syncthreads();
  };
  load(0);
  first_query += warp_index() * 16 * kShape.strips;
  const bool has_queries = first_query < head.image.rows;
  Queries queries(head, first_query);
  const int last = (head.image.rows - 1) / kShape.keys;
#pragma unroll 1
  for (int step = 0; step < last; ++step) {
    await_stage();
    load(step + 1);
    if (has_queries) queries.attend<false>(stage(step), kShape.keys);
  }
  await_stage();
  if (has_queries) {
    queries.attend<true>(stage(last), head.image.rows - last * kShape.keys);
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
