#pragma once

#include <future>

#include "cli/texture/request.h"

namespace warpfuse::cli {

/// Compresses each material of a folder that is not done yet. One that fails does not stop the others.
Results compress_materials(const TextureRequest& request, const std::shared_future<Device>& device);

}  // namespace warpfuse::cli
