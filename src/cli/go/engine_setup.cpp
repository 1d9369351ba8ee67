#include "cli/go/engine_setup.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/go/models.h"
#include "cli/terminal.h"
#include "go/config/engine_keys.h"
#include "go/config/unused_keys.h"

namespace warpfuse::cli {
namespace {

Device open_gpu(int number, DeviceOptions options) {
  options.device = fmt::format("cuda:{}", number);
  try {
    return Device(options);
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("the config asks for GPU {}: {}", number, error.what()));
  }
}

/// Keys that do not decide the matter stay unread, and so get their warning.
std::vector<Device> open_devices(go::Config& config, const CommonOptions& common) {
  go::Config trial = config;
  const std::vector<int> gpus = go::read_gpu_keys(trial);
  const bool is_choice_open = common.device.device == "auto" || common.device.device == "cuda";
  if (gpus.empty() || !is_choice_open) return {open_device(common)};

  std::vector<Device> devices;
  try {
    for (const int number : gpus) devices.push_back(open_gpu(number, common.device));
  } catch (const DeviceError&) {
    // A config written for another maker's GPU should still run, since a GUI may have no place for --device.
    if (common.device.device == "auto" && !Device(common.device).is_gpu()) return {open_device(common)};
    throw;
  }
  for (const Device& device : devices) print_choice(device);
  config = std::move(trial);
  return devices;
}

}  // namespace

std::vector<Option> engine_options(EngineFlags& flags) {
  Option model = go_model_option("--model", flags.model);
  model.required = flags.model.empty();
  return {std::move(model),
          {"--config", &flags.configs, "A KataGo .cfg file; a later one overrides an earlier"},
          {"--override-config", &flags.overrides, "KEY=VALUE,KEY=VALUE, which override the files"},
          {"--human-model", &flags.human_model, "Not supported"}};
}

go::Config load_config(const EngineFlags& flags) {
  if (!flags.human_model.empty()) {
    throw UsageError(fmt::format("-human-model is not supported, so '{}' cannot be used; remove the flag",
                                 flags.human_model));
  }
  go::Config config;
  for (const std::filesystem::path& file : flags.configs) config.load(file, print_warning);
  for (const std::string& list : flags.overrides) config.override_with(list, "-override-config");
  return config;
}

OpenEngine open_engine(const EngineFlags& flags, go::Config& config, const CommonOptions& common) {
  go::EngineOptions options{.seed = common.seed, .warn = print_warning};
  go::read_engine_keys(config, options);
  const std::vector<Device> devices = open_devices(config, common);
  go::warn_of_unused_keys(config, print_warning);
  return {.devices = devices,
          .engine = std::make_unique<go::Engine>(devices, open_go_model(flags.model, common), options)};
}

Results server_results(const Device& device, const go::Engine& engine, const io::LineChannel& channel) {
  const go::EngineCounts counts = engine.counts();
  Results results = {{"device", device.description()},
                     {"model", engine.model().name},
                     {"evaluations", counts.evaluations},
                     {"batches", counts.batches}};
  if (channel.is_broken() && !io::LineChannel::has_hung_up())
    results[kErrorKey] = "cannot write the replies to standard output; is there no space left for them?";
  return results;
}

}  // namespace warpfuse::cli
