// What each setting may be, whether it came from JSON or from C++.
#pragma once

#include <cstdint>

#include "warpfuse/field/config.h"

namespace warpfuse::field {

/// A network's inputs and outputs are padded to this.
inline constexpr int kWidthMultiple = 16;
/// For inputs, features, neurons and outputs alike.
inline constexpr int kMaxWidth = 1 << 16;
inline constexpr int kMaxHiddenLayers = 1024;
inline constexpr int kMaxBins = 4096;
inline constexpr int kMaxFrequencies = 64;
/// In all of an encoding's composites together.
inline constexpr int kMaxNestedEncodings = 256;
/// Any deeper, and the JSON of a config could not be read back.
inline constexpr int kMaxCompositeDepth = 15;
/// In all of an optimizer's composites together.
inline constexpr int kMaxNestedOptimizers = 64;
inline constexpr int kMaxAverageSamples = 1 << 16;
inline constexpr int kMaxGridLevels = 128;
inline constexpr int64_t kMaxParams = (int64_t{1} << 31) - 1;

// These throw ConfigError, naming the key. Limits that depend on the number of inputs are the layouts' to
// check.
void check_limits(const EncodingConfig& config);
void check_limits(const Config& config);

}  // namespace warpfuse::field
