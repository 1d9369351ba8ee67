#pragma once

#include "spike/train/mpi.h"

namespace warpfuse::cli {

/// The ranks on one machine share out its GPUs and its cores, except where `options` say which or how many.
Device open_rank_device(DeviceOptions options, const spike::Mpi& mpi);

}  // namespace warpfuse::cli
