// KataGo's configs, as both engines read them.
#include "fuzz/target.h"
#include "go/analysis/options.h"
#include "go/config/engine_keys.h"
#include "go/config/unused_keys.h"
#include "go/gtp/settings.h"

namespace warpfuse::fuzz {
namespace {

void read_go_config(std::string_view bytes) {
  // This keeps @include within the scratch folder.
  if (bytes.find('/') != std::string_view::npos) return;
  const WarningHandler ignore = [](const std::string& /*warning*/) {};
  as_file("maxTime = 2\n", "other.cfg");
  go::Config config;
  config.load(as_file(bytes), ignore);
  go::gtp::read_settings(config);
  go::analysis::read_options(config);
  go::EngineOptions options;
  go::read_engine_keys(config, options);
  go::read_gpu_keys(config);
  go::warn_of_unused_keys(config, ignore);
}

std::vector<std::string> go_config_seeds() {
  return {
      "\xef\xbb\xbf# Play\r\nrules = japanese\r\nmaxVisits=+500 # A move\r\ngtpName = \"a \\\"b\\\"\"\r\n"
      "@include 'other.cfg'\r\nignoreGTPAndForceKomi = 6.5\r\nfriendlyPass = auto\r\nmaxVisit = 1\r\n",
      "koRule = SIMPLE\nscoringRule = AREA\nnumSearchThreadsPerAnalysisThread = 2\nnumSearchThreads = 3\n"
      "numNNServerThreadsPerModel = 2\ncudaDeviceToUseThread1 = 1\nnnCacheSizePowerOfTwo = 20\n"
      "policyOptimism = 0.1\npolicyOptimism = 1e-1\nreportAnalysisWinratesAs = BLACK\nlogToStderr = True\n"};
}

const Target kGoConfig("go_config", read_go_config, go_config_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
