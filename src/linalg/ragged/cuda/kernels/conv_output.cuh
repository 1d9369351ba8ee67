// A convolution's epilogue. pack_weights orders each slab's columns so that the eight sums which a lane has
// of a row are one octet, and so results go from registers straight to global memory.
#pragma once

#include "linalg/ragged/cuda/kernels/conv_input.cuh"

namespace warpfuse::ragged {

class Output {
 public:
  /// `corner` is that of the warp's part of a tile. Starts loading, so earlier kernels must have finished.
  WARPFUSE_INLINE Output(const ConvArguments& arguments, Tile corner, int rows)
      : arguments_(arguments),
        first_slab_(corner.slab / kSumsPerOutput),
        slabs_((arguments.sum_slabs - corner.slab) / kSumsPerOutput),
        offset_(arguments.batch.offset(corner.row + lane_row(), 4 * first_slab_ + lane_index() % 4)) {
    if constexpr (kEpilogue.rotates || kEpilogue.adds_image_bias) {
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        points_[i] = point_at(arguments.batch, corner.row + lane_row() + 8 * i, rows);
    }
    if (kEpilogue.stores_activated && lane_index() < min(kSlabs, slabs_)) {
      prefetch_to_l1(arguments.scale + (first_slab_ + lane_index()) * kSlabChannels);
      prefetch_to_l1(arguments.shift + (first_slab_ + lane_index()) * kSlabChannels);
    }
#pragma unroll
    for (int slab = 0; slab < kSlabsAhead; ++slab) load_residuals(slab);
  }

  WARPFUSE_INLINE void store(const Sums& sums) {
    float norms[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      norms[i] =
          !kEpilogue.normalizes
              ? 1
              : approximate_inverse_sqrt(quad_sum(sums.squares[i / 2][i % 2]) * arguments_.inverse_channels +
                                         arguments_.epsilon);
    }
#pragma unroll
    for (int slab = 0; slab < kSlabs; ++slab) {
      if (slab >= slabs_) return;
      const int channel = (first_slab_ + slab) * kSlabChannels + lane_index() % 4 * 8;
      Octet scale, shift;
      if constexpr (kEpilogue.stores_activated) {
        scale = Octet::of_floats(opaque(arguments_.scale) + channel);
        shift = Octet::of_floats(opaque(arguments_.shift) + channel);
      }
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        Octet raw = octet_of(sums, i, kSumsPerOutput * slab) * norms[i];
        if (kEpilogue.rotates && first_slab_ + slab < arguments_.turning_slabs)
          raw = rotated(raw, points_[i], Octet::of_floats(opaque(arguments_.turns) + channel));
        if constexpr (kEpilogue.is_gated) {
          const Octet gate = octet_of(sums, i, 2 * slab + 1) * norms[i];
          raw = Octet::of([&](int c) { return activate<Activation::kSiLU, GpuFunctions>(raw[c]) * gate[c]; });
        }
        if constexpr (kEpilogue.adds_image_bias) {
          raw = raw + Octet::of_floats(opaque(arguments_.image_bias) +
                                       points_[i].image * arguments_.bias_stride + channel);
        }
        if constexpr (kEpilogue.adds_residual)
          raw = raw + Octet::of_halves(residuals_[slab % kSlabsAhead][i]);
        if constexpr (kEpilogue.stores_raw) raw.store(arguments_.raw + offset(slab, i));
        if constexpr (kEpilogue.stores_activated)
          raw.activated<kEpilogue.activation>(scale, shift).store(arguments_.activated + offset(slab, i));
      }
      if (slab + kSlabsAhead < kSlabs) load_residuals(slab + kSlabsAhead);
    }
  }

 private:
  static constexpr ConvEpilogue kEpilogue = kShape.epilogue;
  static constexpr int kSumsPerOutput = kEpilogue.is_gated ? 2 : 1;
  static_assert(kShape.tile_slabs % kSumsPerOutput == 0);
  /// A lane has an octet in each of so many slabs, and in so many rows that are 8 apart.
  static constexpr int kSlabs = kShape.tile_slabs / kSumsPerOutput;
  static constexpr int kRows = 2 * kShape.strips;
  /// Residuals are loaded as far ahead as there are registers for.
  static constexpr int kSlabsThatFit = (kShape.free_registers() - 4) / (4 * kRows);
  static constexpr int kSlabsAhead = kSlabsThatFit < 1 ? 1 : kSlabsThatFit < kSlabs ? kSlabsThatFit : kSlabs;

  static WARPFUSE_INLINE Octet octet_of(const Sums& sums, int row, int slab) {
    return Octet::of([&](int c) {
      const float2 pair = sums.products.values(row / 2, 4 * slab + c / 2, row % 2);
      return c % 2 == 0 ? pair.x : pair.y;
    });
  }

  static WARPFUSE_INLINE Octet rotated(const Octet& pairs, Point point, const Octet& turns) {
    Octet result;
#pragma unroll
    for (int c = 0; c < 8; c += 2) {
      float sine, cosine;
      __sincosf(point.x * turns[c] + point.y * turns[c + 1], &sine, &cosine);
      result.values[c] = pairs[c] * cosine - pairs[c + 1] * sine;
      result.values[c + 1] = pairs[c] * sine + pairs[c + 1] * cosine;
    }
    return result;
  }

  WARPFUSE_INLINE int64_t offset(int slab, int row) const {
    return offset_ + slab * arguments_.batch.slab_bytes + 8 * row * kRowBytes;
  }

  WARPFUSE_INLINE void load_residuals(int slab) {
    if (kEpilogue.adds_residual && slab < slabs_) {
#pragma unroll
      for (int i = 0; i < kRows; ++i)
        residuals_[slab % kSlabsAhead][i] = load_octet(arguments_.residual + offset(slab, i));
    }
  }

  const ConvArguments& arguments_;
  int first_slab_;
  /// From the first to the tensor's last.
  int slabs_;
  int64_t offset_;
  Point points_[kRows];
  uint4 residuals_[kSlabsAhead][kRows];
};

}  // namespace warpfuse::ragged
