// The shapes of the kernels in ceilings.cu.
#pragma once

namespace warpfuse::field {

inline constexpr int kProbeThreads = 384;
inline constexpr int kProbeWidth = 128;
inline constexpr int kProbeSharedBytes = 2 * kProbeWidth * kProbeWidth;
inline constexpr int kProbeChains = 8;

}  // namespace warpfuse::field
