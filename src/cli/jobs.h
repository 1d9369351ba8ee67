// From a command's flags to benchmarks on open devices.
#pragma once

#include <deque>
#include <vector>

#include "cli/changes.h"
#include "cli/selection.h"
#include "measure/harness.h"

namespace warpfuse::cli {

/// One benchmark: its baseline, and then any other variants.
using Job = std::vector<measure::Variant>;

/// --arch moves the GPU's own benchmarks onto that code path, and their names say so.
std::vector<measure::Benchmark> on_arch(std::vector<measure::Benchmark> benchmarks, const std::string& arch);
std::vector<measure::Aggregate> on_arch(std::vector<measure::Aggregate> aggregates, const std::string& arch);

/// A failure is printed and becomes the job's results, so that it does not cost those of other jobs.
std::vector<measure::Result> run_job(measure::Harness& harness, const Job& job);

/// If the variant has an opponent, and `environment` lacks it.
void add_opponent_version(std::vector<Fact>& environment, const measure::Variant& variant);

/// The device that the flags ask for, with the compiler of `baseline`.
Device open_main_device(CommonOptions common, const Changes& baseline);

/// A pattern may well match what this machine, or a variant, cannot run. That is left out with a warning, and
/// is an error only if nothing is left. A job holds its devices' kernels, so drop each once it is done.
std::deque<Job> plan_jobs(const Selection& selection, const DeviceOptions& device, const Changes& baseline,
                          const std::vector<Changes>& others = {});

}  // namespace warpfuse::cli
