#include "warpfuse/go/symmetry.h"

#include <algorithm>
#include <utility>

namespace warpfuse::go {

Features transformed(const Features& features, int symmetry) {
  const int width = features.width, height = features.height;
  Features result{.width = width, .height = height};
  if (transposes(symmetry)) std::swap(result.width, result.height);
  std::copy_n(features.globals, kGlobals, result.globals);

  const int origin = transformed_point(0, width, height, symmetry);
  const int x_step = transformed_point(1, width, height, symmetry) - origin;
  const int y_step = transformed_point(width, width, height, symmetry) - origin;
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      result.points[origin + y * y_step + x * x_step] = features.points[y * width + x];
  return result;
}

}  // namespace warpfuse::go
