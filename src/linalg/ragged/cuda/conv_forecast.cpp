#include "linalg/ragged/cuda/conv_forecast.h"

#include <algorithm>

#include "linalg/ragged/cuda/conv_tilings.h"

namespace warpfuse::ragged {

double forecast_cycles(const ConvProblem& problem, const ConvShape& shape, int rows, int sm_count) {
  const int turns = ceil_div(tile_count(problem, shape, rows) * shape.splits, sm_count);
  const double steps = problem.input_slabs * shape.taps() / (shape.splits * shape.step_slabs);
  const double multiplying = shape.tile_rows() * shape.tile_slabs * shape.step_slabs / 2.0;
  const double loading =
      (shape.weight_stage_bytes() / shape.sharers + shape.input_stage_bytes() / shape.taps()) / 30.0;
  return turns * (steps * (multiplying + 0.2 * loading + 60) + 1000 * shape.splits);
}

}  // namespace warpfuse::ragged
