#include "spike/replay/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/spike/setup.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

struct ReplayFlags {
  std::filesystem::path recorded;
  std::filesystem::path output;
  std::filesystem::path spikes;
  std::filesystem::path traces;
};

Results replay_case(const ReplayFlags& flags, const CommonOptions& common) {
  refuse_mpirun("replay");
  if (extension_of(flags.output) == ".gz")
    throw UsageError("--output is plain JSON, so it should not end in .gz");
  check_outputs({flags.output, flags.traces}, {flags.recorded, flags.spikes});
  spike::Case recorded = spike::read_case(flags.recorded, print_warning);
  if (flags.traces.empty()) {
    recorded.probes.clear();
  } else if (recorded.probes.empty()) {
    throw ConfigError(fmt::format(
        R"({}: --traces needs units to follow; add "probes": [{{"trial": 0, "layer": "{}", "unit": 0}}])",
        flags.recorded.string(), recorded.model.layers.back().name));
  }
  std::vector<spike::SpikeCycles> forced;
  if (!flags.spikes.empty()) forced = spike::read_spikes(flags.spikes, recorded);
  const Device device = open_device(common);

  const spike::Replay replayed = spike::replay(device, recorded, forced);
  publish(flags.output, replayed.json);
  if (!flags.traces.empty()) publish(flags.traces, spike::unit_traces_tsv(recorded, replayed));

  const int ndata = recorded.model.schedule.ndata;
  print_result("Ran      {} trials at NData {}, with {} spikes\n", recorded.inputs.size(), ndata,
               replayed.spikes);
  if (!forced.empty())
    print_result("Forced   at most {} times in a trial against the voltage\n",
                 std::ranges::max(replayed.overrides));
  for (const std::filesystem::path& path : {flags.output, flags.traces})
    if (!path.empty()) print_saved(path);
  return {{"device", device.description()},
          {"trials", recorded.inputs.size()},
          {"ndata", ndata},
          {"spikes", replayed.spikes},
          {"overridden", replayed.overrides},
          {"output", flags.output.string()}};
}

}  // namespace

Command spike_replay_command() {
  const auto flags = std::make_shared<ReplayFlags>();
  return {
      .name = "replay",
      .summary = "Run a recorded case, and write its spikes and what it learned",
      .example =
          "warpfuse spike replay case.json --output result.json\n"
          "  warpfuse spike replay case.json.gz --force-spikes expected.json.gz --output result.json",
      .options = {{"CASE", &flags->recorded, "A network, its initial state and its inputs, as JSON",
                   kRequired},
                  {"-o,--output", &flags->output, "Write the results of each trial here, as JSON", kRequired},
                  {"--force-spikes", &flags->spikes, "Impose the spikes in these earlier results"},
                  {"--traces", &flags->traces,
                   "Write each cycle's state of the case's probed units here, as TSV"}},
      .run = [flags](const CommonOptions& common) { return replay_case(*flags, common); }};
}

}  // namespace warpfuse::cli
