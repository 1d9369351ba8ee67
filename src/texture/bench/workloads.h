// Benchmarks of queued work, on sets of 2.6 bits a texel.
#pragma once

#include "measure/benchmark.h"
#include "texture/bench/material_source.h"

namespace warpfuse::texture {

/// One step of 65,536 texels, from the middle of a run.
measure::Benchmark training_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate);
/// Mip 0, from the file's bits to 8-bit texels.
measure::Benchmark decoding_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate);
/// Floats, at random places.
measure::Benchmark sampling_benchmark(std::string name, const MaterialSource& material, bool is_fixed_rate);

}  // namespace warpfuse::texture
