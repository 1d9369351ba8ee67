// The filters on a CPU, for a strip: a row of a patch's blocks, whose texels lie side by side in SIMD lanes.
#pragma once

#include <array>

#include "field/cpu/columns.h"
#include "field/layout.h"
#include "texture/formulas/geometry.h"

namespace warpfuse::texture {

inline constexpr int kStripTexels = kBlocksAcross * kBlockTexels;

/// [node][input]
using Nodes = std::array<std::array<float, kMaxInputs>, kPatchNodes>;

/// `coarse` has the features of the patch's corners.
void fill_node(Shape shape, const std::array<const float*, kCorners>& coarse, const float* fine, int x, int y,
               float* inputs);

void filter_strip(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns inputs);

/// Adds to the gradients of the taps, and of the patch's nodes, which have shape.inputs() each.
void filter_strip_back(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns deltas,
                       float* d_taps, float* d_nodes);

field::ModelLayout network_layout(Shape shape, int channels);

}  // namespace warpfuse::texture
