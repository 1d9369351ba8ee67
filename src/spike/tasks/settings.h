// Reading what a model has under "environment" and "rubicon".
#pragma once

#include <fmt/format.h>

#include "base/config_reader.h"
#include "base/text.h"

namespace warpfuse::spike {

/// `fallback` is for an absent key, and must itself lie within the bounds.
template <class T>
T read_within(ConfigReader& config, std::string_view key, T fallback, T least, T most) {
  T value = fallback;
  config.read(key, value);
  if (value < least || value > most)
    config.refuse(key, fmt::format("but must be from {} to {}", least, most));
  return value;
}

/// For what emer/axon writes but does not go by, which deserves no warning. Spaces separate the keys.
inline void pass_over(ConfigReader& config, std::string_view keys) {
  for (const std::string& key : split(keys, ' ')) config.has(key);
}

}  // namespace warpfuse::spike
