#include "fuzz/target.h"
#include "measure/report/page.h"

namespace warpfuse::fuzz {
namespace {

constexpr const char* kStoredRun = "tests/measure/version1_run.json";

void read_saved_run(std::string_view text) {
  static const measure::Run other = measure::load_run(kStoredRun);
  const measure::Run run = measure::parse_run(text, "run");
  to_json(run);
  to_csv(run);
  to_table(run.results);
  measure::report_page({{"before", other}, {"after", run}});
}

std::vector<std::string> saved_run_seeds() {
  return {contents_of(kStoredRun), R"({"results": [{"name": "a/2^4", "value": 2, "unit": "ms"}]})"};
}

const Target kSavedRun("saved_run", read_saved_run, saved_run_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
