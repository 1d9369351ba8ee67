#include "measure/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace warpfuse::measure {
namespace {

// A unit that is this busy leaves less to gain than anything else is likely to.
constexpr double kBoundShare = 0.6;
constexpr double kNotableTail = 0.05;
// Too few warps to cover for each other's waits.
constexpr double kLowOccupancy = 0.15;
// An empty kernel between two events takes a good part of this.
constexpr double kShortUs = 6;

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string by_ceiling(const std::string& resource, double share) {
  if (share >= kBoundShare)
    return fmt::format("bound by {}, at {} of the measured ceiling", resource, percent(share));
  return fmt::format("near no ceiling ({} of {}), so the time goes to waits or to other work", percent(share),
                     resource);
}

double share_of(double rate, double peak) { return peak > 0 ? rate / peak : 0; }

}  // namespace

std::string diagnose_kernel(const KernelReport& kernel, const Explanation& call) {
  const double arithmetic = share_of(kernel.flops_per_s, call.peak_flops_per_s);
  const double memory = share_of(kernel.bytes_per_s, call.peak_bytes_per_s);
  const double busiest = std::max(arithmetic, memory);
  const std::string ceiling = by_ceiling(arithmetic > memory ? "arithmetic" : "memory", busiest);
  const bool is_bound = busiest >= kBoundShare;
  if (kernel.us < kShortUs && !is_bound) return "so short that starting it is most of its cost";

  std::vector<std::string> findings;
  if (is_bound) findings.push_back(ceiling);
  if (kernel.spilled_bytes > 0)
    findings.push_back(fmt::format("spills {} bytes a thread", kernel.spilled_bytes));
  if (kernel.serializes_wgmma) findings.emplace_back("the compiler serialised its wgmma");
  if (kernel.tail_share >= kNotableTail && kernel.waves > 1) {
    findings.push_back(
        fmt::format("{:.2f} waves lose up to {} to the last", kernel.waves, percent(kernel.tail_share)));
  } else if (kernel.tail_share >= kNotableTail && !is_bound) {
    findings.push_back(fmt::format("fills only {} of one wave", percent(kernel.waves)));
  }
  if (kernel.occupancy < kLowOccupancy && !is_bound) {
    findings.push_back(
        fmt::format("{} occupancy, limited by {}", percent(kernel.occupancy), kernel.occupancy_limit));
  }
  if (!findings.empty()) return fmt::format("{}", fmt::join(findings, "; "));
  if (kernel.flops_per_s > 0 && call.peak_flops_per_s == 0)
    return "its launch shows no fault, and no ceiling is known for its arithmetic";
  return busiest > 0 ? ceiling
                     : "its launch shows no fault, and it declares no work to hold against a ceiling";
}

std::string diagnose_call(const Result& result) {
  const std::vector<KernelReport>& kernels = result.why.value().kernels;
  if (kernels.empty()) {
    const auto busiest =
        std::ranges::max_element(result.share_of_ceiling, {}, [](const auto& entry) { return entry.second; });
    return busiest == result.share_of_ceiling.end() ? "" : by_ceiling(busiest->first, busiest->second);
  }
  double kernels_us = 0;
  for (const KernelReport& kernel : kernels) kernels_us += kernel.us;
  if (kernels_us < kBoundShare * result.call_us) {
    return fmt::format("kernels run for only {} of the call, so the GPU waits for the host or for copies",
                       percent(kernels_us / result.call_us));
  }
  const KernelReport& longest = *std::ranges::max_element(kernels, {}, &KernelReport::us);
  return fmt::format("{} ({} of the kernels' time): {}", longest.name, percent(longest.us / kernels_us),
                     longest.diagnosis);
}

}  // namespace warpfuse::measure
