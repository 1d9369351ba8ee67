// Matrices as tensor cores hold them. mma.sync and wgmma agree on all of it.
//
// In registers a warp holds tiles of 16 rows. Lane 4g + c has, of each octet of columns, columns 2c and 2c +
// 1 of rows g and g + 8. An accumulator packed to 16 bits is therefore the left operand of the next product,
// as it is.
//
// In shared memory a matrix is a row-major grid of 8 x 8 cores, each 128 consecutive bytes. Every instruction
// moves whole cores, so no access has a bank conflict, at any width, with no swizzle and no padding.
#pragma once

#include "linalg/cuda/core_order.h"
#include "linalg/cuda/mma.cuh"
#include "linalg/cuda/ptx.cuh"

namespace warpfuse::linalg {

WARPFUSE_INLINE int lane_row() { return lane_index() / 4; }
WARPFUSE_INLINE int lane_column() { return lane_index() % 4 * 2; }

/// Calls `visit(tile, octet, half)` for each of a lane's pairs.
template <int Tiles, int Cols, class Visit>
WARPFUSE_INLINE void for_each_pair(Visit&& visit) {
#pragma unroll
  for (int i = 0; i < Tiles * Cols / 4; ++i) visit(i / (Cols / 4), i % (Cols / 4) / 2, i % 2);
}

template <int Tiles, int Cols, class Visit>
WARPFUSE_INLINE void for_each_octet(Visit&& visit) {
#pragma unroll
  for (int i = 0; i < Tiles * Cols / 8; ++i) visit(i / (Cols / 8), i % (Cols / 8));
}

template <int Tiles, int Cols>
struct Fragment {
  static_assert(Cols % 16 == 0, "a product consumes 16 columns at a time");
  HalfPair pair[Tiles][Cols / 8][2];  // [tile][octet][upper or lower rows]

  WARPFUSE_INLINE float2 values(int tile, int octet, int half) const {
    return unpack(pair[tile][octet][half]);
  }

  /// The four registers of columns `col` to `col + 15`.
  WARPFUSE_INLINE HalfPair* block(int tile, int col) { return pair[tile][col / 8]; }
  WARPFUSE_INLINE const HalfPair* block(int tile, int col) const { return pair[tile][col / 8]; }

  template <int PartCols>
  WARPFUSE_INLINE Fragment<Tiles, PartCols> columns(int first_col) const {
    Fragment<Tiles, PartCols> part;
    for_each_pair<Tiles, PartCols>([&](int tile, int octet, int half) {
      part.pair[tile][octet][half] = pair[tile][first_col / 8 + octet][half];
    });
    return part;
  }

  template <int PartCols>
  WARPFUSE_INLINE void set_columns(int first_col, const Fragment<Tiles, PartCols>& part) {
    for_each_pair<Tiles, PartCols>([&](int tile, int octet, int half) {
      pair[tile][first_col / 8 + octet][half] = part.pair[tile][octet][half];
    });
  }
};

template <int Tiles, int Cols>
struct Accumulator {
  static_assert(Cols % 8 == 0);
  float2 pair[Tiles][Cols / 8][2];

  WARPFUSE_INLINE float2 values(int tile, int octet, int half) const { return pair[tile][octet][half]; }

  /// The registers from column `col` on.
  WARPFUSE_INLINE float* from(int tile, int col) { return &pair[tile][col / 8][0].x; }
};

template <int Tiles, int Cols, class Visit>
WARPFUSE_INLINE void for_each_value(Accumulator<Tiles, Cols>& sums, Visit&& visit) {
#pragma unroll
  for (int i = 0; i < Tiles * Cols / 2; ++i) visit(sums.from(0, 0)[i]);
}

/// Calls `visit(row, col, pair)` for each of a lane's pairs in `values`, which are laid out as an
/// Accumulator.
template <int Tiles, int Cols, class Visit>
WARPFUSE_INLINE void for_each_place(const float* values, Visit&& visit) {
  for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
    visit(16 * tile + 8 * half + lane_row(), 8 * octet + lane_column(), float2{values[0], values[1]});
    values += 2;
  });
}

/// The order in which the four cores of a 16 x 16 block meet four registers.
enum class CoreOrder { kDownFirst, kAcrossFirst };

/// If `Flipped`, loads and stores exchange the upper and lower eight rows of each tile.
template <int Cols, bool Flipped = false>
struct SharedMatrix {
  static constexpr int kCoreBytes = 128;
  static constexpr int kCoreRowBytes = Cols / 8 * kCoreBytes;

  uint32_t address;

  /// The part from (row, col) on; both are multiples of 8.
  WARPFUSE_INLINE SharedMatrix from(int row, int col = 0) const {
    return {address + row * (kCoreRowBytes / 8) + col * (kCoreBytes / 8)};
  }

  /// The same for a place that is known only at run time.
  WARPFUSE_INLINE SharedMatrix moved_to(int row, int col = 0) const {
    return {address + opaque(SharedMatrix{}.from(row, col).address)};
  }

  /// Reads the first 16 x 16 block, each core transposed or not.
  template <CoreOrder Order, bool Transposed = false>
  WARPFUSE_INLINE void load_block(HalfPair* cores) const {
    load_cores<Transposed>(cores, address + lane_offset<Order>());
  }

  template <int Tiles, int N>
  WARPFUSE_INLINE void load(Fragment<Tiles, N>& fragment) const {
#pragma unroll
    for (int i = 0; i < Tiles * N; i += 16) {
      from(i / N * 16, i % N).template load_block<CoreOrder::kDownFirst>(fragment.block(i / N, i % N));
    }
  }

  template <int Tiles, int N>
  WARPFUSE_INLINE void store(const Fragment<Tiles, N>& fragment) const {
#if WARPFUSE_ARCH >= 90
#pragma unroll
    for (int i = 0; i < Tiles * N; i += 16) {
      store_cores(from(i / N * 16, i % N).address + lane_offset<CoreOrder::kDownFirst>(),
                  fragment.block(i / N, i % N));
    }
#else
    store_singly(fragment);
#endif
  }

  /// One register at a time. Use it for a fragment that may hold a constant, such as padding, and goes on to
  /// a wgmma: ptxas 13.0 copies a repeated value into the operand's registers only after a stmatrix has read
  /// them.
  template <int Tiles, int N>
  WARPFUSE_INLINE void store_singly(const Fragment<Tiles, N>& fragment) const {
    const uint32_t lane_bytes = opaque(4 * lane_index());
    for_each_pair<Tiles, N>([&](int tile, int octet, int half) {
      asm volatile("st.shared.b32 [%0], %1;" ::"r"(from(16 * tile + 8 * (half ^ Flipped), 8 * octet).address +
                                                   lane_bytes),
                   "r"(fragment.pair[tile][octet][half]));
    });
  }

 private:
  // Each group of eight lanes names the eight rows of one core.
  template <CoreOrder Order>
  static WARPFUSE_INLINE uint32_t lane_offset() {
    const int first = lane_index() / 8 % 2, second = lane_index() / 16;
    const int down = Order == CoreOrder::kDownFirst ? first : second;
    const int across = Order == CoreOrder::kDownFirst ? second : first;
    return opaque((down ^ Flipped) * kCoreRowBytes + across * kCoreBytes + lane_index() % 8 * 16);
  }
};

}  // namespace warpfuse::linalg
