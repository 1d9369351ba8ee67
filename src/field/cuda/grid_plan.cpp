#include "field/cuda/grid_plan.h"

#include <algorithm>

namespace warpfuse::field {
namespace {

// A table starts anywhere within the 16 bytes that a copy moves at once, and ends anywhere.
constexpr int kCopySlackBytes = 32;
// Every slice of a level goes through all samples. On an H100, atomics in L2 cost about as much as this many.
constexpr uint32_t kMaxSlices = 8;

}  // namespace

GridPlan::GridPlan(const EncodingLayout& layout, Owner owner, const cuda::Arch& arch) {
  const int64_t per_level = layout.parts[0].grid()->n_features_per_level;
  const int64_t entry_bytes = per_level * (owner == Owner::kModel ? 2 : 4);
  bool all_fit = true;
  for (const GridLevel& level : layout.parts[0].levels) {
    const int64_t bytes = level.n_entries * entry_bytes + kCopySlackBytes;
    if (bytes > 2 * int64_t{arch.shared_bytes_per_block}) break;
    ++levels_cached_in_l1;
    all_fit = all_fit && bytes <= arch.shared_bytes_per_block;
    if (!all_fit) continue;
    ++levels_gathered_in_shared;
    gather_shared_bytes = std::max(gather_shared_bytes, static_cast<int>(bytes));
  }

  // Fixed point is about as fine as the fp16 deltas of a model, but coarser than a caller's fp32.
  if (owner == Owner::kCaller) return;
  const int64_t sum_bytes = per_level * 4;
  const auto capacity = static_cast<uint32_t>((arch.shared_bytes_per_block - kGridScratchBytes) / sum_bytes);
  for (const GridLevel& level : layout.parts[0].levels) {
    const uint32_t n_slices = ceil_div(level.n_entries, capacity);
    if (n_slices > kMaxSlices) break;
    const uint32_t length = ceil_div(level.n_entries, n_slices);
    for (uint32_t first = 0; first < level.n_entries; first += length) {
      slices.push_back({levels_scattered_in_shared, first, std::min(length, level.n_entries - first)});
    }
    ++levels_scattered_in_shared;
    scatter_shared_bytes =
        std::max(scatter_shared_bytes, static_cast<int>(kGridScratchBytes + length * sum_bytes));
  }
}

int parts_to_fill_waves(int jobs, int sm_count) {
  // Each wave pays again for moving its tables.
  constexpr double kWaveOverhead = 0.15;
  const auto cost = [&](int parts) {
    return ceil_div(jobs * parts, sm_count) * (1.0 / (jobs * parts) + kWaveOverhead / sm_count);
  };
  int best = 1;
  for (int waves = 1; waves <= 3; ++waves) {
    const int parts = std::max(1, waves * sm_count / jobs);
    if (cost(parts) < cost(best)) best = parts;
  }
  return best;
}

}  // namespace warpfuse::field
