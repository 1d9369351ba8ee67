// `c` is cut into panels a few vectors wide, and each panel into blocks whose sums fill the vector registers.
// A panel of `b` stays in the first-level cache while the blocks sweep down `a`, broadcasting its elements.
#include "linalg/cpu/tile_product.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/tile_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kLineFloats>;
using Vector = hn::Vec<Tag>;

constexpr int64_t kLanes = hn::MaxLanes(Tag());
constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || HWY_MAX_BYTES == 64;
constexpr int kMaxVectors = kHas32Registers ? 4 : 2;

/// At least 8 sums hide the latency of two FMA units; the registers left over hold a row of `b` and a
/// broadcast.
constexpr int block_rows(int vectors) { return vectors == kMaxVectors ? 6 : 8; }

struct Operands {
  MatrixView<const float> a;
  MatrixView<const float> b;
  MatrixView<float> c;
  TileEpilogue epilogue;
  const float* row_bias;
};

/// Walks through the next panel of a streamed `b`, a little at each step of each block, so that memory is
/// busy for as long as the multipliers are.
struct Lookahead {
  uintptr_t address;
  int64_t step_bytes;

  template <int Vectors>
  HWY_INLINE void advance() {
    constexpr int kFetches = Vectors * kLanes > 2 * kLineFloats ? 2 : 1;
    for (int i = 0; i < kFetches; ++i, address += step_bytes / kFetches) {
      __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
    }
  }
};

struct NoLookahead {
  template <int Vectors>
  HWY_INLINE void advance() {}
};

template <int Rows, int Vectors, class Combine>
HWY_INLINE void land(const Vector (&sums)[Rows][Vectors], float* c, int64_t stride, Combine combine) {
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i, c += stride) {
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) {
      hn::StoreU(combine(sums[i][j], hn::LoadU(Tag(), c + j * kLanes)), Tag(), c + j * kLanes);
    }
  }
}

template <int Rows, int Vectors, class Ahead = NoLookahead>
HWY_INLINE void multiply_block(const Operands& operands, int64_t row, int64_t col, Ahead&& ahead = {}) {
  const Tag tag;
  const Vector zero = hn::Zero(tag);
  Vector sums[Rows][Vectors];
#pragma GCC unroll 8
  for (int i = 0; i < Rows; ++i) {
    const Vector bias = operands.row_bias != nullptr ? hn::Set(tag, operands.row_bias[row + i]) : zero;
#pragma GCC unroll 4
    for (int j = 0; j < Vectors; ++j) sums[i][j] = bias;
  }

  const float* a = operands.a.data + row * operands.a.stride[0];
  const float* b = operands.b.data + col;
  for (int64_t k = operands.a.cols(); k > 0; --k, a += operands.a.stride[1], b += operands.b.stride[0]) {
    ahead.template advance<Vectors>();
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
      const Vector factor = hn::Set(tag, a[i * operands.a.stride[0]]);
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j)
        sums[i][j] = hn::MulAdd(factor, hn::LoadU(tag, b + j * kLanes), sums[i][j]);
    }
  }

  const int64_t stride = operands.c.stride[0];
  float* c = operands.c.data + row * stride + col;
  switch (operands.epilogue) {
    case TileEpilogue::kStore: return land(sums, c, stride, [](Vector p, Vector) HWY_ATTR { return p; });
    case TileEpilogue::kAdd:
      return land(sums, c, stride, [](Vector p, Vector old) HWY_ATTR { return hn::Add(old, p); });
    case TileEpilogue::kRelu:
      return land(sums, c, stride,
                  [&](Vector p, Vector) HWY_ATTR { return hn::IfThenZeroElse(hn::Lt(p, zero), p); });
    case TileEpilogue::kGate:
      return land(sums, c, stride,
                  [&](Vector p, Vector old) HWY_ATTR { return hn::IfThenElseZero(hn::Gt(old, zero), p); });
  }
}

/// From `row` down, in blocks of `Rows` and then in lower ones.
template <int Vectors, int Rows = block_rows(Vectors)>
HWY_NOINLINE void multiply_panel(const Operands& shared, int64_t row, int64_t col) {
  const Operands operands = shared;  // stores to `c` cannot alias a copy
  for (; row + Rows <= operands.c.rows(); row += Rows) multiply_block<Rows, Vectors>(operands, row, col);
  if constexpr (Rows > 1) {
    if (row < operands.c.rows()) multiply_panel<Vectors, (Rows > 4 ? 4 : Rows / 2)>(shared, row, col);
  }
}

/// From `col` rightwards, in panels of `Vectors` and then in narrower ones.
template <int Vectors>
void multiply_panels(const Operands& operands, int64_t col) {
  for (; col + Vectors * kLanes <= operands.c.cols(); col += Vectors * kLanes) {
    multiply_panel<Vectors>(operands, 0, col);
  }
  if constexpr (Vectors > 1) multiply_panels<Vectors - 1>(operands, col);
}

void multiply(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c,
              TileEpilogue epilogue, const float* row_bias) {
  if (a.cols() == 0) {
    // Empty operands may be null, to which no offset may be added.
    a.stride[0] = 0;
    b.data = c.data;
  }
  multiply_panels<kMaxVectors>({a, b, c, epilogue, row_bias}, 0);
}

/// Covers the rows from `row` down with `blocks` blocks of nearly equal height, since a streamed product has
/// too few rows to hide a low block at its end.
template <int Vectors, int Rows = block_rows(kMaxVectors)>
HWY_INLINE void stream_panel(const Operands& operands, int64_t row, int64_t col, int64_t blocks,
                             Lookahead& ahead) {
  for (; operands.c.rows() - row > (Rows - 1) * blocks; row += Rows, --blocks) {
    multiply_block<Rows, Vectors>(operands, row, col, ahead);
  }
  if constexpr (Rows > 1) {
    if (blocks > 0) stream_panel<Vectors, Rows - 1>(operands, row, col, blocks, ahead);
  }
}

void multiply_streamed(MatrixView<const float> a, Panels b, MatrixView<float> c) {
  if (c.rows() == 0) return;
  a.stride[1] = 1;  // as promised; knowing it frees a register
  const int64_t blocks = ceil_div<int64_t>(c.rows(), block_rows(kMaxVectors));
  const auto step_bytes = static_cast<int64_t>(kMaxVectors * kLanes * sizeof(float)) / blocks;
  for (int64_t first = 0; first < c.cols(); first += b.width) {
    const int64_t width = std::min(b.width, c.cols() - first);
    const Operands operands{a, row_major(b.data + first * a.cols(), a.cols(), width),
                            c.slice(1, first, width), TileEpilogue::kStore, nullptr};
    // Past the end there may be no page, and then each fetch would search the page tables in vain.
    const float* next = operands.b.data + a.cols() * width;
    const bool has_next = b.end - next >= a.cols() * b.width;
    Lookahead ahead{reinterpret_cast<uintptr_t>(has_next ? next : b.data), has_next ? step_bytes : 0};
    int64_t col = 0;
    for (; col + kMaxVectors * kLanes <= width; col += kMaxVectors * kLanes) {
      stream_panel<kMaxVectors>(operands, 0, col, blocks, ahead);
    }
    if constexpr (kMaxVectors * kLanes > kLineFloats) {
      for (; col + 2 * kLanes <= width; col += 2 * kLanes) stream_panel<2>(operands, 0, col, blocks, ahead);
      if (col < width) stream_panel<1>(operands, 0, col, blocks, ahead);
    }
  }
}

int64_t block_width() { return std::max(kMaxVectors * kLanes, kLineFloats); }

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(multiply);
HWY_EXPORT(multiply_streamed);
HWY_EXPORT(block_width);

void multiply_tile(MatrixView<const float> a, MatrixView<const float> b, MatrixView<float> c,
                   TileEpilogue epilogue, const float* row_bias) {
  HWY_DYNAMIC_DISPATCH(multiply)(a, b, c, epilogue, row_bias);
}

int64_t best_panel_width() { return HWY_DYNAMIC_DISPATCH(block_width)(); }

void multiply_tile(MatrixView<const float> a, Panels b, MatrixView<float> c) {
  HWY_DYNAMIC_DISPATCH(multiply_streamed)(a, b, c);
}

}  // namespace warpfuse::linalg
#endif
