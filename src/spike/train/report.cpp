#include "spike/train/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "measure/report/chart.h"
#include "measure/report/markup.h"

namespace warpfuse::spike {
namespace {

using measure::Chart;
using measure::Curve;
using measure::escaped;

measure::Point point_at(double x, double y) { return {x, {y, y, y}}; }

std::string fact_table(const std::vector<Fact>& facts) {
  std::string rows;
  for (const auto& [name, value] : facts)
    rows += fmt::format("<tr><td class=\"faint\">{}</td><td>{}</td></tr>\n", escaped(name), escaped(value));
  return "<table>\n" + rows + "</table>\n";
}

/// A chart for each score, with a curve for each run.
std::string learning_curves(std::span<const Epoch> epochs) {
  constexpr size_t kMostDots = 100;
  if (epochs.empty()) return "";
  std::string html = "<h2>Learning</h2>\n";
  for (size_t score = 0; score < epochs.front().scores.size(); ++score) {
    const std::string& name = epochs.front().scores[score].name;
    Chart chart{.title = name, .x_label = "epoch", .y_label = name, .y_from_zero = true};
    for (const Epoch& epoch : epochs) {
      if (epoch.number == 1 || chart.curves.empty())
        chart.curves.push_back({fmt::format("run {}", epoch.run)});
      Curve& curve = chart.curves.back();
      curve.points.push_back(point_at(epoch.number, epoch.scores[score].value));
      if (epochs.size() > kMostDots && curve.points.size() > 1) curve.look = Curve::Look::kLine;
    }
    html += draw(std::move(chart)).svg();
  }
  return html;
}

/// A band for each layer, top to bottom, over shading that marks the plus phases.
measure::Drawing raster(const Model& model, const Recording& recording) {
  constexpr double kLeft = 130;
  constexpr double kRight = 1090;
  constexpr double kLeastBand = 16;
  constexpr double kThickestRow = 2;
  constexpr double kGap = 6;
  const auto x = [&](int cycle) { return std::lerp(kLeft, kRight, 1.0 * cycle / recording.cycles); };

  std::string bands;
  double top = kGap;
  for (size_t layer = 0; layer < recording.spikes.size(); ++layer) {
    const auto& rows = recording.spikes[layer];
    const double height = std::clamp<double>(kThickestRow * rows.size(), kLeastBand, Recording::kMostRows);
    const double pitch = height / rows.size();
    std::string strokes;
    for (size_t row = 0; row < rows.size(); ++row) {
      for (const int cycle : rows[row])
        strokes += fmt::format("M{:.1f} {:.1f}v{:.1f}", x(cycle), top + pitch * row, std::min(pitch, kGap));
    }
    bands +=
        fmt::format(R"svg(<g style="color:var(--c{})"><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)svg"
                    R"(<path d="{}" stroke="currentColor" stroke-width="1.5"/></g>)"
                    R"(<path d="M{} {:.1f}H{}" class="grid"/>)",
                    layer % measure::kMostCurves, kLeft - 8, top + height / 2 + 4,
                    escaped(model.layers[layer].name), strokes, kLeft, top + height + kGap / 2, kRight);
    top += height + kGap;
  }

  std::string phases;
  const Schedule& schedule = model.schedule;
  for (int end = schedule.trial_cycles(); end <= recording.cycles; end += schedule.trial_cycles()) {
    const double start = x(end - schedule.plus_cycles);
    phases += fmt::format(
        R"svg(<rect x="{:.1f}" width="{:.1f}" height="{:.1f}" fill="var(--rule)" opacity="0.45"/>)svg"
        R"(<text x="{:.1f}" y="{:.1f}" text-anchor="end" class="faint">{}</text>)",
        start, x(end) - start, top, x(end), top + 14, end);
  }
  phases += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end" class="faint">cycle</text>)", kLeft - 8,
                        top + 14);
  return {kRight + 10, top + 22, phases + bands};
}

/// A chart for each variable, or more if its curves would run out of colours.
std::string trace_charts(const Model& model, const Recording& recording) {
  std::vector<Chart> charts;
  for (const Recording::Trace& trace : recording.traces) {
    const Tracer& tracer = trace.tracer;
    auto chart = std::ranges::find_if(charts, [&](const Chart& other) {
      return other.title == tracer.variable && other.curves.size() < measure::kMostCurves;
    });
    if (chart == charts.end()) chart = charts.insert(chart, {tracer.variable, "cycle (ms)", tracer.variable});
    Curve curve{
        model.layers[tracer.layer].name + (tracer.unit ? fmt::format(", unit {}", *tracer.unit) : ", mean"),
        Curve::Look::kLine};
    for (const float value : trace.values) curve.points.push_back(point_at(curve.points.size(), value));
    chart->curves.push_back(std::move(curve));
  }
  std::string html = charts.empty() ? "" : "<h2>Traces</h2>\n";
  for (Chart& chart : charts) html += draw(std::move(chart)).svg();
  return html;
}

}  // namespace

std::string report_page(const Model& model, const std::vector<Fact>& facts, std::span<const Epoch> epochs,
                        const Recording& recording) {
  const std::string spikes = fmt::format(
      "<h2>Spikes</h2>\n<p>The first trials of a test, with the plus phases shaded. A row is a unit, and a "
      "layer shows up to {}, evenly spaced.</p>\n{}",
      Recording::kMostRows, raster(model, recording).svg());
  return measure::html_page("warpfuse spike: " + model.name, fact_table(facts) + learning_curves(epochs) +
                                                                 spikes + trace_charts(model, recording));
}

}  // namespace warpfuse::spike
