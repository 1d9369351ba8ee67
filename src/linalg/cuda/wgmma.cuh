// Products on Hopper's tensor cores. Four consecutive warps, a warpgroup, issue each one together and go on
// while it runs; each warp gets 16 of its 64 rows. mma_sync.cuh has the same interface for other GPUs.
#pragma once

#include "linalg/cuda/fragment.cuh"

namespace warpfuse::linalg {

/// Warps that must start a product together.
inline constexpr int kTeamWarps = 4;
/// Whether a warp can do other work between starting and finishing a product.
inline constexpr bool kProductsRunAside = true;

/// How many of a result's `cols` to compute at a time. The wider a wgmma, the better.
WARPFUSE_INLINE constexpr int columns_at_once(int cols) { return cols; }

/// An operand in shared memory. If `Transposed`, the product sums over its rows; if not, over its columns.
template <bool Transposed, int Cols>
WARPFUSE_INLINE uint64_t descriptor(SharedMatrix<Cols> matrix) {
  constexpr uint32_t kDown = matrix.kCoreRowBytes, kAcross = matrix.kCoreBytes;
  constexpr uint32_t kSummedStride = Transposed ? kDown : kAcross, kKeptStride = Transposed ? kAcross : kDown;
  return uint64_t{kKeptStride / 16} << 32 | (kSummedStride / 16 << 16 | (matrix.address & 0x3ffff) / 16);
}

/// An operand in swizzled lines, `units` of 16 bytes after `base`.
template <int LineBytes>
WARPFUSE_INLINE uint64_t swizzled_descriptor(uint32_t base, uint32_t panel_bytes, uint32_t units) {
  constexpr uint64_t kSwizzle = LineBytes == 128 ? 1 : LineBytes == 64 ? 2 : 3;
  return kSwizzle << 62 | uint64_t{8 * LineBytes / 16} << 32 |
         ((base & 0x3ffff) / 16 + (panel_bytes / 16 << 16) + units);
}

/// What to add to a descriptor to move `k` along the summed axis.
template <bool Transposed, int Cols>
WARPFUSE_INLINE uint64_t descriptor_step(SharedMatrix<Cols>, int k) {
  return (Transposed ? SharedMatrix<Cols>{}.from(k, 0) : SharedMatrix<Cols>{}.from(0, k)).address / 16;
}

/// d (64 x N) = [d +] a (64 x 16) * b (16 x N). An `a` in shared memory is read transposed, as is its `b`.
template <int N>
struct Wgmma;

// PTX spells out every register, so each N needs its own text.
// clang-format off
#define OPERAND_TYPES WARPFUSE_HALF "." WARPFUSE_HALF
#define SUMS4 "%0,%1,%2,%3"
#define SUMS8 SUMS4 ",%4,%5,%6,%7"
#define SUMS16 SUMS8 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define SUMS24 SUMS16 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define SUMS32 SUMS24 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define SUMS40 SUMS32 ",%32,%33,%34,%35,%36,%37,%38,%39"
#define SUMS48 SUMS40 ",%40,%41,%42,%43,%44,%45,%46,%47"
#define SUMS56 SUMS48 ",%48,%49,%50,%51,%52,%53,%54,%55"
#define SUMS64 SUMS56 ",%56,%57,%58,%59,%60,%61,%62,%63"
#define BIND4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define BIND8(i) BIND4(i), BIND4(i + 4)
#define BIND16(i) BIND8(i), BIND8(i + 8)
#define BIND24(i) BIND16(i), BIND8(i + 16)
#define BIND32(i) BIND24(i), BIND8(i + 24)
#define BIND40(i) BIND32(i), BIND8(i + 32)
#define BIND48(i) BIND40(i), BIND8(i + 40)
#define BIND56(i) BIND48(i), BIND8(i + 48)
#define BIND64(i) BIND56(i), BIND8(i + 56)
#define DEFINE_WGMMA(N, P0, P1, P2, P3, P4, P5, P6)                                                           \
  template <>                                                                                                 \
  struct Wgmma<N> {                                                                                           \
    template <bool Add, bool TransposedB>                                                                     \
    static WARPFUSE_INLINE void multiply(float* d, const HalfPair* a, uint64_t b) {                           \
      asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." OPERAND_TYPES " {" SUMS##P0 "}, "        \
                   "{%" #P0 ", %" #P1 ", %" #P2 ", %" #P3 "}, %" #P4 ", %" #P5 ", 1, 1, %" #P6 ";"            \
                   : BIND##P0(0)                                                                              \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "n"(+Add), "n"(+TransposedB));       \
    }                                                                                                         \
    static WARPFUSE_INLINE void add_product(float* d, uint64_t a, uint64_t b) {                               \
      asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32." OPERAND_TYPES " {" SUMS##P0 "}, "        \
                   "%" #P0 ", %" #P1 ", 1, 1, 1, 1, 1;"                                                       \
                   : BIND##P0(0) : "l"(a), "l"(b));                                                           \
    }                                                                                                         \
  };
DEFINE_WGMMA(8, 4, 5, 6, 7, 8, 9, 10)
DEFINE_WGMMA(16, 8, 9, 10, 11, 12, 13, 14)
DEFINE_WGMMA(32, 16, 17, 18, 19, 20, 21, 22)
DEFINE_WGMMA(48, 24, 25, 26, 27, 28, 29, 30)
DEFINE_WGMMA(64, 32, 33, 34, 35, 36, 37, 38)
DEFINE_WGMMA(80, 40, 41, 42, 43, 44, 45, 46)
DEFINE_WGMMA(96, 48, 49, 50, 51, 52, 53, 54)
DEFINE_WGMMA(112, 56, 57, 58, 59, 60, 61, 62)
DEFINE_WGMMA(128, 64, 65, 66, 67, 68, 69, 70)
#undef DEFINE_WGMMA
// clang-format on

inline constexpr int kMaxWgmmaCols = 128;

// To the compiler a wgmma is over once issued. Pinning a register stops it from moving the register's other
// uses across the fence before, or the wait after.
template <int N, class T>
WARPFUSE_INLINE void pin(T* values) {
#pragma unroll
  for (int i = 0; i < N; ++i) pin(values[i]);
}

WARPFUSE_INLINE void begin_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
WARPFUSE_INLINE void end_batch() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Waits for all but the latest `Unfinished` batches.
template <int Unfinished>
WARPFUSE_INLINE void await_batches() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Unfinished) : "memory");
}

/// Starts d = a * b^T or, if `Transposed`, d = a * b. Neither d nor a may be touched before finish_product.
template <bool Transposed, int Tiles, int N, int K, int Cols>
WARPFUSE_INLINE void start_product(Accumulator<Tiles, N>& d, Fragment<Tiles, K>& a, SharedMatrix<Cols> b) {
  pin<Tiles * K / 4>(a.block(0, 0));
  begin_batch();
  unrolled<0, ceil_div(N, kMaxWgmmaCols)>([&]<int Piece>() {
    constexpr int kFirst = Piece * kMaxWgmmaCols;
    using Instruction = Wgmma<(N - kFirst < kMaxWgmmaCols ? N - kFirst : kMaxWgmmaCols)>;
    const uint64_t piece = descriptor<Transposed>(Transposed ? b.from(0, kFirst) : b.from(kFirst, 0));
#pragma unroll
    for (int tile = 0; tile < Tiles; ++tile) {
      Instruction::template multiply<false, Transposed>(d.from(tile, kFirst), a.block(tile, 0), piece);
#pragma unroll
      for (int k = 16; k < K; k += 16) {
        Instruction::template multiply<true, Transposed>(d.from(tile, kFirst), a.block(tile, k),
                                                         piece + descriptor_step<Transposed>(b, k));
      }
    }
  });
  end_batch();
}

/// `Later` counts the batches started since, which may go on running.
template <int Later = 0, int Tiles, int N, int K>
WARPFUSE_INLINE void finish_product(Accumulator<Tiles, N>& d, Fragment<Tiles, K>& a) {
  await_batches<Later>();
  pin<Tiles * K / 4>(a.block(0, 0));
  pin<Tiles * N / 2>(d.from(0, 0));
}

/// Within a batch: sums (64 x N) += a^T * b, over the first K rows of both. Columns of `a` past its width
/// read whatever follows, and spoil only their own rows of the sums.
template <int N, int K, int ACols, int BCols>
WARPFUSE_INLINE void add_outer_products(float* sums, SharedMatrix<ACols> a, SharedMatrix<BCols> b) {
  const uint64_t first_a = descriptor<true>(a), first_b = descriptor<true>(b);
#pragma unroll
  for (int k = 0; k < K; k += 16) {
    Wgmma<N>::add_product(sums, first_a + descriptor_step<true>(a, k), first_b + descriptor_step<true>(b, k));
  }
}

}  // namespace warpfuse::linalg
