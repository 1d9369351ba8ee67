#include "cli/profile/kernel_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/os.h"
#include "cli/profile/value_lists.h"

namespace warpfuse::cli {
namespace {

using linalg::Tiling;

/// As in cutlass_profiler, a pattern may match any part of a name.
bool matches_any(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return os::matches_pattern("*" + pattern + "*", name); });
}

}  // namespace

std::vector<Option> KernelFlags::options() {
  std::vector<Option> all = {
      {"--kernels", &wanted_text_,
       "Kernels whose names contain any of these patterns (default: the one that a user gets)"},
      {"--ignore-kernels", &ignored_text_, "Not kernels whose names contain any of these"}};
  for (Bound& bound : bounds_)
    all.push_back({fmt::format("--{}", bound.flag), &bound.text, fmt::format("Kernels with {}", bound.help)});
  all.push_back({"--split_k_slices,--split-k-slices", &splits_text_,
                 "Parts of k to sum apart (default: what suits each kernel)"});
  return all;
}

void KernelFlags::parse() {
  wanted_ = words_in("kernels", wanted_text_);
  ignored_ = words_in("ignore-kernels", ignored_text_);
  splits_ = integers_in("split_k_slices", splits_text_);
  for (Bound& bound : bounds_) bound.values = integers_in(bound.flag, bound.text);
}

bool KernelFlags::filters() const {
  return !wanted_.empty() || !ignored_.empty() ||
         std::ranges::any_of(bounds_, [](const Bound& bound) { return !bound.values.empty(); });
}

void KernelFlags::check_for_cpu() const {
  if (filters() || std::ranges::any_of(splits_, [](int64_t splits) { return splits != 1; }))
    throw UsageError(
        "the CPU has one kernel for each problem; --kernels, the tile's flags and --split_k_slices need a "
        "GPU");
}

bool KernelFlags::passes(const Tiling& tiling, const std::string& name) const {
  const auto is_within = [&](const Bound& bound) {
    return bound.values.empty() || std::ranges::count(bound.values, tiling.*bound.member) > 0;
  };
  return (wanted_.empty() || matches_any(wanted_, name)) && !matches_any(ignored_, name) &&
         std::ranges::all_of(bounds_, is_within);
}

std::vector<Tiling> KernelFlags::select(const Device& device, const linalg::Problem& problem,
                                        bool listing) const {
  const std::vector<Tiling> all = tilings_of(device, problem);
  if (all.empty()) throw ConfigError("it has no tiled kernel");
  std::vector<Tiling> kept;
  if (filters() || listing) {
    std::ranges::copy_if(all, std::back_inserter(kept), [&](const Tiling& tiling) {
      return passes(tiling, kernel_name(device, problem, tiling));
    });
  } else {
    kept = {tiling_named(device, problem, make_plan(device, problem)->name()).value_or(all.front())};
  }
  if (kept.empty()) {
    const std::string example = kernel_name(device, problem, all.front());
    throw ConfigError(fmt::format(
        "none of its {} kernels, such as {}, passes the filters; --mode=enumerate lists them{}", all.size(),
        example,
        example.starts_with("wgmma") ? ", and this GPU runs the mma kernels under --arch sm_80" : ""));
  }
  if (splits_.empty()) return kept;
  std::vector<Tiling> split;
  for (const Tiling& tiling : kept) {
    for (const int64_t splits : splits_) split.emplace_back(tiling).splits = static_cast<int>(splits);
  }
  return split;
}

std::optional<Tiling> tiling_named(const Device& device, const linalg::Problem& problem,
                                   const std::string& name) {
  for (const Tiling& tiling : tilings_of(device, problem)) {
    if (kernel_name(device, problem, tiling) == name) return tiling;
  }
  return std::nullopt;
}

}  // namespace warpfuse::cli
