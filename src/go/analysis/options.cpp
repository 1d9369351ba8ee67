#include "go/analysis/options.h"

#include "go/config/game_keys.h"

namespace warpfuse::go::analysis {

void read_query_settings(Config& config, QuerySettings& settings) {
  config.merge_alias("numSearchThreadsPerAnalysisThread", "numSearchThreads");
  read_search_keys(config, settings.search);
  read_perspective(config, settings.reply.perspective);
  config.read("analysisPVLen", settings.reply.variation_moves, 1, 1000);
}

Options read_options(Config& config) {
  Options options;
  read_query_settings(config, options.defaults);
  config.read("numAnalysisThreads", options.parallel_searches, 1, kMaxParallelSearches);
  read_convention_keys(config, options.conventions, options.cleanup);
  config.read("warnUnusedFields", options.warns_of_unknown_fields);

  config.read("logAllRequests", options.logs_requests);
  config.read("logAllResponses", options.logs_replies);
  config.read("logErrorsAndWarnings", options.logs_complaints);
  if (bool logs = true; config.read("logToStderr", logs) && !logs)
    options.logs_requests = options.logs_replies = options.logs_complaints = false;
  return options;
}

}  // namespace warpfuse::go::analysis
