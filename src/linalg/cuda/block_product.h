// What the host needs to know to launch a kernel that calls block_product.
#pragma once

namespace warpfuse::linalg {

inline constexpr int kProductTile = 64;
inline constexpr int kProductDepth = 32;
inline constexpr int kProductThreads = 128;

}  // namespace warpfuse::linalg
