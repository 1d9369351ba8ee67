// A warp's part of one step of a product, from tiles in shared memory: with mma.sync, or with plain FMAs.
// Each calls `move_on` once, as soon as it has read all of the tiles, and that may begin the next step.
#pragma once

#include "linalg/cuda/kernels/operand_tile.cuh"
#include "linalg/cuda/kernels/strip_store.cuh"
#include "linalg/cuda/mma.cuh"

namespace warpfuse::linalg {

#define WARPFUSE_MMA_32(types, sum)                                     \
  asm volatile("mma.sync.aligned.m16n8k32.row.col." types               \
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : sum(d[0]), sum(d[1]), sum(d[2]), sum(d[3])             \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// d (16 x 8) += a (16 x 32 bytes) * b (32 bytes x 8). In bytes, the operands of every type are laid out
/// alike.
template <Type A, Type B>
WARPFUSE_INLINE void mma_of(SumOf<A>* d, const uint32_t* a, const uint32_t* b) {
  if constexpr (bytes_of(A) == 2) {
    static_assert(kHalfIsBfloat16 == (A == Type::kBf16));
    mma(d, a, b);
  } else if constexpr (A == Type::kF32) {
    mma_tf32(d, reinterpret_cast<const float*>(a), reinterpret_cast<const float*>(b));
  } else if constexpr (A == Type::kS8 && WARPFUSE_ARCH < 80) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+r"(d[i % 2 * 2]), "+r"(d[i % 2 * 2 + 1])
                   : "r"(a[i]), "r"(b[i / 2]));
    }
  } else if constexpr (A == Type::kS8) {
    WARPFUSE_MMA_32("s32.s8.s8.s32", "+r");
  } else if constexpr (A == Type::kE4m3 && B == Type::kE4m3) {
    WARPFUSE_MMA_32("f32.e4m3.e4m3.f32", "+f");
  } else if constexpr (A == Type::kE4m3) {
    WARPFUSE_MMA_32("f32.e4m3.e5m2.f32", "+f");
  } else if constexpr (B == Type::kE4m3) {
    WARPFUSE_MMA_32("f32.e5m2.e4m3.f32", "+f");
  } else {
    WARPFUSE_MMA_32("f32.e5m2.e5m2.f32", "+f");
  }
}

template <KernelShape Shape, class TileA, class TileB>
class TensorCoreProduct {
 public:
  /// The warp's first row and column in the tile.
  WARPFUSE_INLINE TensorCoreProduct(int row, int col)
      : a_offset_(lane_offset<TileA>(row + lane_index() / 8 % 2 * 8, lane_index() / 16)),
        b_offset_(lane_offset<TileB>(col + lane_index() / 16 * 8, lane_index() / 8 % 2)) {}

  WARPFUSE_INLINE void begin_step(uint32_t a, uint32_t b) { load(slices_[0], a, b, 0); }

  template <class Work>
  WARPFUSE_INLINE void add_step(Strip<Shape>* strips, uint32_t a, uint32_t b, Work&& move_on) {
    Strip<Shape> parts[Shape.strips()] = {};
#pragma unroll
    for (int i = 0; i < kSlices; ++i) {
      if (i + 1 < kSlices) load(slices_[(i + 1) % 2], a, b, i + 1);
      if (i + 1 == kSlices) move_on();
      multiply(Shape.adds_steps ? parts : strips, slices_[i % 2]);
    }
    if constexpr (Shape.adds_steps) {
#pragma unroll
      for (int i = 0; i < Shape.strips() * Strip<Shape>::kSums; ++i)
        strips[i / Strip<Shape>::kSums].sums[i % Strip<Shape>::kSums] +=
            parts[i / Strip<Shape>::kSums].sums[i % Strip<Shape>::kSums];
    }
  }

 private:
  static constexpr int kSliceBytes = 32;
  static constexpr int kSlices = Shape.step_bytes() / kSliceBytes;
  static_assert(kSlices % 2 == 0, "a step's last slice and the next step's first are held together");

  /// Four registers for each 16 rows.
  struct Slice {
    uint32_t a[Shape.strips()][4];
    uint32_t b[Shape.warp_cols() / 16][4];
  };

  /// Each 8 lanes point ldmatrix at the lines of 8 rows and half a slice.
  template <class Tile>
  static WARPFUSE_INLINE uint32_t lane_offset(int row, int half) {
    return Tile::kIsKMajor ? Tile::offset(row + lane_index() % 8, half * kChunkBytes)
                           : Tile::offset(half * 8 + lane_index() % 8, row * Tile::kElementBytes);
  }

  template <class Tile, int Blocks>
  static WARPFUSE_INLINE void load_blocks(uint32_t (&blocks)[Blocks][4], uint32_t address, int slice) {
#pragma unroll
    for (int i = 0; i < Blocks; ++i) {
      uint32_t* to = blocks[i];
      if constexpr (Tile::kIsKMajor) {
        load_cores(to, Tile::moved(address, 16 * i, kSliceBytes * slice));
      } else {
        static_assert(Tile::kElementBytes == 2, "ldmatrix transposes only 16 bits");
        load_cores<true>(to, Tile::moved(address, 16 * slice, kSliceBytes * i));
      }
      // The tensor cores would truncate. Only 3xTF32, whose numbers are already rounded, adds its steps.
      if constexpr (Shape.a_type == Type::kF32 && !Shape.adds_steps) {
#pragma unroll
        for (int j = 0; j < 4; ++j) to[j] = __float_as_uint(round_to_tf32(float_from_bits(to[j])));
      }
    }
  }

  WARPFUSE_INLINE void load(Slice& to, uint32_t a, uint32_t b, int slice) const {
    load_blocks<TileA>(to.a, a + a_offset_, slice);
    load_blocks<TileB>(to.b, b + b_offset_, slice);
  }

  static WARPFUSE_INLINE void multiply(Strip<Shape>* strips, const Slice& slice) {
#pragma unroll
    for (int col = 0; col < Shape.warp_cols(); col += 8) {
#pragma unroll
      for (int i = 0; i < Shape.strips(); ++i) {
        // Back and forth, so that each instruction can reuse an operand of the last.
        const int strip = col % 16 == 0 ? i : Shape.strips() - 1 - i;
        mma_of<Shape.a_type, Shape.b_type>(strips[strip].sums + col / 2, slice.a[strip],
                                           slice.b[col / 16] + col % 16 / 4);
      }
    }
  }

  uint32_t a_offset_;
  uint32_t b_offset_;
  Slice slices_[2];
};

/// A lane has the same results as on tensor cores, and takes four k at a time.
template <KernelShape Shape, class TileA, class TileB>
class FmaProduct {
 public:
  WARPFUSE_INLINE FmaProduct(int row, int col)
      : row_(row + lane_index() / 4), col_(col + lane_index() % 4 * 2) {}

  WARPFUSE_INLINE void begin_step(uint32_t /*a*/, uint32_t /*b*/) const {}

  template <class Work>
  WARPFUSE_INLINE void add_step(Strip<Shape>* strips, uint32_t a, uint32_t b, Work&& move_on) const {
    // Unrolled any further, it outgrows the instruction cache.
#pragma unroll 2
    for (int k = 0; k < Shape.tile_k; k += 4) {
      float lefts[2 * Shape.strips()][1][4];
#pragma unroll
      for (int i = 0; i < 2 * Shape.strips(); ++i) read<TileA>(lefts[i], a, row_, 8 * i, k);
#pragma unroll
      for (int col = 0; col < Shape.warp_cols(); col += 8) {
        float rights[2][4];
        read<TileB>(rights, b, col_, col, k);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
#pragma unroll
          for (int i = 0; i < 2 * Shape.strips(); ++i) {
            float* sums = strips[i / 2].sums + col / 2 + i % 2 * 2;
            sums[0] += lefts[i][0][j] * rights[0][j];
            sums[1] += lefts[i][0][j] * rights[1][j];
          }
        }
      }
    }
    move_on();
  }

 private:
  /// Four k of `Rows` neighbouring rows, from `own + beyond`.
  template <class Tile, int Rows>
  static WARPFUSE_INLINE void read(float (&values)[Rows][4], uint32_t tile, int own, int beyond, int k) {
    if constexpr (Tile::kIsKMajor) {
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        const auto run =
            shared_as<Packed<float, 4>>(Tile::moved(opaque(tile + Tile::offset(own + i, 4 * k)), beyond, 0));
#pragma unroll
        for (int j = 0; j < 4; ++j) values[i][j] = run.value[j];
      }
    } else {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const auto run = shared_as<Packed<float, Rows>>(
            Tile::moved(opaque(tile + Tile::offset(k, 4 * own)), j, 4 * beyond));
#pragma unroll
        for (int i = 0; i < Rows; ++i) values[i][j] = run.value[i];
      }
    }
  }

  int row_;
  int col_;
};

}  // namespace warpfuse::linalg
