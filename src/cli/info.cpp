#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/table.h"

namespace warpfuse::cli {
namespace {

Results show_info(const CommonOptions& common) {
  std::vector<Fact> facts = system_facts();
  facts.push_back({"device", Device(common.device).description()});

  Results results;
  std::vector<Words> rows;
  for (const auto& [name, value] : facts) {
    rows.push_back({name, value});
    results[name] = value;
  }
  print_table("<<", rows);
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
