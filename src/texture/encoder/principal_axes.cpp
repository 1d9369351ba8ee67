#include "texture/encoder/principal_axes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace warpfuse::texture {

// By Jacobi's rotations, which at this size converge in a handful of sweeps.
std::array<Axis, kAxes> principal_axes(Moments moments, int size) {
  constexpr int kSweeps = 6;
  Moments vectors = {};
  for (int i = 0; i < size; ++i) vectors[i][i] = 1;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (int p = 0; p < size; ++p) {
      for (int q = p + 1; q < size; ++q) {
        if (moments[p][q] == 0) continue;
        const double angle = std::atan(2 * moments[p][q] / (moments[p][p] - moments[q][q])) / 2;
        const auto rotate = [cos = std::cos(angle), sin = std::sin(angle)](double& a, double& b) {
          std::tie(a, b) = std::pair(cos * a + sin * b, cos * b - sin * a);
        };
        for (int i = 0; i < size; ++i) rotate(moments[i][p], moments[i][q]);
        for (int i = 0; i < size; ++i) rotate(moments[p][i], moments[q][i]);
        for (int i = 0; i < size; ++i) rotate(vectors[p][i], vectors[q][i]);
      }
    }
  }
  std::array<int, kAxes> order = {};
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.begin() + size,
                   [&](int a, int b) { return moments[a][a] > moments[b][b]; });
  std::array<Axis, kAxes> axes = {};
  for (int i = 0; i < size; ++i) std::ranges::copy(vectors[order[i]], axes[i].begin());
  return axes;
}

}  // namespace warpfuse::texture
