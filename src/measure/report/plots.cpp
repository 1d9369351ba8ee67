#include "measure/report/plots.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <span>

#include "measure/run_comparison.h"

namespace warpfuse::measure {
namespace {

using Look = Curve::Look;

Estimate exactly(double value) { return {value, value, value}; }

/// A name such as "field/hash/train/2^18/cpu", taken apart.
struct BatchedName {
  std::string work;    ///< "train"
  std::string family;  ///< "field/hash/train/cpu"
  double batch;
};

std::optional<BatchedName> split_at_batch(const std::string& name) {
  for (size_t at = name.rfind('/'); at != std::string::npos && at > 0; at = name.rfind('/', at - 1)) {
    const bool is_power = name.compare(at, 3, "/2^") == 0;
    uint32_t number = 0;
    const auto [rest, error] =
        std::from_chars(name.data() + at + (is_power ? 3 : 1), name.data() + name.size(), number);
    if (error != std::errc{} || (*rest != '\0' && *rest != '/')) continue;
    const std::string before = name.substr(0, at);
    return BatchedName{before.substr(before.rfind('/') + 1), before + rest,
                       is_power ? std::exp2(number) : number};
  }
  return std::nullopt;
}

std::string family_of(const Result& result) {
  const std::optional<BatchedName> split = split_at_batch(result.name);
  return label_of({.name = split ? split->family : result.name, .variant = result.variant});
}

std::string within(const Runs& runs, const NamedRun& run, const std::string& label) {
  return runs.size() > 1 ? fmt::format("{} ({})", label, run.name) : label;
}

std::string tooltip(const Result& result) {
  return fmt::format("{}: {:.5g} {}", label_of(result), result.estimate.value().value, result.unit);
}

/// Collects points by label, and keeps the labels in their first order.
class Curves {
 public:
  void add(const std::string& label, Look look, Point point) {
    const auto [entry, is_new] = index_.try_emplace(label, all.size());
    if (is_new) all.push_back({label, look});
    all[entry->second].points.push_back(std::move(point));
  }

  std::vector<Curve> all;

 private:
  std::map<std::string, size_t> index_;
};

void add_roofline(Chart& chart, const Explanation& peaks) {
  const double ridge = peaks.peak_flops_per_s / peaks.peak_bytes_per_s;
  double least = ridge / 4;
  double most = ridge * 4;
  for (const Curve& curve : chart.curves) {
    for (const Point& point : curve.points) {
      least = std::min(least, point.x);
      most = std::max(most, point.x);
    }
  }
  Curve roof{fmt::format("measured ceilings: {:.4g} GB/s, {:.6g} GFLOP/s", peaks.peak_bytes_per_s / 1e9,
                         std::round(peaks.peak_flops_per_s / 1e9)),
             Look::kGuide};
  for (const double x :
       {std::pow(10, std::floor(std::log10(least))), ridge, std::pow(10, std::ceil(std::log10(most)))})
    roof.points.push_back({x, exactly(std::min(x, ridge) * peaks.peak_bytes_per_s / 1e9)});
  chart.curves.push_back(roof);
}

}  // namespace

std::vector<Drawing> throughput_plots(const Runs& runs) {
  std::map<std::pair<std::string, std::string>, Curves> panels;  // by work and unit
  for (const NamedRun& run : runs) {
    for (const Result& result : run.run.results) {
      const std::optional<BatchedName> split = split_at_batch(result.name);
      if (!split || !result.estimate) continue;
      panels[{split->work, result.unit}].add(within(runs, run, family_of(result)), Look::kJoinedDots,
                                             {split->batch, *result.estimate, tooltip(result)});
    }
  }
  std::vector<Drawing> drawings;
  for (auto& [panel, curves] : panels) {
    // Lone points say no more than the table does, so they make way for curves.
    if (curves.all.size() > kMostCurves)
      std::erase_if(curves.all, [](const Curve& curve) { return curve.points.size() < 2; });
    for (Curve& curve : curves.all) std::ranges::stable_sort(curve.points, {}, &Point::x);
    for (size_t first = 0; first < curves.all.size(); first += kMostCurves) {
      const auto some =
          std::span(curves.all).subspan(first, std::min(kMostCurves, curves.all.size() - first));
      drawings.push_back(draw({.title = panel.first,
                               .x_label = "batch size",
                               .y_label = panel.second,
                               .x_spacing = Spacing::kPowersOfTwo,
                               .y_from_zero = true,
                               .curves = {some.begin(), some.end()}}));
    }
  }
  return drawings;
}

std::vector<Drawing> roofline_plots(const Runs& runs) {
  std::vector<Drawing> drawings;
  for (const NamedRun& run : runs) {
    std::map<std::string, std::vector<const Result*>> by_device;
    for (const Result& result : run.run.results) {
      if (!result.estimate || !result.why) continue;
      const Explanation& why = *result.why;
      if (std::min({why.flops_per_call, why.bytes_per_call, why.peak_flops_per_s, why.peak_bytes_per_s,
                    result.call_us}) > 0)
        by_device[result.device].push_back(&result);
    }
    for (const auto& [device, results] : by_device) {
      Curves by_family;
      Curves together;
      for (const Result* result : results) {
        const Explanation& why = result->why.value();
        const Point point{why.flops_per_call / why.bytes_per_call,
                          exactly(why.flops_per_call / result->call_us / 1e3), tooltip(*result)};
        by_family.add(family_of(*result), Look::kDots, point);
        together.add("results; point at one for its name", Look::kDots, point);
      }
      Chart chart{.title = within(runs, run, device),
                  .x_label = "FLOPs for each byte",
                  .y_label = "GFLOP/s",
                  .x_spacing = Spacing::kDecades,
                  .y_spacing = Spacing::kDecades,
                  .curves = by_family.all.size() <= kMostCurves ? by_family.all : together.all};
      add_roofline(chart, results.front()->why.value());
      drawings.push_back(draw(chart));
    }
  }
  return drawings;
}

std::vector<Drawing> ratio_plots(const Runs& runs) {
  std::vector<Drawing> drawings;
  for (const NamedRun& run : runs) {
    std::vector<RatioRow> rows;
    for (const Result& result : run.run.results) {
      if (result.ratio && result.estimate) rows.push_back({label_of(result), *result.ratio});
    }
    drawings.push_back(draw(within(runs, run, "Variants against their baselines"), rows));
  }
  for (size_t i = 1; i < runs.size(); ++i) {
    const RunComparison comparison(runs.front().run, runs[i].run);
    std::vector<RatioRow> rows;
    for (const ResultChange& change : comparison.changes) {
      if (change.ratio) rows.push_back({change.label, *change.ratio});
    }
    drawings.push_back(draw(fmt::format("{} against {}", runs[i].name, runs.front().name), rows));
  }
  return drawings;
}

std::vector<Drawing> timeline_plots(const Runs& runs) {
  std::vector<Drawing> drawings;
  for (const NamedRun& run : runs) {
    std::vector<Curve> clocks = {{"samples", Look::kSpecks}, {"throttled samples", Look::kSpecks}};
    std::vector<Curve> spread = clocks;
    for (const Result& result : run.run.results) {
      for (size_t i = 0; result.estimate && i < std::min(result.readings.size(), result.samples.size());
           ++i) {
        const Reading& reading = result.readings[i];
        const size_t curve = reading.throttled_by.empty() ? 0 : 1;
        if (reading.sm_mhz) clocks[curve].points.push_back({reading.at_s, exactly(*reading.sm_mhz)});
        spread[curve].points.push_back(
            {reading.at_s, exactly(100 * result.samples[i] / result.estimate->value)});
      }
    }
    drawings.push_back(draw(
        {.title = within(runs, run, "SM clock"), .x_label = "seconds", .y_label = "MHz", .curves = clocks}));
    drawings.push_back(draw({.title = within(runs, run, "Each sample against its result"),
                             .x_label = "seconds",
                             .y_label = "% of the median",
                             .curves = spread}));
  }
  return drawings;
}

}  // namespace warpfuse::measure
