// Where training leaves the deltas of a segment's inputs.
#pragma once

#include "field/cuda/kernels/heads.cuh"

namespace warpfuse::field {

/// In the workspace, for the segment below or for the encoding.
template <int Cols>
struct DeltaSink : StoredTiles<Cols> {
  WARPFUSE_INLINE explicit DeltaSink(const SegmentArguments& arguments)
      : StoredTiles<Cols>(arguments.input_deltas, arguments.n_samples) {}
};

/// Straight in the caller's matrix, for a network whose features are its inputs.
template <int Inputs>
struct InputGradient {
  const SegmentArguments& arguments;

  WARPFUSE_INLINE explicit InputGradient(const SegmentArguments& arguments) : arguments(arguments) {}

  template <int Tiles, int Cols>
  WARPFUSE_INLINE void store(const Fragment<Tiles, Cols>& deltas, int first) const {
    const float unit = arguments.head.unit.value();
    Accumulator<Tiles, Cols> values;
    for_each_pair<Tiles, Cols>([&](int tile, int octet, int half) {
      values.pair[tile][octet][half] = unpack(deltas.pair[tile][octet][half]);
    });
    const auto write = [&](bool is_real, InputElement* gradient, float delta) {
      if (is_real) *gradient = unit * delta;
    };
    for_each_output<Inputs, Tiles>(arguments.d_input, first, write, values);
  }
};

}  // namespace warpfuse::field
