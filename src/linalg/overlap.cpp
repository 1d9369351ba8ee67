// Two arrays meet if whole numbers of their strides, each within its axis, add up to the distance between
// them.
#include "linalg/overlap.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace warpfuse::linalg {
namespace {

// Views of one array take a few for each axis.
constexpr int kMostTries = 1 << 16;

/// From none to `most` steps of so many bytes.
struct Steps {
  int64_t bytes;
  int64_t most;
};

/// The longest steps come first, and `reach` is all of them together.
bool can_add_up(std::span<const Steps> steps, int64_t reach, int64_t distance, int& tries) {
  if (distance < 0 || distance > reach) return false;
  if (steps.empty()) return true;
  const auto [bytes, most] = steps.front();
  const int64_t rest = reach - bytes * most;
  for (int64_t count = std::min(most, distance / bytes); count >= 0 && distance - count * bytes <= rest;
       --count) {
    if (++tries > kMostTries || can_add_up(steps.subspan(1), rest, distance - count * bytes, tries))
      return true;
  }
  return false;
}

}  // namespace

bool share_memory(const ConstArray& a, const ConstArray& b) {
  // From a's lowest byte to b's highest. Each step goes up in a or down in b.
  auto distance =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(b.data) - reinterpret_cast<uintptr_t>(a.data));
  distance += bytes_of(b.type) - 1;
  std::array<Steps, 2 * kMaxRank + 1> steps = {{{1, bytes_of(a.type) + bytes_of(b.type) - 2}}};
  auto end = steps.begin() + 1;
  int64_t reach = steps.front().most;
  for (const auto& [array, sign] : {std::pair(&a, 1), std::pair(&b, -1)}) {
    for (int axis = 0; axis < array->rank; ++axis) {
      const int64_t most = array->shape[axis] - 1;
      if (most < 0) return false;
      if (most == 0 || array->stride[axis] == 0) continue;
      const int64_t signed_bytes = sign * array->stride[axis] * bytes_of(array->type);
      const int64_t bytes = std::abs(signed_bytes);
      if (signed_bytes < 0) distance += bytes * most;
      reach += bytes * most;
      const auto same = std::ranges::find(steps.begin(), end, bytes, &Steps::bytes);
      if (same == end) *end++ = {bytes, 0};
      same->most += most;
    }
  }
  if (distance < 0 || distance > reach) return false;
  std::ranges::sort(steps.begin(), end, std::greater(), &Steps::bytes);
  int tries = 0;
  return can_add_up({steps.begin(), end}, reach, distance, tries);
}

}  // namespace warpfuse::linalg
