// What a convolution's kernel is compiled for, what follows from that, and its arguments. The host reads this
// too.
#pragma once

#include "linalg/ragged/cuda/kernels/layout.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::ragged {

/// What becomes of a point's sums, in this order.
struct ConvEpilogue {
  /// Divides them by the root mean square of the point's input. Only with one tap.
  bool normalizes;
  /// Turns pairs of them by angles that grow with x and y.
  bool rotates;
  /// Makes one slab of each two: silu(first) * second.
  bool is_gated;
  bool adds_image_bias;
  bool adds_residual;
  bool stores_raw;
  /// activation(scale * raw + shift), channel by channel.
  bool stores_activated;
  linalg::Activation activation;

  bool operator==(const ConvEpilogue&) const = default;
};

struct ConvTiling {
  /// Those that multiply, in fours. Each has so many strips of 16 rows, and all the tile's slabs of sums.
  int warps;
  int strips;
  int tile_slabs;
  /// Of the input, in one step. A tile's steps take these through all taps, and then the next.
  int step_slabs;
  int blocks_per_sm;
  /// On Hopper so many blocks of a cluster may have one tile, and each sum over a part of the input's slabs.
  int splits;
  /// On Hopper: a block loads the weights of its columns once, and has a stage for each step's slabs with all
  /// their taps.
  bool keeps_weights;
  int weight_stages;
  int input_stages;

  bool operator==(const ConvTiling&) const = default;
};

inline constexpr int kStripRows = 16;
/// In shared memory each slab of input starts with zeros, which stand for all that is outside an image.
inline constexpr int kZeroBytes = 2 * kRowBytes;
inline constexpr int kBarrierBytes = 8;

struct ConvShape : ConvTiling {
  bool is_hopper;
  /// Of the square window.
  int size;
  /// The rows on either side of a tile that its windows may reach. It is even, which keeps the swizzle.
  int halo;
  ConvEpilogue epilogue;

  WARPFUSE_INLINE constexpr int taps() const { return size * size; }
  WARPFUSE_INLINE constexpr int tile_rows() const { return warps * strips * kStripRows; }

  WARPFUSE_INLINE constexpr int tile_cols() const { return tile_slabs * kSlabChannels; }
  WARPFUSE_INLINE constexpr int stage_taps() const { return keeps_weights ? taps() : 1; }

  /// On Hopper one more warpgroup loads.
  WARPFUSE_INLINE constexpr int threads() const { return 32 * (warps + (is_hopper ? 4 : 0)); }

  /// Of a thread at the launch and then, on Hopper, of one that loads and of one that multiplies.
  WARPFUSE_INLINE constexpr int launch_registers() const {
    return 65536 / (threads() * blocks_per_sm) / 8 * 8;
  }
  WARPFUSE_INLINE constexpr int loader_registers() const { return launch_registers() > 128 ? 40 : 32; }
  WARPFUSE_INLINE constexpr int math_registers() const {
    if (launch_registers() > 255) return 255;
    if (!is_hopper) return launch_registers();
    return (launch_registers() + (launch_registers() - loader_registers()) * 4 / warps) / 8 * 8;
  }
  WARPFUSE_INLINE constexpr int sum_registers() const { return strips * tile_cols() / 2; }
  /// Of the operands that are loaded together: half a step's input or, without wgmma, all of a slice's.
  WARPFUSE_INLINE constexpr int operand_registers() const {
    return is_hopper ? 4 * strips * step_slabs : 4 * strips + tile_cols() / 4;
  }
  /// Beside the sums, two sets of operands, and some for addresses and counters.
  WARPFUSE_INLINE constexpr int free_registers() const {
    return math_registers() - sum_registers() - 2 * operand_registers() - 36;
  }

  // Shared memory has the weights' stages and the input's. On Hopper the sums that other blocks send come
  // next, and then the barriers.
  WARPFUSE_INLINE constexpr int weight_slab_bytes() const { return tile_slabs * kSlabChannels * kRowBytes; }
  WARPFUSE_INLINE constexpr int weight_stage_bytes() const {
    return stage_taps() * step_slabs * weight_slab_bytes();
  }
  WARPFUSE_INLINE constexpr int loaded_bytes() const { return (tile_rows() + 2 * halo) * kRowBytes; }
  WARPFUSE_INLINE constexpr int zero_bytes() const { return size > 1 ? kZeroBytes : 0; }
  WARPFUSE_INLINE constexpr int input_slab_bytes() const { return zero_bytes() + loaded_bytes(); }
  WARPFUSE_INLINE constexpr int input_stage_bytes() const { return step_slabs * input_slab_bytes(); }
  WARPFUSE_INLINE constexpr int warp_sums_bytes() const { return 32 * sum_registers() * 4; }

  WARPFUSE_INLINE constexpr int inputs_offset() const { return weight_stages * weight_stage_bytes(); }
  WARPFUSE_INLINE constexpr int received_offset() const {
    return inputs_offset() + input_stages * input_stage_bytes();
  }
  WARPFUSE_INLINE constexpr int barriers_offset() const {
    return received_offset() + ceil_div(warps, splits) * (splits - 1) * warp_sums_bytes();
  }
  WARPFUSE_INLINE constexpr int shared_bytes() const {
    return barriers_offset() + (is_hopper ? (2 * (weight_stages + input_stages) + 1) * kBarrierBytes : 0);
  }
};

/// Tensors are the addresses of their first rows. Arrays of floats have whole slabs, and are aligned to 16
/// bytes. What the epilogue does not use may be null.
struct ConvArguments {
  Batch batch;
  const char* input;
  int input_slabs;
  /// As pack_weights makes them.
  const char* weights;
  int sum_slabs;

  /// The mean square is the sum of squares times `inverse_channels`, plus `epsilon`.
  float inverse_channels;
  float epsilon;
  /// For each pair of sums in the first `turning_slabs`: its radians for each step in x, and in y.
  const float* turns;
  int turning_slabs;
  /// [image][bias_stride]
  const float* image_bias;
  int bias_stride;
  /// It may be `raw`.
  const char* residual;
  char* raw;
  const float* scale;
  const float* shift;
  char* activated;

  /// Starts with the last rows, which the L2 still has if the kernel before ended with them.
  bool goes_backwards;
};

}  // namespace warpfuse::ragged
