#pragma once

#include <vector>

#include "field/backend.h"
#include "field/cpu/grid_encoder.h"

namespace warpfuse::field {

/// An encoding as a stage of the CPU's pipeline. Tiles count from the chunk's first sample, and different
/// workers may be at different ones at the same time.
class Encoder {
 public:
  /// `layout` outlives it.
  Encoder(const Device& device, const EncodingLayout& layout);

  /// The most that a chunk may have, whatever the number of threads.
  int64_t chunk_rows() const { return chunk_rows_; }

  /// Comes before the chunk's tiles, and uses all threads. `params` and the call's `d_params` are the
  /// encoding's own. Without `will_forward`, tiles must go straight to backward().
  void begin_chunk(const float* params, const BackwardCall& chunk, bool will_forward = true);
  /// Whether the chunk asks for anything that backward() gives.
  bool wants_gradient() const { return chunk_.d_params != nullptr || chunk_.d_input.data != nullptr; }

  /// Where a worker's features lie, with their padding.
  Columns features(int worker) const { return rooms_[worker].work.slice(0, layout_.n_cols); }
  void forward(Range tile, int worker) const;
  /// Once features() holds their gradient. Products need forward() before that.
  void backward(Range tile, int worker) const;

  /// Completes the parameters' gradient after backward() has seen every tile, and uses all threads.
  void end_chunk() const;

 private:
  struct Room {
    ColumnBuffer buffer;
    Columns work;  // the layout's matrix
    Columns input;
    Columns d_input;
  };

  void load_input(Range tile, const Room& room) const;

  const EncodingLayout& layout_;
  int64_t chunk_rows_;
  std::vector<GridEncoder> grids_;
  std::vector<const EncodingPart*> fixed_parts_;
  std::vector<Room> rooms_;
  const float* params_ = nullptr;
  BackwardCall chunk_;
  bool will_forward_ = true;
};

}  // namespace warpfuse::field
