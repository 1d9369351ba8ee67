#include "field/cpu/encoder.h"

#include <algorithm>

#include "field/cpu/fixed_encodings.h"

namespace warpfuse::field {
namespace {

/// Grids keep their features for a whole chunk. Beyond this many, chunks get shorter.
constexpr int64_t kMaxStoredFeatures = 128 * kMaxChunkRows;

int64_t rows_that_fit(const EncodingLayout& layout) {
  int64_t per_tile = 0;
  for (const EncodingPart& part : layout.parts)
    per_tile += part.grid() != nullptr ? part.n_features * kTileRows : 0;
  return per_tile == 0 ? kMaxChunkRows : std::min(kMaxChunkRows, kMaxStoredFeatures / per_tile * kTileRows);
}

Columns features_of(const EncodingPart& part, Columns work) {
  return work.slice(part.first_col, part.n_features);
}
Columns inputs_of(const EncodingPart& part, Columns input) {
  return input.slice(part.first_input, part.n_inputs);
}

}  // namespace

Encoder::Encoder(const Device& device, const EncodingLayout& layout)
    : layout_(layout), chunk_rows_(rows_that_fit(layout)) {
  for (const EncodingPart& part : layout.parts) {
    if (part.grid() != nullptr) {
      grids_.emplace_back(device, part, chunk_rows_);
    } else {
      fixed_parts_.push_back(&part);
    }
  }
  while (std::ssize(rooms_) < device.threads()) rooms_.push_back({ColumnBuffer(device, "a tile's features")});
}

void Encoder::begin_chunk(const float* params, const BackwardCall& chunk, bool will_forward) {
  params_ = params;
  chunk_ = chunk;
  if (grids_.empty()) chunk_.d_params = nullptr;
  will_forward_ = will_forward;
  const Order order = chunk.is_second_order() ? Order::kSecond : Order::kFirst;
  for (Room& room : rooms_) {
    const Columns all = room.buffer.reserve(layout_.n_work_cols + 2 * layout_.n_inputs, order);
    room.work = all.slice(0, layout_.n_work_cols);
    room.input = all.slice(layout_.n_work_cols, layout_.n_inputs);
    room.d_input = all.slice(layout_.n_work_cols + layout_.n_inputs, layout_.n_inputs);
  }
  for (GridEncoder& grid : grids_) {
    grid.load_points(chunk.input, chunk.dd_input);
    if (will_forward) grid.interpolate(params);
  }
}

void Encoder::load_input(Range tile, const Room& room) const {
  if (!fixed_parts_.empty()) room.input.load(tile.of(chunk_.input), tile.of(chunk_.dd_input));
}

void Encoder::forward(Range tile, int worker) const {
  const Room& room = rooms_[worker];
  load_input(tile, room);
  for (const EncodingPart* part : fixed_parts_) {
    encode_part(*part, inputs_of(*part, room.input), features_of(*part, room.work));
  }
  for (const GridEncoder& grid : grids_) grid.get_features(tile, features_of(grid.part(), room.work));
  for (const Padding& padding : layout_.paddings) {
    room.work.slice(padding.first_col, padding.n_cols).fill(padding.value);
  }
  for (const ReductionStep& step : layout_.reductions) reduce_columns(step, room.work);
}

void Encoder::backward(Range tile, int worker) const {
  const Room& room = rooms_[worker];
  for (size_t i = layout_.reductions.size(); i-- > 0;)
    reduce_columns_backward(layout_.reductions[i], room.work);
  if (chunk_.d_params != nullptr) {
    for (const GridEncoder& grid : grids_) grid.put_gradients(tile, features_of(grid.part(), room.work));
  }
  if (chunk_.d_input.data == nullptr) return;

  if (!will_forward_) load_input(tile, room);
  room.d_input.fill(0);
  for (const EncodingPart* part : fixed_parts_) {
    encode_part_backward(*part, inputs_of(*part, room.input), features_of(*part, room.work),
                         inputs_of(*part, room.d_input));
  }
  for (const GridEncoder& grid : grids_) {
    grid.add_input_gradient(params_, tile, features_of(grid.part(), room.work),
                            inputs_of(grid.part(), room.d_input));
  }
  room.d_input.store(tile.of(chunk_.d_input));
}

void Encoder::end_chunk() const {
  if (chunk_.d_params == nullptr) return;
  for (const GridEncoder& grid : grids_) grid.scatter(chunk_.d_params);
}

}  // namespace warpfuse::field
