// A SIMD vector as a number type. It serves the formulas that have loops of their own, across which a
// compiler does not vectorise.
#pragma once

#include <cstring>

#include "field/cpu/columns.h"

namespace warpfuse::field {

template <int Lanes>
struct Pack {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef float Vector __attribute__((vector_size(Lanes * sizeof(float)), aligned(sizeof(float))));

  Vector lanes;

  Pack() = default;
  WARPFUSE_INLINE Pack(float constant) : lanes(constant - Vector{}) {}  // NOLINT(google-explicit-constructor)

  WARPFUSE_INLINE Pack operator-() const { return 0.0F - *this; }
  WARPFUSE_INLINE Pack& operator*=(Pack other) { return *this = *this * other; }
  friend WARPFUSE_INLINE Pack operator+(Pack a, Pack b) { return a.lanes += b.lanes, a; }
  friend WARPFUSE_INLINE Pack operator-(Pack a, Pack b) { return a.lanes -= b.lanes, a; }
  friend WARPFUSE_INLINE Pack operator*(Pack a, Pack b) { return a.lanes *= b.lanes, a; }
};

/// Reads and writes `Lanes` samples of some columns at once. `T` is the number type of one.
template <class T, int Lanes>
class PackedSamples {
 public:
  static constexpr bool kIsDual = !std::is_same_v<T, float>;
  using Number = std::conditional_t<kIsDual, Dual<Pack<Lanes>>, Pack<Lanes>>;

  WARPFUSE_INLINE PackedSamples(Columns columns, int64_t first_sample)
      : columns_(columns), first_sample_(first_sample) {}

  WARPFUSE_INLINE Number get(int64_t col) const {
    if constexpr (kIsDual) {
      return {load(columns_.values, col), load(columns_.tangents, col)};
    } else {
      return load(columns_.values, col);
    }
  }

  WARPFUSE_INLINE void set(int64_t col, Number x) const {
    if constexpr (kIsDual) {
      store(columns_.values, col, x.value);
      store(columns_.tangents, col, x.tangent);
    } else {
      store(columns_.values, col, x);
    }
  }

 private:
  WARPFUSE_INLINE Pack<Lanes> load(const float* plane, int64_t col) const {
    Pack<Lanes> x;
    std::memcpy(&x.lanes, plane + col * kTileRows + first_sample_, sizeof(x));
    return x;
  }
  WARPFUSE_INLINE void store(float* plane, int64_t col, Pack<Lanes> x) const {
    std::memcpy(plane + col * kTileRows + first_sample_, &x.lanes, sizeof(x));
  }

  Columns columns_;
  int64_t first_sample_;
};

}  // namespace warpfuse::field
