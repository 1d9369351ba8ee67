// The wave model: how long a tiling takes, and so which to use when none has been tuned. Needs no GPU.
#pragma once

#include <vector>

#include "linalg/cuda/tilings.h"
#include "measure/waves.h"

namespace warpfuse::linalg {

/// Of blocks, where a cluster's count as many as it has.
measure::Waves waves_of(const Route& route, const Tiling& tiling, int sm_count);

/// An SM's cycles for the main kernel and for adding its splits. Packing is the same for every tiling.
double forecast_cycles(const Route& route, const Tiling& tiling, int sm_count);

/// Those that are worth trying: a few, and those that fill the GPU with a few tiles.
std::vector<int64_t> split_choices(int sm_count);

/// Of a tiling that can run unsplit.
Tiling with_best_splits(const Route& route, const Tiling& tiling, int sm_count);

/// The natural tilings with their best splits, and the best of them first.
std::vector<Tiling> ranked_tilings(const Route& route, int sm_count);

/// Of those that the problem can take, the one with the best forecast. Throws as Route does.
Route best_route(const cuda::Arch& arch, const Problem& problem, int sm_count);

}  // namespace warpfuse::linalg
