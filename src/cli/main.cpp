#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "cli/terminal.h"

namespace warpfuse::cli {
namespace {

void require_own_file(const std::filesystem::path& json, const Command& command) {
  for (const Option& option : command.options) {
    Paths paths;
    if (const auto* one = std::get_if<std::filesystem::path*>(&option.target)) paths = {**one};
    if (const auto* many = std::get_if<Paths*>(&option.target)) paths = **many;
    if (!is_among(json, paths)) continue;
    throw UsageError(fmt::format("--json would overwrite {}, '{}'; give it a file of its own", option.names,
                                 json.string()));
  }
}

void run_command(const Command& command, const CommonOptions& common) {
  require_own_file(common.json, command);
  check_outputs({common.json});
  Results results = command.run(common);
  if (results.is_null()) return;
  if (caught_signal() != 0) results["interrupted"] = true;
  // File names need not be valid UTF-8.
  if (!common.json.empty())
    publish(common.json, results.dump(2, ' ', false, Results::error_handler_t::replace) + "\n");
  if (results.contains(kErrorKey)) throw Error(results[kErrorKey].get<std::string>());
}

int run_invocation(const Invocation& invocation) try {
  if (CommonOptions common; parse(invocation, common)) {
    if (!invocation.command->run) {
      print_note(help_text(invocation));
      return kBadUsage;
    }
    run_command(*invocation.command, common);
  }
  check_standard_output();
  return caught_signal() != 0 ? kSignalBase + caught_signal() : kSuccess;
} catch (const UsageError& error) {
  print_error(fmt::format("{}\nSee '{} --help'.", error.what(), fmt::join(invocation.names, " ")));
  return kBadUsage;
}

int run_program(const std::filesystem::path& program, Words words) try {
  survive_file_size_limit();
  // Go GUIs take a program's path and add "analysis ...".
  if (program.stem() == "warpfuse-go") words.insert(words.begin(), "go");
  const Command root = root_command();
  if (!asks_for_completion(words)) return run_invocation(Invocation(root, words));
  print_completions(root, words);
  return kSuccess;
} catch (const std::bad_alloc&) {
  print_error("out of host memory; try a smaller input, model or batch");
  return kFailure;
} catch (const std::exception& error) {
  print_error(error.what());
  return kFailure;
}

}  // namespace
}  // namespace warpfuse::cli

int main(int argc, char** argv) { return warpfuse::cli::run_program(argv[0], {argv + 1, argv + argc}); }
