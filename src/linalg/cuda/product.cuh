// start_product and finish_product, on the best tensor-core instruction of the code path being compiled.
#pragma once

#if WARPFUSE_ARCH == 90
#include "linalg/cuda/wgmma.cuh"
#else
#include "linalg/cuda/mma_sync.cuh"
#endif
