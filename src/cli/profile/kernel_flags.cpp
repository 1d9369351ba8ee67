#include "cli/profile/kernel_flags.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/os.h"
#include "cli/profile/value_lists.h"
#include "cli/terminal.h"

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
  all.push_back({"--split_k_mode,--split-k-mode",
                 Choice{{"parallel", [this] { asks_for_serial_ = false; }},
                        {"serial", [this] { asks_for_serial_ = true; }}},
                 "Parts of k are always summed in parallel"});
  return all;
}

void KernelFlags::parse() {
  wanted_ = words_in("kernels", wanted_text_);
  ignored_ = words_in("ignore-kernels", ignored_text_);
  splits_ = integers_in("split_k_slices", splits_text_);
  if (asks_for_serial_ && asks_for_splits())
    print_warning("there is no --split_k_mode=serial; the parts of k are summed in parallel, and then added");
  for (Bound& bound : bounds_) bound.values = integers_in(bound.flag, bound.text);
}

bool KernelFlags::filters() const {
  return !wanted_.empty() || !ignored_.empty() ||
         std::ranges::any_of(bounds_, [](const Bound& bound) { return !bound.values.empty(); });
}

bool KernelFlags::asks_for_splits() const {
  return std::ranges::any_of(splits_, [](int64_t splits) { return splits > 1; });
}

void KernelFlags::check_for_cpu() const {
  if (filters() || asks_for_splits())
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
  const std::vector<std::string> names = kernel_names(device, problem, all);
  std::vector<Tiling> kept;
  if (filters() || listing) {
    for (size_t i = 0; i < all.size(); ++i) {
      if (passes(all[i], names[i])) kept.push_back(all[i]);
    }
  } else {
    kept = {make_plan(device, problem)->tiling().value()};
  }
  if (kept.empty()) {
    const std::string& example = names.front();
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

}  // namespace warpfuse::cli
