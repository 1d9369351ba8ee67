// The steps of an exported model. One thread takes one sample through them, on a GPU or on the host.
//
// Every shape is a constant, so that once the loops are unrolled the activations are registers. All threads
// read the same weights at the same time, four to a load. `T` is float, or a Dual for a derivative too.
#pragma once

#include "field/formulas/activation.h"
#include "field/formulas/grid.h"
#include "field/formulas/identity.h"
#include "field/formulas/one_blob.h"
#include "field/formulas/reduction.h"
#include "field/formulas/spherical_harmonics.h"
#include "field/formulas/waves.h"

namespace warpfuse::field::exported {

/// More values than this do not fit a thread's registers, so unrolling would only add code.
inline constexpr int kMaxUnrolled = 128;
/// For a layer's inputs and results together.
inline constexpr int kMaxLayerRegisters = 160;

/// Calls `body(i)` for each i below `Count`.
template <int Count, bool Unrolled = (Count <= kMaxUnrolled), class Body>
WARPFUSE_INLINE void repeat(Body&& body) {
  if constexpr (Count > 0) {
#ifdef __CUDACC_RTC__
#pragma unroll(Unrolled ? Count : 1)
#endif
    for (int i = 0; i < Count; ++i) body(i);
  }
}

template <int Count>
struct alignas(Count < 4 ? 4 * Count : 16) Floats {
  float at[Count];
};

template <int Count>
WARPFUSE_INLINE Floats<Count> load(const float* first) {
  return *reinterpret_cast<const Floats<Count>*>(first);
}

template <int Count, class T>
WARPFUSE_INLINE void fill(float value, T* out) {
  repeat<Count>([&](int i) { out[i] = value; });
}

template <int Inputs, class T>
WARPFUSE_INLINE void identity(float scale, float offset, const T* x, T* out) {
  repeat<Inputs>([&](int i) { out[i] = identity_feature(x[i], scale, offset); });
}

template <int Inputs, int Each, class T>
WARPFUSE_INLINE void one_blob(const T* x, T* out) {
  repeat<Inputs * Each>([&](int i) { out[i] = one_blob_feature(x[i / Each], i % Each, Each); });
}

template <int Inputs, int Each, class T>
WARPFUSE_INLINE void frequency(const T* x, T* out) {
  repeat<Inputs * Each>([&](int i) { out[i] = frequency_feature(x[i / Each], i % Each); });
}

template <int Inputs, int Each, class T>
WARPFUSE_INLINE void triangle_wave(const T* x, T* out) {
  repeat<Inputs * Each>([&](int i) { out[i] = triangle_wave_feature(x[i / Each], i % Each); });
}

template <int Degree, class T>
WARPFUSE_INLINE void harmonics(const T* x, T* out) {
  const T point[] = {x[0], x[1], x[2]};
  spherical_harmonics<Degree>(point, [&](int feature, T value) { out[feature] = value; });
}

template <int Dims, int Features, Interpolation Kind, class T>
WARPFUSE_INLINE void grid_level(const GridLevel& level, const float* table, const T* x, T* out) {
  using Cell = GridCell<Dims, Kind, T>;
  T point[Dims];
  repeat<Dims>([&](int d) { point[d] = x[d]; });
  const Cell cell(level, point);
  fill<Features>(0, out);
  repeat<Cell::kCorners, (Cell::kCorners <= 16)>([&](int corner) {
    const auto entry = load<Features>(table + cell.entry(corner) * Features);
    const T weight = cell.weight(corner);
    repeat<Features>([&](int f) { out[f] += entry.at[f] * weight; });
  });
}

template <int Cols, class T>
WARPFUSE_INLINE void reduce(const ReductionStep& step, T* work) {
  repeat<Cols>(
      [&](int col) { work[step.first_col + col] = reduced<T>(step, col, [&](int i) { return work[i]; }); });
}

/// `params` holds rows padded to a multiple of 4, and then any biases. `in` and `out` may be one array.
template <int Rows, int Cols, Activation Kind, bool Bias, class T>
WARPFUSE_INLINE void layer(const float* params, const T* in, T* out) {
  constexpr int kQuads = (Cols + 3) / 4;
  const auto neuron = [&](int row) {
    const float* weights = params + int64_t{row} * (4 * kQuads);
    T sum = Bias ? params[int64_t{Rows} * (4 * kQuads) + row] : 0.0F;
    repeat<kQuads, (Cols <= kMaxUnrolled)>([&](int quad) {
      const auto four = load<4>(weights + 4 * quad);
      WARPFUSE_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (Cols % 4 == 0 || 4 * quad + i < Cols) sum += four.at[i] * in[4 * quad + i];
      }
    });
    return activate<Kind>(sum);
  };

  // A layer unrolled whole takes half a minute to compile, and outgrows the instruction cache. So a loop
  // takes a few rows a turn. Registers cannot be indexed: results enter at the end of `results`, and are
  // shifted down.
  constexpr int kRowsPerTurn = 8;
  constexpr int kLooped = Rows / kRowsPerTurn * kRowsPerTurn;
  constexpr int kShifted = kLooped > 0 ? kLooped - kRowsPerTurn : 0;
  constexpr bool kInRegisters = (Rows + Cols) * sizeof(T) <= kMaxLayerRegisters * sizeof(float);
  T results[Rows] = {};
  repeat<kLooped / kRowsPerTurn, false>([&](int turn) {
    if constexpr (kInRegisters) {
      repeat<kShifted>([&](int i) { results[i] = results[i + kRowsPerTurn]; });
    }
    T* next = results + (kInRegisters ? kShifted : turn * kRowsPerTurn);
    repeat<kRowsPerTurn>([&](int i) { next[i] = neuron(turn * kRowsPerTurn + i); });
  });
  repeat<Rows - kLooped>([&](int i) { results[kLooped + i] = neuron(kLooped + i); });
  repeat<Rows>([&](int row) { out[row] = results[row]; });
}

template <int Inputs, int Outputs, class Evaluate>
WARPFUSE_INLINE void differentiate(const float* input, const float* direction, float* output, float* slope,
                                   Evaluate&& evaluate) {
  Dual<float> x[Inputs];
  Dual<float> y[Outputs];
  repeat<Inputs>([&](int i) { x[i] = {input[i], direction[i]}; });
  evaluate(x, y);
  repeat<Outputs>([&](int i) {
    output[i] = y[i].value;
    slope[i] = y[i].tangent;
  });
}

}  // namespace warpfuse::field::exported
