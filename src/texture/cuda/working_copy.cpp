#include "texture/cuda/working_copy.h"

#include "linalg/cuda/core_order.h"
#include "linalg/narrow_float.h"

namespace warpfuse::texture {

std::vector<int> working_places(Shape shape) {
  std::vector<int> places;
  for (int layer = 0; layer < kLayers; ++layer) {
    const int cols = shape.cols(layer);
    for (int i = 0; i < shape.rows(layer) * cols; ++i)
      places.push_back(shape.first_weight(layer) +
                       static_cast<int>(linalg::core_order_index(i / cols, i % cols, cols)));
  }
  places.resize(shape.first_tap(), kNoPlace);
  for (int i = 0; i < shape.inputs() * kInputTaps; ++i)
    places.push_back(shape.weights() +
                     tap_place(i / kInputTaps, i / kBlockTexels % kCorners, i % kBlockTexels));
  return places;
}

std::vector<uint16_t> working_copy(Shape shape, std::span<const float> params) {
  std::vector<uint16_t> copy(shape.weights() + shape.inputs() * kInputTaps);
  for (size_t i = 0; const int place : working_places(shape)) {
    const float param = params[i++];
    if (place != kNoPlace) copy[place] = linalg::F16Format::encode(param);
  }
  return copy;
}

}  // namespace warpfuse::texture
