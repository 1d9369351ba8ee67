#pragma once

namespace warpfuse::measure {

/// The fp32 FMA peak of `threads` threads in FLOP/s, with the instruction set that the CPU back ends use.
/// One measurement of about 20 ms. A disturbance can only lower it, so take the best of several.
double cpu_fma_flops(int threads);

}  // namespace warpfuse::measure
