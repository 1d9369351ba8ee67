// Benchmarks of whole calls to compress().
#pragma once

#include "measure/benchmark.h"
#include "texture/bench/material_source.h"

namespace warpfuse::texture {

/// The PSNR of a file of at most `bytes`, with default settings.
measure::Benchmark quality_benchmark(std::string name, MaterialSource material, int64_t bytes,
                                     bool is_fixed_rate);

struct PeerResult {
  int64_t bytes;
  double psnr;
  double seconds;
};

/// The peer's time over ours, with the fewest steps that reach its PSNR.
measure::Benchmark time_to_quality_benchmark(std::string name, MaterialSource material, PeerResult peer,
                                             bool is_fixed_rate);

}  // namespace warpfuse::texture
