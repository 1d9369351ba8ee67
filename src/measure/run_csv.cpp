#include <fmt/format.h>
#include <fmt/ranges.h>

#include "measure/conditions.h"
#include "measure/csv_text.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

std::string number(std::optional<double> value) { return value ? fmt::format("{}", *value) : ""; }

/// Each column's name, and the result's cell in it.
std::vector<Fact> cells_of(const Run& run, const Result& result) {
  const auto part = [](const Estimate* estimate, double Estimate::*member) {
    return estimate != nullptr ? number(estimate->*member) : "";
  };
  const Estimate* estimate = result.estimate ? &*result.estimate : nullptr;
  const Estimate* speedup = result.ratio ? &result.ratio->speedup : nullptr;
  const OpponentResult* opponent =
      result.opponent && result.opponent->error.empty() ? &*result.opponent : nullptr;
  std::vector<Fact> cells = {{"name", csv_text(result.name)},
                             {"variant", csv_text(result.variant)},
                             {"value", part(estimate, &Estimate::value)},
                             {"unit", csv_text(result.unit)},
                             {"low", part(estimate, &Estimate::low)},
                             {"high", part(estimate, &Estimate::high)},
                             {"verified", result.verified ? fmt::format("{}", *result.verified) : ""},
                             {"ratio", part(speedup, &Estimate::value)},
                             {"ratio_low", part(speedup, &Estimate::low)},
                             {"ratio_high", part(speedup, &Estimate::high)},
                             {"verdict", csv_text(result.ratio ? name_of(result.ratio->verdict) : "")},
                             {"call_us", result.estimate ? number(result.call_us) : ""},
                             {"call_cycles", number(result.call_cycles)},
                             {"first_call_s", number(result.first_call_s)},
                             {"sm_mhz", number(typical(result, &Reading::sm_mhz))},
                             {"temperature_c", number(typical(result, &Reading::temperature_c))},
                             {"power_w", number(typical(result, &Reading::power_w))},
                             {"core_wait", number(typical(result, &Reading::core_wait))},
                             {"throttled", fmt::format("{}", result.throttled)},
                             {"cache", csv_text(result.cache)},
                             {"device", csv_text(result.device)},
                             {"compiler", csv_text(result.compiler)},
                             {"tuning", csv_text(result.tuning)},
                             {"caveats", csv_text(caveats(result))},
                             {"diagnosis", csv_text(result.why ? result.why->diagnosis : "")},
                             {"samples", csv_text(fmt::format("{}", fmt::join(result.samples, " ")))},
                             {"tflops", number(result.tflops)},
                             {"opponent", csv_text(opponent != nullptr ? opponent->name : "")},
                             {"opponent_call_us", opponent != nullptr ? number(opponent->call_us) : ""},
                             {"opponent_tflops", opponent != nullptr ? number(opponent->tflops) : ""}};
  for (const auto& [name, value] : run.tags) cells.push_back({csv_text("tag." + name), csv_text(value)});
  for (const auto& [name, value] : run.environment)
    cells.push_back({csv_text("environment." + name), csv_text(value)});
  return cells;
}

std::string line(const std::vector<Fact>& cells, std::string Fact::*part) {
  std::string joined;
  for (const Fact& cell : cells) joined += cell.*part + (&cell == &cells.back() ? "\r\n" : ",");
  return joined;
}

}  // namespace

std::string to_csv(const Run& run) {
  std::string csv = line(cells_of(run, {}), &Fact::name);
  for (const Result& result : run.results) csv += line(cells_of(run, result), &Fact::value);
  return csv;
}

}  // namespace warpfuse::measure
