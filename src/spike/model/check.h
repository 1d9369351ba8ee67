#pragma once

#include <span>
#include <string>

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

/// The part of `check` that anything must pass before its units or synapses can be counted.
void check_structure(const Model& model);
/// Of a layer or a class.
void check_name(std::string_view name);

/// With none twice.
bool are_ascending_units(std::span<const int32_t> units, const Layer& layer);

/// How messages refer to them: "layer 'Hidden'", "pathway 'Input' to 'Hidden'".
std::string described(const Layer& layer);
std::string described(const Model& model, const Path& path);

/// Calls `work`, and starts the message of its ConfigError with `place`.
template <class Work>
auto within(const std::string& place, Work work) {
  try {
    return work();
  } catch (const ConfigError& error) {
    throw ConfigError(place + ": " + error.what());
  }
}

}  // namespace warpfuse::spike
