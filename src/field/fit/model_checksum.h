#pragma once

#include <string>

#include "warpfuse/io/safetensors.h"

namespace warpfuse::field {

/// Covers what the file means, not how it is laid out, so another safetensors writer may copy it.
std::string model_checksum(const io::Safetensors& file);

}  // namespace warpfuse::field
