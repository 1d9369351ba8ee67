// start_product and finish_product, on the best tensor-core instruction of the code path being compiled.
// A kernel whose warps must not depend on each other defines WARPFUSE_WARPS_WORK_ALONE.
#pragma once

#if WARPFUSE_ARCH == 90 && !defined(WARPFUSE_WARPS_WORK_ALONE)
#define WARPFUSE_WGMMA 1
#include "linalg/cuda/wgmma.cuh"
#else
#define WARPFUSE_WGMMA 0
#include "linalg/cuda/mma_sync.cuh"
#endif
