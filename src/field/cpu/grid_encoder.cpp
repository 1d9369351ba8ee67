#include "field/cpu/grid_encoder.h"

#include "linalg/cpu/tile_product.h"

namespace warpfuse::field {
namespace {

/// Enough for a level to be read many times over once it is in a core's cache.
constexpr int64_t kSlabRows = round_up(kMaxChunkRows / 4, kTileRows);

/// Fetches as much again as `columns`, from behind them. Scattered reads of a table, and a stream for each
/// level, are more than the hardware follows.
WARPFUSE_INLINE void prefetch_next(Columns columns) {
  for (int64_t i = columns.size(); i < 2 * columns.size(); i += linalg::kLineFloats) {
    __builtin_prefetch(columns.values + i, 0, 2);
  }
}

}  // namespace

// Each level has a tile to spare, for the last to prefetch. That also spreads the levels over the cache's
// sets.
GridEncoder::GridEncoder(const Device& device, const EncodingPart& part, int64_t chunk_rows)
    : part_(part),
      threads_(device.threads()),
      n_tiles_(chunk_rows / kTileRows + 1),
      points_buffer_(device, "a grid's inputs"),
      features_buffer_(device, "a grid's features") {}

Columns GridEncoder::points(Range tile) const {
  return points_.slice(tile.first / kTileRows * part_.n_inputs, part_.n_inputs);
}

LevelTile GridEncoder::stored(int64_t level, Range tile) const {
  return {*part_.grid(), part_.levels[level], points(tile),
          features_.slice((level * n_tiles_ + tile.first / kTileRows) * per_level(), per_level())};
}

void GridEncoder::load_points(MatrixView<const float> input, MatrixView<const float> input_tangents) {
  const Order order = input_tangents.data != nullptr ? Order::kSecond : Order::kFirst;
  points_ = points_buffer_.reserve(n_tiles_ * part_.n_inputs, order);
  features_ = features_buffer_.reserve(n_tiles_ * part_.n_features, order);
  rows_ = input.rows();
  input = input.slice(1, part_.first_input, part_.n_inputs);
  if (order == Order::kSecond) input_tangents = input_tangents.slice(1, part_.first_input, part_.n_inputs);
  run_tiles(threads_, rows_,
            [&](Range tile, int) { points(tile).load(tile.of(input), tile.of(input_tangents)); });
}

void GridEncoder::interpolate(const float* params) const {
  const int64_t n_slabs = ceil_div(rows_, kSlabRows);
  run_tasks(threads_, n_levels() * n_slabs, [&](int64_t task, int) {
    const int64_t level = task / n_slabs;
    if (part_.levels[level].is_off) return;
    for_pieces(Range{0, rows_}.piece(task % n_slabs, kSlabRows), kTileRows, [&](Range tile) {
      const LevelTile work = stored(level, tile);
      prefetch_next(work.points);
      prefetch_next(work.features);
      interpolate_level(work, params + part_.first_param);
    });
  });
}

void GridEncoder::get_features(Range tile, Columns features) const {
  for (int64_t level = 0; level < n_levels(); ++level) {
    if (part_.levels[level].is_off) {
      of_level(features, level).fill(0);
      continue;
    }
    const Columns from = stored(level, tile).features;
    of_level(features, level).copy_from(from);
    prefetch_next(from);
  }
}

void GridEncoder::put_gradients(Range tile, Columns d_features) const {
  for (int64_t level = 0; level < n_levels(); ++level) {
    if (!part_.levels[level].is_off) stored(level, tile).features.copy_from(of_level(d_features, level));
  }
}

void GridEncoder::add_input_gradient(const float* params, Range tile, Columns d_features,
                                     Columns d_input) const {
  for (int64_t level = 0; level < n_levels(); ++level) {
    if (part_.levels[level].is_off) continue;
    differentiate_level({*part_.grid(), part_.levels[level], points(tile), of_level(d_features, level)},
                        params + part_.first_param, d_input);
  }
}

void GridEncoder::scatter(float* d_params) const {
  run_tasks(threads_, n_levels(), [&](int64_t task, int) {
    const int64_t level = n_levels() - 1 - task;  // the slowest first
    if (part_.levels[level].is_off) return;
    for_pieces({0, rows_}, kTileRows, [&](Range tile) {
      const LevelTile work = stored(level, tile);
      prefetch_next(work.points);
      prefetch_next(work.features);
      scatter_level(work, tile.count, d_params + part_.first_param);
    });
  });
}

}  // namespace warpfuse::field
