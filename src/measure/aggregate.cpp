#include "measure/aggregate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "measure/statistics.h"

namespace warpfuse::measure {
namespace {

using Members = std::vector<const Result*>;

Estimate combine(Aggregate::Kind kind, const std::vector<Estimate>& estimates) {
  const auto of_part = [&](double Estimate::*part) {
    if (kind == Aggregate::Kind::kWorst) return std::ranges::min(estimates, {}, part).*part;
    double logs = 0;
    for (const Estimate& estimate : estimates) logs += std::log(estimate.*part);
    return std::exp(logs / static_cast<double>(estimates.size()));
  };
  return {of_part(&Estimate::value), of_part(&Estimate::low), of_part(&Estimate::high)};
}

std::string why_not_combined(const Members& members) {
  for (const Result* member : members) {
    if (!member->estimate) return member->name + " has no speed";
    if (const Result* first = members.front(); member->unit != first->unit)
      return fmt::format("{} is in {}, but {} in {}", first->name, first->unit, member->name, member->unit);
  }
  return {};
}

Result result_of(const Aggregate& aggregate, const Members& members, double threshold) {
  const Result& first = *members.front();
  Result result{.name = aggregate.name,
                .variant = first.variant,
                .unit = first.unit,
                .error = why_not_combined(members),
                .device = first.device,
                .compiler = first.compiler,
                .cache = first.cache};
  result.verified = result.error.empty();
  if (!result.error.empty()) return result;

  std::vector<Estimate> estimates;
  std::vector<Estimate> speedups;
  for (const Result* member : members) {
    estimates.push_back(member->estimate.value());
    if (member->ratio) speedups.push_back(member->ratio->speedup);
  }
  result.estimate = combine(aggregate.kind, estimates);
  if (aggregate.kind == Aggregate::Kind::kWorst) {
    result.note =
        members[std::ranges::min_element(estimates, {}, &Estimate::value) - estimates.begin()]->name;
    return result;
  }
  result.note = fmt::format("of {}", members.size());
  if (speedups.size() == members.size()) result.ratio = judge(combine(aggregate.kind, speedups), threshold);
  return result;
}

}  // namespace

Aggregate Aggregate::on_path(const std::string& path) const {
  Aggregate moved = *this;
  moved.name += "/" + path;
  for (std::string& member : moved.members) member += "/" + path;
  return moved;
}

std::vector<Result> Aggregate::of(std::span<const Result> results, double threshold) const {
  std::vector<Result> combined;
  for (const Result& first : results) {
    if (first.name != members.front()) continue;
    Members found;
    for (const Result& result : results) {
      if (result.variant == first.variant && std::ranges::count(members, result.name) > 0)
        found.push_back(&result);
    }
    if (found.size() == members.size()) combined.push_back(result_of(*this, found, threshold));
  }
  return combined;
}

}  // namespace warpfuse::measure
