#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/go/engine_setup.h"
#include "cli/terminal.h"
#include "go/analysis/server.h"
#include "io/line_channel.h"
#include "io/line_reader.h"
#include "warpfuse/base/version.h"

namespace warpfuse::cli {
namespace {

/// A GPU needs many short searches to fill its batches. On the CPU, a few keep one long search from holding
/// up the rest.
constexpr int kSearchesPerGpu = 32;
constexpr int kSearchesOnCpu = 4;

struct AnalysisFlags {
  EngineFlags engine;
  std::optional<int64_t> parallel_searches;
  bool quits_without_waiting = false;
};

void serve(go::analysis::Server& server, io::LineChannel& channel) {
  while (const std::optional<io::LineChannel::Line> line = channel.next()) {
    if (line->is_too_long) {
      server.reject(
          fmt::format("the line is longer than the limit of {} bytes", io::LineReader::kMaxLineBytes));
    } else {
      server.handle(line->text);
    }
  }
}

// KaTrain looks for "starting" and "ready" on standard error, and Ogatak for "ready to begin handling
// requests".
Results analyse(const AnalysisFlags& flags, const CommonOptions& common) {
  // First, so that a warning to a closed standard error is not a fatal signal.
  io::LineChannel channel;
  go::Config config = load_config(flags.engine);
  go::analysis::Options options = go::analysis::read_options(config);
  print_note(fmt::format("Analysis engine starting: warpfuse {}", version()));
  const auto [devices, engine] = open_engine(flags.engine, config, common);
  const bool is_on_gpu = devices.front().is_gpu();
  if (flags.parallel_searches) options.parallel_searches = static_cast<int>(*flags.parallel_searches);
  if (options.parallel_searches == 0)
    options.parallel_searches =
        is_on_gpu ? kSearchesPerGpu * static_cast<int>(devices.size()) : kSearchesOnCpu;

  go::analysis::Server server(
      *engine, options,
      {.file = flags.engine.model.string(), .max_batch = engine->max_batch(), .is_fp16 = is_on_gpu},
      {.send = [&](const std::string& line) { return channel.send(line + "\n"); },
       .log = print_note,
       .has_hung_up = io::LineChannel::has_hung_up});
  print_note(fmt::format("Analysing up to {} positions at a time with {}", options.parallel_searches,
                         engine->model().name));
  print_note("Started, ready to begin handling requests");
  serve(server, channel);
  if (!flags.quits_without_waiting) server.finish();

  return server_results(devices.front(), *engine, channel);
}

}  // namespace

Command go_analysis_command() {
  const auto flags = std::make_shared<AnalysisFlags>();
  std::vector<Option> options =
      joined({engine_options(flags->engine),
              {{.names = "--analysis-threads",
                .target = &flags->parallel_searches,
                .help = "Positions to search at once, in the place of numAnalysisThreads",
                .at_most = go::analysis::kMaxParallelSearches},
               {"--quit-without-waiting", &flags->quits_without_waiting,
                "At the end of the input, drop the queries that are still open"}}});
  return {.name = "analysis",
          .summary = "Answer queries of KataGo's JSON analysis protocol, as KaTrain and Ogatak send them",
          .example =
              "warpfuse go analysis -model b6c96\nand then type a line like "
              R"({"id":"a","rules":"japanese","boardXSize":9,"boardYSize":9,"moves":[["B","E5"]]})",
          .options = std::move(options),
          .run = [flags](const CommonOptions& common) { return analyse(*flags, common); }};
}

}  // namespace warpfuse::cli
