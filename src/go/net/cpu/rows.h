// All that is done to a few points' channels while they are in the cache, on the calling thread.
//
// Rows are contiguous. Unless a function says otherwise, it reads and writes them up to the next multiple of
// kLineFloats, and what they hold past the last channel has no effect on the channels.
#pragma once

#include <span>
#include <vector>

#include "go/net/cpu/group.h"
#include "go/net/dataflow.h"
#include "linalg/cpu/tile_product.h"

namespace warpfuse::go {

using Rows = MatrixView<float>;
using ConstRows = MatrixView<const float>;

constexpr int64_t padded(int64_t channels) { return round_up(channels, linalg::kLineFloats); }

/// One row, as often and as long as those of `like`.
inline ConstRows repeated(const float* row, Rows like) { return {row, {like.rows(), like.cols()}, {0, 1}}; }

/// An Affine whose vectors fill whole cache lines.
struct PaddedAffine {
  PaddedAffine(const Affine& affine, int64_t channels);

  std::vector<float> scale;
  std::vector<float> shift;
  Activation activation;
};

/// to = affine(from), with the affine's channels from `first_channel` on. The two may be the same rows.
void apply_affine(const PaddedAffine& affine, int64_t first_channel, ConstRows from, Rows to);

/// to = first + second, which may be the same rows.
void add_rows(ConstRows first, ConstRows second, Rows to);
/// to = from times each row's factor. The two may be the same rows.
void scale_rows(ConstRows from, const float* factors, Rows to);
/// The first half of each row becomes silu(first half) * second half. Both are whole cache lines.
void gate_rows(Rows rows);

/// Multiplies each pair of channels, as a complex number, by the pair in its point's row of `by_x` and of
/// `by_y`, which both hold cosines and sines.
void turn_rows(Rows rows, const Point* points, ConstRows by_x, ConstRows by_y);

/// Of each row's channels.
void mean_squares(ConstRows rows, float* means);
/// Of each channel, over the rows. It writes nothing past the last channel.
void pool_rows(ConstRows rows, float* means, float* maxima);
/// Sets `sum` to the sum of the chosen rows of `table`.
void sum_chosen_rows(ConstRows table, std::span<const int32_t> chosen, float* sum);

}  // namespace warpfuse::go
