#include <fmt/format.h>
#include <fmt/ranges.h>

#include "measure/conditions.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {
namespace {

/// A spreadsheet evaluates what starts like a formula, even between quotes.
std::string text(std::string_view value) {
  const size_t start = value.find_first_not_of(" \t\r\n");
  const bool looks_like_formula = start != std::string_view::npos &&
                                  std::string_view("=+-@").find(value[start]) != std::string_view::npos;
  std::string cell = looks_like_formula ? "\"'" : "\"";
  for (const char letter : value) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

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
  std::vector<Fact> cells = {{"name", text(result.name)},
                             {"variant", text(result.variant)},
                             {"value", part(estimate, &Estimate::value)},
                             {"unit", text(result.unit)},
                             {"low", part(estimate, &Estimate::low)},
                             {"high", part(estimate, &Estimate::high)},
                             {"verified", result.verified ? fmt::format("{}", *result.verified) : ""},
                             {"ratio", part(speedup, &Estimate::value)},
                             {"ratio_low", part(speedup, &Estimate::low)},
                             {"ratio_high", part(speedup, &Estimate::high)},
                             {"verdict", text(result.ratio ? name_of(result.ratio->verdict) : "")},
                             {"call_us", result.estimate ? number(result.call_us) : ""},
                             {"call_cycles", number(result.call_cycles)},
                             {"first_call_s", number(result.first_call_s)},
                             {"sm_mhz", number(typical(result, &Reading::sm_mhz))},
                             {"temperature_c", number(typical(result, &Reading::temperature_c))},
                             {"power_w", number(typical(result, &Reading::power_w))},
                             {"core_wait", number(typical(result, &Reading::core_wait))},
                             {"throttled", fmt::format("{}", result.throttled)},
                             {"cache", text(result.cache)},
                             {"device", text(result.device)},
                             {"compiler", text(result.compiler)},
                             {"tuning", text(result.tuning)},
                             {"caveats", text(caveats(result))},
                             {"diagnosis", text(result.why ? result.why->diagnosis : "")},
                             {"samples", text(fmt::format("{}", fmt::join(result.samples, " ")))},
                             {"tflops", number(result.tflops)},
                             {"opponent", text(opponent != nullptr ? opponent->name : "")},
                             {"opponent_call_us", opponent != nullptr ? number(opponent->call_us) : ""},
                             {"opponent_tflops", opponent != nullptr ? number(opponent->tflops) : ""}};
  for (const auto& [name, value] : run.tags) cells.push_back({text("tag." + name), text(value)});
  for (const auto& [name, value] : run.environment)
    cells.push_back({text("environment." + name), text(value)});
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
