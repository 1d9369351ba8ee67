#include "measure/report/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "measure/conditions.h"
#include "measure/report/markup.h"
#include "measure/run_comparison.h"
#include "measure/run_table.h"
#include "warpfuse/base/error.h"

namespace warpfuse::measure {
namespace {

std::string cell(const std::string& text, std::string_view style = "") {
  return fmt::format(R"(<td class="{}">{}</td>)", style, escaped(text));
}

std::string table(const std::string& rows) {
  return "<div class=\"scrolls\"><table>\n" + rows + "</table></div>\n";
}

/// Nothing if there is nothing to show.
std::string section(std::string_view heading, const std::vector<Drawing>& drawings) {
  std::string body;
  for (const Drawing& drawing : drawings) body += drawing.svg();
  return body.empty() ? "" : fmt::format("<h2>{}</h2>\n{}", heading, body);
}

std::string result_row(const Result& result) {
  std::string row = cell(label_of(result));
  if (const auto& estimate = result.estimate) {
    row += cell(fmt::format("{:.5g}", estimate->value), "number") + cell(result.unit) +
           cell(fmt::format("{:.5g} to {:.5g}", estimate->low, estimate->high), "number faint") +
           cell(fmt::format("{:.1f}", result.call_us), "number") +
           cell(result.call_cycles ? fmt::format("{:.0f}", *result.call_cycles) : "", "number");
  } else {
    row += "<td colspan=\"5\"></td>";
  }
  return "<tr>" + row + cell(caveats(result), result.estimate ? "faint" : "slower") + "</tr>\n";
}

std::string why_of(const Result& result) {
  if (!result.why || !result.estimate) return "";
  std::string lines;
  const std::string text = explanation_lines(result);
  for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1)
    lines += escaped(text.substr(start, end - start)) + "\n";
  return fmt::format(R"(<details><summary>{} <span class="faint">{}</span></summary><pre>{}</pre></details>)",
                     escaped(label_of(result)), escaped(result.why->diagnosis), lines) +
         "\n";
}

std::string run_section(const NamedRun& named, const NamedRun& first) {
  const Run& run = named.run;
  std::string results =
      R"(<tr><th>Name</th><th class="number">Median</th><th>Unit</th><th class="number">95% interval</th>)"
      R"(<th class="number">Call (µs)</th><th class="number">Cycles</th><th>Notes</th></tr>)";
  std::string whys;
  for (const Result& result : run.results) {
    results += result_row(result);
    whys += why_of(result);
  }
  std::string facts;
  for (const auto& [name, value] : run.tags)
    facts += "<tr>" + cell("tag " + name, "faint") + cell(value) + "</tr>\n";
  for (const auto& [name, value] : run.environment)
    facts += "<tr>" + cell(name, "faint") + cell(value) + "</tr>\n";
  std::string differences;
  const RunComparison comparison(first.run, run);
  for (const auto& [name, before, after] : comparison.differences)
    differences += "<tr>" + cell(name, "faint") + cell(before) + cell("→", "faint") + cell(after) + "</tr>\n";

  std::string html = fmt::format("<h2>{}</h2>\n{}", escaped(named.name), table(results));
  if (!whys.empty()) html += "<h3>Why</h3>\n" + whys;
  if (!differences.empty())
    html += fmt::format("<h3>What differs from {}</h3>\n{}", escaped(first.name), table(differences));
  return html + "<h3>Environment</h3>\n" + table(facts);
}

}  // namespace

std::string report_page(const Runs& runs) {
  std::string body = section("Throughput against batch size", throughput_plots(runs)) +
                     section("Ratios", ratio_plots(runs)) + section("Roofline", roofline_plots(runs)) +
                     section("Over time", timeline_plots(runs));
  for (const NamedRun& run : runs) body += run_section(run, runs.front());
  return html_page("warpfuse report", body);
}

std::string report_picture(const Runs& runs) {
  constexpr size_t kColumns = 2;
  std::vector<Drawing> plots = throughput_plots(runs);
  std::erase_if(plots, [](const Drawing& plot) { return plot.elements.empty(); });
  if (plots.empty())
    throw ConfigError("no result has a batch size, such as 2^18, to plot against; write .html instead");
  Drawing sheet{.elements = fmt::format(
                    R"(<style>{}</style><rect class="paper" width="100%" height="100%"/>)", chart_style())};
  double top = 0;
  for (size_t i = 0; i < plots.size(); ++i) {
    if (i % kColumns == 0) top = sheet.height;
    const double left = plots[i].width * static_cast<double>(i % kColumns);
    sheet.elements +=
        fmt::format(R"svg(<g transform="translate({} {})">{}</g>)svg", left, top, plots[i].elements);
    sheet.width = std::max(sheet.width, left + plots[i].width);
    sheet.height = std::max(sheet.height, top + plots[i].height);
  }
  return sheet.svg();
}

}  // namespace warpfuse::measure
