#include "cli/command.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/terminal.h"
#include "runtime/arch_names.h"
#include "runtime/cpu.h"

namespace warpfuse::cli {

std::string words_of(const Choice& choice) {
  std::string words;
  for (const auto& [word, action] : choice) words += (words.empty() ? "" : "|") + word;
  return words;
}

bool Option::takes_paths() const {
  return std::holds_alternative<std::filesystem::path*>(target) || std::holds_alternative<Paths*>(target);
}

bool Option::takes_several() const {
  return std::holds_alternative<Words*>(target) || std::holds_alternative<Paths*>(target);
}

Option folder_option(std::string names, std::filesystem::path* folder, std::string help) {
  return {.names = std::move(names), .target = folder, .help = std::move(help), .is_folder = true};
}

Option suggesting(Option option, std::function<Words()> suggest) {
  option.suggest = std::move(suggest);
  return option;
}

std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Option> CommonOptions::options() {
  return {
      suggesting({"--device", &device.device, "auto (the default), cpu, cuda or cuda:N"},
                 [] {
                   return Words{"auto", "cpu", "cuda"};
                 }),
      {.names = "--threads",
       .target = &device.threads,
       .help = "CPU threads (default: one a core)",
       .at_least = 0,
       .at_most = INT32_MAX},
      suggesting({"--arch", &device.arch, "Run the kernels that a GPU such as sm_86 would get"}, arch_names),
      {.names = "--seed",
       .target = &seed,
       .help = fmt::format("Random seed (default: {})", seed),
       .at_least = 0,
       .at_most = UINT32_MAX},
      {"--json", &json, "Also write the results here, for scripts"}};
}

int CommonOptions::threads() const { return device.threads > 0 ? device.threads : cpu::available_threads(); }

Device open_device(const CommonOptions& common) {
  Device device(common.device);
  if (common.device.device == "auto") print_choice(device);
  return device;
}

Invocation::Invocation(const Command& root, std::span<const std::string> words)
    : command(&root), names{root.name} {
  for (; !words.empty(); words = words.subspan(1)) {
    const auto named = std::ranges::find(command->subcommands, words.front(), &Command::name);
    if (named == command->subcommands.end()) break;
    takes_single_dashes = command->takes_single_dashes;
    command = &*named;
    names.push_back(command->name);
  }
  arguments.assign(words.begin(), words.end());
  if (!takes_single_dashes) return;
  for (const Option& option : command->options) {
    for (const std::string& name : split(option.names, ',')) {
      if (name.starts_with("--")) std::ranges::replace(arguments, name.substr(1), name);
    }
  }
}

}  // namespace warpfuse::cli
