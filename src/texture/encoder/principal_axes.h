#pragma once

#include <array>

namespace warpfuse::texture {

/// Both a texel's channels and a block's texels are at most so many.
inline constexpr int kAxes = 16;
using Axis = std::array<float, kAxes>;
using Moments = std::array<std::array<double, kAxes>, kAxes>;

/// The eigenvectors of the first `size` rows and columns of a symmetric matrix, from the largest eigenvalue
/// down. The rest are zeros.
std::array<Axis, kAxes> principal_axes(Moments moments, int size);

}  // namespace warpfuse::texture
