#include "measure/report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "measure/report/markup.h"
#include "measure/run_table.h"

namespace warpfuse::measure {
namespace {

constexpr double kWidth = 520;
constexpr double kTop = 34;
constexpr double kLineHeight = 18;
// Of an average letter, since SVG cannot lay out text by itself.
constexpr double kLetterWidth = 6.6;

/// Keeps the end, where names differ, and never cuts a UTF-8 character.
std::string shortened(const std::string& label, size_t most) {
  if (label.size() <= most) return label;
  size_t start = label.size() - most;
  while (start < label.size() && (label[start] & 0xc0) == 0x80) ++start;
  return "…" + label.substr(start);
}

std::string text(double x, double y, const std::string& words, const char* anchor, const char* style = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y, anchor,
                     style, escaped(words));
}

/// A long one is squeezed into the width.
std::string heading(const std::string& words, double width) {
  constexpr double kBoldLetterWidth = 9;
  const auto fitting = static_cast<size_t>(width / kBoldLetterWidth);
  const std::string squeeze =
      fmt::format(R"( textLength="{:.0f}" lengthAdjust="spacingAndGlyphs")", width - 24);
  return fmt::format(R"(<text x="8" y="18" class="title"{}>{}</text>)", words.size() > fitting ? squeeze : "",
                     escaped(shortened(words, fitting * 3 / 2)));
}

std::string segment(double x1, double y1, double x2, double y2, const char* style) {
  return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" class="{}"/>)", x1, y1, x2, y2, style);
}

std::string dot(double x, double y, double radius, const std::string& tooltip = {}) {
  return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" class="dot">{}</circle>)", x, y, radius,
                     tooltip.empty() ? "" : "<title>" + escaped(tooltip) + "</title>");
}

std::string vertical_grid(const Axis& x, double bottom) {
  std::string elements;
  for (const auto& [pixel, label] : x.ticks())
    elements +=
        segment(pixel, kTop, pixel, bottom, "grid") + text(pixel, bottom + 16, label, "middle", "faint");
  return elements;
}

struct Extent {
  double low = INFINITY;
  double high = -INFINITY;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

std::string marks(const Curve& curve, const Axis& x, const Axis& y) {
  using enum Curve::Look;
  std::string path;
  std::string dots;
  for (const Point& point : curve.points) {
    const double across = x.pixel(point.x);
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? "M" : "L", across, y.pixel(point.y.value));
    if (point.y.low < point.y.high)
      dots += segment(across, y.pixel(point.y.low), across, y.pixel(point.y.high), "line");
    dots += dot(across, y.pixel(point.y.value), curve.look == kSpecks ? 1.4 : 3.2, point.tooltip);
  }
  if (curve.look == kGuide) return fmt::format(R"(<path d="{}" class="line dashed"/>)", path);
  std::string line = fmt::format(R"(<path d="{}" class="line"/>)", path);
  if (curve.look == kLine) return line;
  return curve.look == kJoinedDots ? line + dots : dots;
}

}  // namespace

std::string Drawing::svg() const {
  if (elements.empty()) return "";
  return fmt::format(
             R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">{2}</svg>)",
             width, height, elements) +
         "\n";
}

Drawing draw(Chart chart) {
  Extent across;
  Extent up;
  for (Curve& curve : chart.curves) {
    std::erase_if(curve.points, [&](const Point& point) {
      return !Axis::holds(chart.x_spacing, point.x) || !Axis::holds(chart.y_spacing, point.y.value);
    });
    for (const Point& point : curve.points) {
      across.include(point.x);
      up.include(point.y.value);
      if (Axis::holds(chart.y_spacing, point.y.high)) up.include(point.y.high);
    }
  }
  std::erase_if(chart.curves, [](const Curve& curve) { return curve.points.empty(); });
  if (chart.curves.empty()) return {};
  if (chart.y_from_zero) up.include(0);

  constexpr double kLeft = 70;
  constexpr double kRight = kWidth - 22;
  constexpr double kBottom = 270;
  const Axis x(chart.x_spacing, across.low, across.high, kLeft, kRight);
  const Axis y(chart.y_spacing, up.low, up.high, kBottom, kTop);
  std::string elements = heading(chart.title, kWidth) + vertical_grid(x, kBottom);
  for (const auto& [pixel, label] : y.ticks())
    elements +=
        segment(kLeft, pixel, kRight, pixel, "grid") + text(kLeft - 6, pixel + 4, label, "end", "faint");
  elements += text((kLeft + kRight) / 2, kBottom + 34, chart.x_label, "middle");
  elements += fmt::format(R"svg(<g transform="rotate(-90)">{}</g>)svg",
                          text(-(kTop + kBottom) / 2, 16, shortened(chart.y_label, 36), "middle"));

  double legend_y = kBottom + 38;
  size_t colours_used = 0;
  for (const Curve& curve : chart.curves) {
    legend_y += kLineHeight;
    const bool is_guide = curve.look == Curve::Look::kGuide;
    const std::string key = is_guide
                                ? segment(kLeft - 6, legend_y - 4, kLeft + 8, legend_y - 4, "line dashed")
                                : dot(kLeft + 1, legend_y - 4, 4);
    elements += fmt::format(R"svg(<g style="color:var(--{})">{}{}</g>)svg",
                            is_guide ? "faint" : fmt::format("c{}", colours_used++ % kMostCurves),
                            marks(curve, x, y), key);
    elements += text(kLeft + 14, legend_y, shortened(curve.label, 64), "start");
  }
  return {kWidth, legend_y + 12, elements};
}

Drawing draw(const std::string& title, const std::vector<RatioRow>& rows) {
  constexpr size_t kMostLetters = 64;
  constexpr double kPlotWidth = 340;
  constexpr double kVerdictWidth = 330;
  // One wild interval should not squeeze all the others.
  constexpr double kWidestInterval = 2;
  if (rows.empty()) return {};
  Extent extent{0.98, 1.02};
  size_t letters = 0;
  for (const auto& [label, ratio] : rows) {
    letters = std::max(letters, std::min(label.size(), kMostLetters + 1));
    const auto& [value, low, high] = ratio.speedup;
    if (!Axis::holds(Spacing::kDecades, value)) continue;
    extent.include(std::clamp(low, value / kWidestInterval, value));
    extent.include(std::clamp(high, value, value * kWidestInterval));
  }
  const double left = 24 + kLetterWidth * static_cast<double>(letters);
  const double width = left + kPlotWidth + kVerdictWidth;
  const double bottom = kTop + kLineHeight * (static_cast<double>(rows.size()) + 0.5);
  const Axis x(extent.high > 10 * extent.low ? Spacing::kDecades : Spacing::kLinear, extent.low, extent.high,
               left, left + kPlotWidth);
  std::string elements = heading(title, width) + vertical_grid(x, bottom) +
                         segment(x.pixel(1), kTop, x.pixel(1), bottom, "line dashed") +
                         text(left + kPlotWidth / 2, bottom + 34, "speedup, with its 99% interval", "middle");
  double y = kTop - kLineHeight / 4;
  for (const auto& [label, ratio] : rows) {
    y += kLineHeight;
    const auto& [value, low, high] = ratio.speedup;
    elements += text(left - 14, y + 4, shortened(label, kMostLetters), "end");
    elements +=
        fmt::format(R"(<g class="{}">{}{}{}</g>)",
                    ratio.verdict == Verdict::kNoDifference ? "faint" : name_of(ratio.verdict),
                    segment(x.pixel(low), y, x.pixel(high), y, "line"), dot(x.pixel(value), y, 3.2, label),
                    text(left + kPlotWidth + 14, y + 4, to_string(ratio), "start"));
  }
  return {width, bottom + 44, elements};
}

}  // namespace warpfuse::measure
