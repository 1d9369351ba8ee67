// How the training kernel divides a batch, as a tuning says or as is usual.
#pragma once

#include "texture/cuda/kernels/block_plan.h"
#include "warpfuse/runtime/device.h"

namespace warpfuse::texture {

struct TrainingLaunch {
  BlockPlan plan;
  int blocks;
};

/// `batch` counts patches.
TrainingLaunch training_launch(const Device& device, Shape shape, int batch);

}  // namespace warpfuse::texture
