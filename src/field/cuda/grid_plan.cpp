#include "field/cuda/grid_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "field/cuda/programs.h"

namespace warpfuse::field {
namespace {

// A table starts anywhere within the 16 bytes that a copy moves at once, and ends anywhere.
constexpr int kCopySlackBytes = 32;
// Every slice of a level goes through all samples. On an H100, atomics in L2 cost about as much as this many.
constexpr uint32_t kMaxSlices = 8;
// In so small a grid, thousands of samples meet in each entry, and atomic sums in fp32 would drift.
constexpr int64_t kMaxCrowdedParams = 1 << 12;

void plan_gather(GridPlan& plan, const EncodingLayout& layout, const EncodingPart& part,
                 const EncodingFormat& format, const cuda::Arch& arch) {
  const int64_t per_level = part.grid()->n_features_per_level;
  const bool is_master = format.precision == Precision::kFp32;
  const int64_t entry_bytes = per_level * (is_master ? 4 : 2);
  bool all_fit = true;
  for (const GridLevel& level : part.levels) {
    const int64_t bytes = level.n_entries * entry_bytes + kCopySlackBytes;
    if (bytes > 2 * int64_t{arch.shared_bytes_per_block}) break;
    ++plan.levels_cached_in_l1;
    // Only a working copy has room after its end for the copy to run over.
    const int64_t end =
        format.params_before + part.first_param + (level.first_entry + level.n_entries) * per_level;
    const bool overruns = is_master && round_up<int64_t>(end, 4) > format.params_before + layout.n_params;
    all_fit = all_fit && bytes <= arch.shared_bytes_per_block && !overruns;
    if (!all_fit) continue;
    ++plan.levels_gathered_in_shared;
    plan.gather_shared_bytes = std::max(plan.gather_shared_bytes, static_cast<int>(bytes));
  }
}

void plan_shared_scatter(GridPlan& plan, const EncodingPart& part, const cuda::Arch& arch) {
  const int64_t sum_bytes = part.grid()->n_features_per_level * int64_t{4};
  const auto capacity = static_cast<uint32_t>((arch.shared_bytes_per_block - kGridScratchBytes) / sum_bytes);
  for (const GridLevel& level : part.levels) {
    const uint32_t n_slices = ceil_div(level.n_entries, capacity);
    if (n_slices > kMaxSlices) break;
    const uint32_t length = ceil_div(level.n_entries, n_slices);
    for (uint32_t first = 0; first < level.n_entries; first += length) {
      plan.slices.push_back(
          {plan.levels_scattered_in_shared, first, std::min(length, level.n_entries - first)});
    }
    ++plan.levels_scattered_in_shared;
    plan.scatter_shared_bytes =
        std::max(plan.scatter_shared_bytes, static_cast<int>(kGridScratchBytes + length * sum_bytes));
  }
}

}  // namespace

GridPlan::GridPlan(const EncodingLayout& layout, const EncodingPart& part, const EncodingFormat& format,
                   const cuda::Arch& arch, const EncodingNeeds& needs)
    : n_levels(part.grid()->n_levels),
      first_param(part.first_param),
      n_params(part.n_params),
      input_bytes(part.n_inputs * (format.halves.input ? 2 : 4)),
      level_bytes(part.grid()->n_features_per_level * feature_bytes(format.features)) {
  const std::string preamble = encoding_preamble(
      layout, format,
      fmt::format("using Grid = {};\n[[maybe_unused]] constexpr int kAddWidth = {};\n",
                  part_type(layout, part, format), std::gcd(format.params_before + first_param, 4)));
  const auto add = [&](const char* kernel, const char* file, int shared_bytes = 0) {
    programs.push_back(make_program(kernel, file, preamble, shared_bytes));
  };
  if (needs.features) {
    plan_gather(*this, layout, part, format, arch);
    add("gather_in_shared", "grid_gather.cu", gather_shared_bytes);
    add("gather_in_l1", "grid_gather.cu");
    add("gather_in_l2", "grid_gather.cu");
  }
  if (!needs.table_gradient) return;
  const bool has_16_bits = feature_bytes(format.features) == 2;
  if (format.deterministic || (!has_16_bits && n_params <= kMaxCrowdedParams)) {
    for (const char* kernel : {"measure_shares", "scatter_exactly", "round_exact_sums"}) {
      add(kernel, "grid_exact_scatter.cu");
    }
  } else {
    add("scatter_in_l2", "grid_scatter.cu");
  }
  // Fixed point in 32 bits is about as fine as deltas in 16, but coarser than those in fp32.
  if (has_16_bits) plan_shared_scatter(*this, part, arch);
  if (!slices.empty()) add("scatter_in_shared", "grid_shared_scatter.cu", scatter_shared_bytes);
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
