#pragma once

#include <filesystem>

#include "measure/registry.h"

namespace warpfuse::texture {

/// Those of each material `data`/texture/SET/Manifest.json. `data` may be empty.
void register_benchmarks(measure::Registry& registry, const std::filesystem::path& data);

}  // namespace warpfuse::texture
