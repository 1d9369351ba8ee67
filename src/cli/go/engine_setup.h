// What `go gtp`, `go analysis` and `go benchmark` do before their work:
//
//   go::Config config = load_config(flags);
//   ... read the command's own keys ...
//   const auto [devices, engine] = open_engine(flags, config, common);
#pragma once

#include <memory>

#include "cli/command.h"
#include "go/config/config.h"
#include "io/line_channel.h"
#include "warpfuse/go/engine.h"

namespace warpfuse::cli {

struct EngineFlags {
  std::filesystem::path model;
  Paths configs;
  std::vector<std::string> overrides;
  std::string human_model;
};

/// KataGo's -model, -config, -override-config and -human-model. The model is required unless `flags` already
/// has one.
std::vector<Option> engine_options(EngineFlags& flags);

/// The files in order, and then the overrides. Refuses -human-model.
go::Config load_config(const EngineFlags& flags);

struct OpenEngine {
  std::vector<Device> devices;
  std::unique_ptr<go::Engine> engine;
};

/// Reads the keys for the network and the devices, and then warns of every key that is still unread. The
/// config's GPUs are used unless --device names the CPU or one GPU.
OpenEngine open_engine(const EngineFlags& flags, go::Config& config, const CommonOptions& common);

/// For a server that has ended. That its client went away is no failure, but any other lost reply is.
Results server_results(const Device& device, const go::Engine& engine, const io::LineChannel& channel);

}  // namespace warpfuse::cli
