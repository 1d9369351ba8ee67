#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "warpfuse/base/version.h"

namespace warpfuse::cli {
namespace {

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2, kSignalBase = 128 };

std::vector<Command> all_commands() {
  return {
      info_command(),          field_fit_command(),    field_eval_command(),  field_render_command(),
      field_weights_command(), field_export_command(), field_draw_command(),  texture_command(),
      bench_command(),         profile_command(),      tune_command(),        compare_command(),
      report_command(),        precompile_command(),   go_info_command(),     go_synthesize_command(),
      go_evaluate_command(),   go_analysis_command(),  go_gtp_command(),      go_benchmark_command(),
      spike_train_command(),   spike_test_command(),   spike_model_command(), spike_benchmark_command(),
      spike_replay_command(),
  };
}

/// CLI11's own conversion reads "010" as octal and lets an overflow pass.
template <class T>
CLI::Option* add_integer(CLI::App& app, const std::string& names, T& target, const std::string& help,
                         int64_t low, int64_t high) {
  const auto parse = [=, &target](const std::string& text) {
    const std::optional<int64_t> value = whole_number(text);
    if (!value || *value < low || *value > high) {
      const std::string range = high == INT64_MAX ? fmt::format("of at least {}", low)  //
                                                  : fmt::format("from {} to {}", low, high);
      throw CLI::ValidationError(names, fmt::format("expected a whole number {}, not '{}'", range, text));
    }
    target = static_cast<T>(*value);
  };
  return app.add_option_function<std::string>(names, parse, help)->type_name("N");
}

CLI::Option* add_choice(CLI::App& app, const Option& option, const Choice& choice) {
  const std::string words = words_of(choice);
  const auto parse = [=](const std::string& text) {
    if (!choice.contains(text)) {
      throw CLI::ValidationError(option.names, fmt::format("expected {}, not '{}'", words, text));
    }
    choice.at(text)();
  };
  return app.add_option_function<std::string>(option.names, parse, option.help)->type_name(words);
}

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(const T& target) {
    if constexpr (std::is_same_v<T, Choice>) {
      return add_choice(app, option, target);
    } else if constexpr (std::is_same_v<T, bool*>) {
      return app.add_flag(option.names, *target, option.help);
    } else if constexpr (std::is_same_v<T, int64_t*> || std::is_same_v<T, std::optional<int64_t>*>) {
      return add_integer(app, option.names, *target, option.help, option.at_least, option.at_most);
    } else if constexpr (std::is_same_v<T, std::filesystem::path*>) {
      return app.add_option(option.names, *target, option.help)->type_name("FILE");
    } else if constexpr (std::is_same_v<T, std::vector<std::string>*>) {
      // A flag takes one value each time, and leaves the words after it to the positional arguments.
      return app.add_option(option.names, *target, option.help)
          ->allow_extra_args(!option.names.starts_with('-'));
    } else {
      return app.add_option(option.names, *target, option.help);
    }
  };
  std::visit(add, option.target)->required(option.required);
}

void add_common_options(CLI::App& app, CommonOptions& common) {
  app.option_defaults()->group("Common options");
  app.add_option("--device", common.device.device, "auto (the default), cpu, cuda or cuda:N");
  add_integer(app, "--threads", common.device.threads, "CPU threads (default: one a core)", 0, INT32_MAX);
  app.add_option("--arch", common.device.arch, "Run the kernels that such a GPU would get")
      ->type_name("sm_XX");
  add_integer(app, "--seed", common.seed, fmt::format("Random seed (default: {})", common.seed), 0,
              UINT32_MAX);
  app.add_option("--json", common.json, "Also write the results here, for scripts")->type_name("FILE");
}

void require_own_file(const std::filesystem::path& json, const Command& command) {
  for (const Option& option : command.options) {
    std::vector<std::filesystem::path> paths;
    if (const auto* one = std::get_if<std::filesystem::path*>(&option.target)) paths = {**one};
    if (const auto* many = std::get_if<std::vector<std::filesystem::path>*>(&option.target)) paths = **many;
    const auto clashes = [&](const std::filesystem::path& path) {
      return !path.empty() && is_same_file(json, path);
    };
    if (std::ranges::none_of(paths, clashes)) continue;
    throw UsageError(fmt::format("--json would overwrite {}, '{}'; give it a file of its own", option.names,
                                 json.string()));
  }
}

int report_bad_usage(const CLI::App& app, std::string_view problem) {
  std::string words = app.get_name();
  for (auto chosen = app.get_subcommands(); !chosen.empty(); chosen = chosen.front()->get_subcommands()) {
    words += " " + chosen.front()->get_name();
  }
  print_error(fmt::format("{}\nSee '{} --help'.", problem, words));
  return kBadUsage;
}

/// Last first, as the parser takes them. KataGo's long flags have one dash, which it would read as short
/// ones.
std::vector<std::string> reversed_arguments(std::vector<std::string> words,
                                            const std::vector<Command>& commands) {
  for (const Command& command : commands) {
    if (command.group != "go" || words.size() < 2 || words[0] != command.group || words[1] != command.name)
      continue;
    for (const Option& option : command.options) {
      for (const std::string& name : split(option.names, ',')) {
        if (name.starts_with("--")) std::ranges::replace(words, name.substr(1), name);
      }
    }
  }
  std::ranges::reverse(words);
  return words;
}

/// Go GUIs take a program's path and add "analysis ...", so under the name warpfuse-go this is `warpfuse go`.
std::vector<std::string> arguments_of(int argc, char** argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (std::filesystem::path(argv[0]).stem() == "warpfuse-go") words.insert(words.begin(), "go");
  return words;
}

int run(int argc, char** argv) {
  CLI::App app("Small neural networks at the hardware's limit, on the GPU or the CPU.", "warpfuse");
  app.set_version_flag("--version", fmt::format("warpfuse {}", version()));
  app.require_subcommand(0, 1);
  app.add_subcommand("field", "Fit, evaluate and export neural fields")
      ->require_subcommand(0, 1)
      ->footer("Example:\n  warpfuse field fit photo.jpg --output photo.safetensors");
  app.add_subcommand("go", "Run KataGo's networks")
      ->require_subcommand(0, 1)
      ->footer("Example:\n  warpfuse go info b20c256");
  app.add_subcommand("spike", "Train and test biologically based spiking networks")
      ->require_subcommand(0, 1)
      ->footer("Example:\n  warpfuse spike train ra25 --report ra25.html");
  app.footer("Example:\n  warpfuse field fit photo.jpg --output photo.safetensors");

  const std::vector<Command> commands = all_commands();
  const Command* chosen = nullptr;
  CommonOptions common;
  for (const Command& command : commands) {
    CLI::App& parent = command.group.empty() ? app : *app.get_subcommand(command.group);
    CLI::App& parser = *parent.add_subcommand(command.name, command.summary);
    parser.footer("Example:\n  " + command.example)->callback([&] { chosen = &command; });
    for (const Option& option : command.options) add_option(parser, option);
    add_common_options(parser, common);
  }

  try {
    app.parse(reversed_arguments(arguments_of(argc, argv), commands));
    check(common.device);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const std::runtime_error& error) {
    return report_bad_usage(app, error.what());
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return kBadUsage;
  }

  const std::filesystem::path& json = common.json;
  if (!json.empty()) require_own_file(json, *chosen);
  const auto json_file = json.empty() ? std::nullopt : std::optional<io::OutputFile>(json);
  const Results results = chosen->run(common);
  if (std::fflush(stdout) != 0) throw FileError("cannot write the results to standard output");
  // File names need not be valid UTF-8.
  if (json_file && !results.is_null())
    publish(*json_file, results.dump(2, ' ', false, Results::error_handler_t::replace) + "\n");
  if (results.contains(kErrorKey)) throw Error(results[kErrorKey].get<std::string>());
  return caught_signal() != 0 ? kSignalBase + caught_signal() : kSuccess;
}

}  // namespace

std::string words_of(const Choice& choice) {
  std::string words;
  for (const auto& [word, action] : choice) words += (words.empty() ? "" : "|") + word;
  return words;
}

Device open_device(const CommonOptions& common) {
  Device device(common.device);
  if (common.device.device == "auto") print_note("Using " + device.description());
  return device;
}

}  // namespace warpfuse::cli

int main(int argc, char** argv) {
  using namespace warpfuse::cli;  // NOLINT(google-build-using-namespace)
  try {
    return run(argc, argv);
  } catch (const UsageError& error) {
    print_error(error.what());
    return kBadUsage;
  } catch (const std::bad_alloc&) {
    print_error("out of host memory; try a smaller input, model or batch");
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return kFailure;
}
