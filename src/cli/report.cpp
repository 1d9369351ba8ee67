#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "measure/report/page.h"

namespace warpfuse::cli {
namespace {

struct ReportOptions {
  std::vector<std::filesystem::path> runs;
  std::filesystem::path output = "report.html";
};

Results write_report(const ReportOptions& options) {
  const bool is_picture = extension_among(options.output, {".html", ".htm", ".svg"}) == ".svg";
  check_outputs({options.output}, options.runs);
  measure::Runs runs;
  for (const std::filesystem::path& path : options.runs)
    runs.push_back({path.string(), measure::load_run(path)});
  publish(options.output, is_picture ? report_picture(runs) : report_page(runs));
  print_saved(options.output);
  return {{"output", options.output.string()}};
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  return {
      .name = "report",
      .summary = "Plot saved runs on one self-contained page",
      .example = "warpfuse report before.json after.json --output report.html",
      .options = {{"RUN", &options->runs,
                   "Files from `warpfuse bench --json`; later ones are compared with the first", kRequired},
                  {"-o,--output", &options->output,
                   "A page, or with .svg its plots of throughput (default: report.html)"}},
      .run = [options](const CommonOptions& /*common*/) { return write_report(*options); }};
}

}  // namespace warpfuse::cli
