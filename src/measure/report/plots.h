// Which charts some runs make.
#pragma once

#include <string>
#include <vector>

#include "measure/report/chart.h"
#include "warpfuse/measure/run.h"

namespace warpfuse::measure {

struct NamedRun {
  std::string name;
  Run run;
};
using Runs = std::vector<NamedRun>;

/// Of the results whose names have a batch size, such as 2^18 or 1000, for a component.
std::vector<Drawing> throughput_plots(const Runs& runs);
/// One for each device of each run.
std::vector<Drawing> roofline_plots(const Runs& runs);
/// Of the variants within each run, and of each later run against the first.
std::vector<Drawing> ratio_plots(const Runs& runs);
/// The clock, and each sample against its median.
std::vector<Drawing> timeline_plots(const Runs& runs);

}  // namespace warpfuse::measure
