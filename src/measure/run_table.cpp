#include "measure/run_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "measure/conditions.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

constexpr std::string_view kIndent = "  ";

std::string rate(double per_s, double peak, double unit) {
  if (per_s == 0) return "";
  if (peak == 0) return fmt::format("{:.4g}", per_s / unit);
  return fmt::format("{:.4g} ({:.0f}%)", per_s / unit, 100 * per_s / peak);
}

std::string kernel_lines(const Explanation& why) {
  if (why.kernels.empty()) return "";
  size_t width = 6;
  for (const KernelReport& kernel : why.kernels) width = std::max(width, kernel.name.size());
  const auto line = [&](const std::string& name, const auto&... cells) {
    return fmt::format("    {:<{}} {:>8} {:>11} {:>4} {:>7} {:>6} {:>9} {:>6} {:>4} {:>12} {:>12}  {}\n",
                       name, width, cells...);
  };
  std::string lines = line("kernel", "us", "grid", "regs", "shared", "spills", "occupancy", "waves", "tail",
                           "TFLOP/s", "GB/s", "diagnosis");
  for (const KernelReport& kernel : why.kernels) {
    lines += line(printable(kernel.name), fmt::format("{:.1f}", kernel.us),
                  fmt::format("{}x{}", kernel.blocks, kernel.threads), kernel.registers, kernel.shared_bytes,
                  kernel.spilled_bytes, fmt::format("{:.0f}%", 100 * kernel.occupancy),
                  fmt::format("{:.2f}", kernel.waves), fmt::format("{:.0f}%", 100 * kernel.tail_share),
                  rate(kernel.flops_per_s, why.peak_flops_per_s, 1e12),
                  rate(kernel.bytes_per_s, why.peak_bytes_per_s, 1e9), printable(kernel.diagnosis));
  }
  return lines;
}

/// Both sides' speeds, and the ratio unless that is the result's value.
std::string against_opponent(const Result& result) {
  const std::optional<OpponentResult>& opponent = result.opponent;
  if (!opponent || !opponent->error.empty()) return "";
  const std::string theirs = fmt::format("{} {:.2f} us, {:.4g} TFLOP/s", printable(opponent->name),
                                         opponent->call_us, opponent->tflops);
  if (!opponent->ratio) return "  " + theirs;
  if (result.unit.ends_with(opponent->name))
    return fmt::format("  {:.4g} TFLOP/s; {}", result.tflops.value_or(0), theirs);
  return fmt::format("  {}; {}", to_string(*opponent->ratio), theirs);
}

}  // namespace

void Table::make_room(std::string_view name, std::string_view variant) {
  name_width = std::max(name_width, variant.empty() ? name.size() : kIndent.size() + variant.size());
}

std::string Table::header() const {
  return fmt::format("{:<{}} {:>9} {:<10} {:>19} {:>10}{} {:>12}\n", "name", name_width, "median", "unit",
                     "interval", "call (us)", has_clocks ? fmt::format(" {:>10} {:>5}", "cycles", "MHz") : "",
                     "1st call (s)");
}

std::string Table::row(const Result& result) const {
  const std::string label = result.variant.empty() ? result.name : std::string(kIndent) + result.variant;
  std::string line = fmt::format("{:<{}}", printable(label), name_width);
  if (const auto& estimate = result.estimate) {
    line += fmt::format(" {:>9.5g} {:<10} {:>9.5g} {:>9.5g}", estimate->value, printable(result.unit),
                        estimate->low, estimate->high);
  }
  if (result.estimate && result.call_us > 0) {
    line += fmt::format(" {:>10.{}f}", result.call_us, result.call_us < 100 ? 2 : 1);
    const auto whole = [](std::optional<double> value) { return value ? fmt::format("{:.0f}", *value) : ""; };
    if (has_clocks)
      line +=
          fmt::format(" {:>10} {:>5}", whole(result.call_cycles), whole(typical(result, &Reading::sm_mhz)));
    line += fmt::format(" {:>12.2f}", result.first_call_s);
  }
  if (result.ratio) line += "  " + to_string(*result.ratio);
  line += against_opponent(result);
  if (const std::string notes = caveats(result); !notes.empty())
    line += fmt::format("  [{}]", printable(notes));
  return line + "\n";
}

std::string explanation_lines(const Result& result) {
  if (!result.why) return "";
  const Explanation& why = *result.why;
  const double calls_per_s = 1e6 / result.call_us;
  std::string lines =
      fmt::format("    {:.4g}{} GFLOP/s, {:.4g} of {:.4g} GB/s", why.flops_per_call * calls_per_s / 1e9,
                  why.peak_flops_per_s > 0 ? fmt::format(" of {:.4g}", why.peak_flops_per_s / 1e9) : "",
                  why.bytes_per_call * calls_per_s / 1e9, why.peak_bytes_per_s / 1e9);
  for (const auto& [resource, share] : result.share_of_ceiling)
    lines += fmt::format("; {} {:.0f}%", printable(resource), 100 * share);
  if (const auto celsius = typical(result, &Reading::temperature_c))
    lines += fmt::format("; {:.0f} C", *celsius);
  if (const auto watts = typical(result, &Reading::power_w)) lines += fmt::format("; {:.0f} W", *watts);
  return fmt::format("{}\n{}    => {}\n", lines, kernel_lines(why), printable(why.diagnosis));
}

std::string to_string(const Ratio& ratio) {
  const auto& [value, low, high] = ratio.speedup;
  return fmt::format("{:.3f}x ({:.3f} to {:.3f}) {}", value, low, high, name_of(ratio.verdict));
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char code) { return code < ' ' || code == 0x7f; }, ' ');
  return safe;
}

std::string to_table(const std::vector<Result>& results) {
  Table table;
  for (const Result& result : results) {
    table.make_room(result.name, result.variant);
    table.has_clocks = table.has_clocks || result.call_cycles;
  }
  std::string lines = table.header();
  const std::string* heading = nullptr;
  for (const Result& result : results) {
    if (!result.variant.empty() && (heading == nullptr || *heading != result.name)) {
      heading = &result.name;
      if (result.name != result.variant) lines += printable(result.name) + "\n";
    }
    lines += table.row(result);
  }
  return lines;
}

}  // namespace warpfuse::measure
