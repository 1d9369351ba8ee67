#include "linalg/ragged/cuda/conv_forecast.h"

#include <algorithm>
#include <cmath>

#include "linalg/ragged/cuda/conv_tilings.h"

namespace warpfuse::ragged {
namespace {

/// In an SM's cycles. They are fitted to rank shapes well, and so are not each a true measurement.
struct Costs {
  /// For 64 rows and one slice of 16 channels: each slab of sums, and the gathering of the rows, while other
  /// warps keep the tensor cores busy and while none do.
  double slab;
  double gather;
  double lone_gather;
  double lone_squares;
  double step;
  /// From a stage's release until it is filled again.
  double refill;
  double bytes_from_l2;
  double bytes_of_all_sms;
  /// For a row of a slab of results: each tensor that it reads or writes, and its exponentials or sines.
  double tensor;
  double functions;
  /// Latencies of an epilogue, and of each of its strips and slabs.
  double epilogue;
  double epilogue_part;
  double split_slab;
  double launch;
};

// From the layers of four Go networks at batches of 1 to 256, on an H200. The shape that they choose takes 2%
// longer than the best on average, and 14% at worst.
constexpr Costs kHopper{14, 14, 25, 40, 220, 2300, 73, 3200, 0.83, 0.41, 480, 110, 480, 3400};
// Likewise, with sm_86's shapes.
constexpr Costs kPortable{24, 5.5, 2.1, 30, 11, 730, 34, 4700, 0.92, 2, 94, 36, 0, 3300};

/// Of things that mostly overlap.
template <class... Cycles>
double longest(Cycles... cycles) {
  return std::sqrt(std::sqrt(((cycles * cycles * cycles * cycles) + ...)));
}

double count(bool flag) { return flag ? 1 : 0; }

}  // namespace

double forecast_cycles(const ConvProblem& problem, const ConvShape& shape, int rows, int sm_count) {
  const Costs& cost = shape.is_hopper ? kHopper : kPortable;
  const ConvEpilogue& epilogue = problem.epilogue;
  // An SM has so many tiles, in so many rounds of the blocks that it holds at once.
  const int tiles = ceil_div(tile_count(problem, shape, rows) * shape.splits, sm_count);
  const int rounds = ceil_div(tiles, shape.blocks_per_sm);
  const double slabs = 1.0 * problem.input_slabs / shape.splits;
  const double chunks = slabs / shape.step_slabs, steps = chunks * shape.taps();
  const double slices = 2 * slabs * shape.taps() * shape.strips;

  const double multiplying = slices * shape.warps / 4 * (cost.slab * shape.tile_slabs + cost.gather);
  const double weight_bytes =
      slabs * shape.taps() * shape.weight_slab_bytes() / (shape.keeps_weights ? rounds : 1);
  const double busy =
      longest(multiplying, (weight_bytes + slabs * shape.loaded_bytes()) / cost.bytes_from_l2);
  const double alone = slices * (cost.slab * shape.tile_slabs + cost.lone_gather +
                                 cost.lone_squares * count(epilogue.normalizes)) +
                       steps * cost.step * (shape.keeps_weights ? 0.8 : 1);
  const double refilling =
      cost.refill *
      (shape.keeps_weights ? count(rounds > 1) * chunks / shape.input_stages : steps / shape.weight_stages);

  const double kept = epilogue.is_gated ? 0.5 : 1;
  const double tensors =
      count(epilogue.adds_residual) + count(epilogue.stores_raw) + count(epilogue.stores_activated);
  const bool has_functions =
      epilogue.is_gated || epilogue.rotates || epilogue.activation > linalg::Activation::kReLU;
  const double finishing = kept * shape.tile_rows() * shape.tile_slabs *
                           (cost.tensor * tensors + cost.functions * count(has_functions));
  const double latency = cost.epilogue + cost.epilogue_part * kept * shape.tile_slabs * shape.strips;

  const double computing = longest(tiles * (busy + 2 * finishing),
                                   rounds * (longest(busy, alone, refilling) + finishing + latency));
  const double streaming = 1.0 * rows * kRowBytes *
                           (problem.input_slabs + kept * problem.sum_slabs * tensors) / cost.bytes_of_all_sms;
  return cost.launch + (shape.splits - 1) * shape.tile_slabs * cost.split_slab +
         longest(computing, streaming);
}

}  // namespace warpfuse::ragged
