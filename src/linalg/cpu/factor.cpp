#include "linalg/cpu/factor.h"

#include <algorithm>

#include "linalg/cpu/copy_matrix.h"
#include "linalg/cpu/tile_product.h"

namespace warpfuse::linalg {
namespace {

/// A matrix whose runs along `grain` are contiguous.
MatrixView<float> matrix_in(float* scratch, int64_t rows, int64_t cols, Along grain) {
  if (grain == Along::kRow) return {scratch, {rows, cols}, {spread_stride(cols), 1}};
  return {scratch, {rows, cols}, {1, spread_stride(rows)}};
}

/// The taps, from the first up to the end, that fall on the image.
std::pair<int64_t, int64_t> taps_inside(const Slide& slide, int position) {
  const int64_t start = slide.coordinate(position, 0);
  const auto taps_before = [&](int64_t coordinate) {
    const int64_t distance = std::max<int64_t>(coordinate - start, 0);
    return std::min<int64_t>(slide.dilation == 1 ? distance : ceil_div<int64_t>(distance, slide.dilation),
                             slide.taps);
  };
  return {taps_before(0), taps_before(slide.extent)};
}

}  // namespace

Factor::Factor(const Layout& layout, int64_t rows, int64_t k)
    : layout_(layout), grain_(quickest_way(layout, rows, k)) {}

Factor::Factor(Type type, const Patches& patches, int64_t batch_rows)
    : layout_{.type = type}, patches_(patches), batch_rows_(batch_rows) {}

void Factor::read(const void* data, const Place& corner, MatrixView<float> to) const {
  if (to.stride[grain_ == Along::kRow ? 1 : 0] == 1) return read_with_grain(data, corner, to);

  // Strips are read with the grain, and turned while they are in the first-level cache.
  constexpr int64_t kStripWidth = kLineFloats;
  constexpr int64_t kStripLength = 256;
  alignas(64) float scratch[kStripWidth * spread_stride(kStripLength)];
  const int64_t most_rows = grain_ == Along::kRow ? kStripWidth : kStripLength;
  const int64_t most_cols = grain_ == Along::kRow ? kStripLength : kStripWidth;
  for (int64_t row = 0; row < to.rows(); row += most_rows) {
    for (int64_t col = 0; col < to.cols(); col += most_cols) {
      const MatrixView<float> strip = matrix_in(scratch, std::min(most_rows, to.rows() - row),
                                                std::min(most_cols, to.cols() - col), grain_);
      read_with_grain(data, {corner.matrix, corner.row + row, corner.col + col}, strip);
      copy_matrix(strip, to.slice(0, row, strip.rows()).slice(1, col, strip.cols()));
    }
  }
}

MatrixView<const float> Factor::in_place(const void* data, const Place& corner, int64_t rows,
                                         int64_t cols) const {
  const auto* first = reinterpret_cast<const float*>(runs_of(data, layout_, corner, Along::kRow).first);
  return {first, {rows, cols}, {layout_.row_stride, layout_.col_stride}};
}

MatrixView<const float> Factor::view(const void* data, const Place& corner, int64_t rows, int64_t cols,
                                     float* scratch, Along along) const {
  if (layout_.type == Type::kF32 && layout_.col_stride == 1) return in_place(data, corner, rows, cols);
  const MatrixView<float> block = matrix_in(scratch, rows, cols, along);
  read(data, corner, block);
  return block;
}

int64_t Factor::scratch_floats(int64_t rows, int64_t cols) {
  return spread_stride(rows) * spread_stride(cols);
}

void Factor::read_with_grain(const void* data, const Place& corner, MatrixView<float> to) const {
  if (to.cols() == 0) return;
  if (patches_) return gather_patches(data, corner, to);
  widen(runs_of(data, layout_, corner, grain_), grain_ == Along::kRow ? to : transposed(to));
}

void Factor::gather_patches(const void* data, const Place& corner, MatrixView<float> to) const {
  const Patches& patches = patches_.value();
  const Slide& y = patches.y;
  const Slide& x = patches.x;
  const int64_t channels = patches.channels;
  const int64_t tap_pitch = x.dilation * x.pitch;
  const int64_t channel_pitch = channels == 1 ? tap_pitch : patches.channel_pitch;
  // Where one tap's channels go on into the next's, a whole row of the window is one run.
  const int64_t taps_in_run = tap_pitch == channels * channel_pitch ? x.taps : 1;
  const int64_t window_row_cols = x.taps * channels;
  const int64_t end_col = corner.col + to.cols();
  const int64_t first_y_tap = corner.col / window_row_cols;
  const int64_t end_y_tap = ceil_div(end_col, window_row_cols);

  for (int64_t i = 0; i < to.rows(); ++i) {
    const int64_t patch = corner.matrix * batch_rows_ + corner.row + i;
    const int64_t image = patch / x.positions / y.positions;
    const auto y_position = static_cast<int>(patch / x.positions % y.positions);
    const auto x_position = static_cast<int>(patch % x.positions);
    const auto [first_y, end_y] = taps_inside(y, y_position);
    const auto [first_x, end_x] = taps_inside(x, x_position);
    if (end_y - first_y < y.taps || end_x - first_x < x.taps) std::fill_n(&to(i, 0), to.cols(), 0.0F);

    const int64_t window = image * patches.image_pitch + y.coordinate(y_position, 0) * y.pitch +
                           x.coordinate(x_position, 0) * x.pitch;
    for (int64_t y_tap = std::max(first_y, first_y_tap); y_tap < std::min(end_y, end_y_tap); ++y_tap) {
      for (int64_t x_tap = first_x; x_tap < end_x; x_tap += taps_in_run) {
        const int64_t run_col = y_tap * window_row_cols + x_tap * channels;
        const int64_t first = std::max(run_col, corner.col);
        const int64_t end = std::min(run_col + std::min(taps_in_run, end_x - x_tap) * channels, end_col);
        if (first >= end) continue;
        const int64_t offset =
            window + y_tap * y.dilation * y.pitch + x_tap * tap_pitch + (first - run_col) * channel_pitch;
        widen({layout_.type, static_cast<const std::byte*>(data) + offset * bytes_of(layout_.type),
               channel_pitch},
              row_major(&to(i, first - corner.col), 1, end - first));
      }
    }
  }
}

}  // namespace warpfuse::linalg
