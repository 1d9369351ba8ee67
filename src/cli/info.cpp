#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.h"

namespace warpfuse::cli {
namespace {

Results show_info(const CommonOptions& common) {
  std::vector<Fact> facts = system_facts();
  facts.push_back({"device", Device(common.device).description()});

  size_t name_width = 0;
  for (const Fact& fact : facts) name_width = std::max(name_width, fact.name.size());
  Results results;
  for (const auto& [name, value] : facts) {
    fmt::print("{:<{}}  {}\n", name, name_width, value);
    results[name] = value;
  }
  return results;
}

}  // namespace

Command info_command() {
  return {.name = "info",
          .summary = "Show what this machine offers, and the device that commands will use",
          .example = "warpfuse info --json machine.json",
          .run = show_info};
}

}  // namespace warpfuse::cli
