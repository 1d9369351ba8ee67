// What the readers and writers of a config's sections share.
#pragma once

#include <nlohmann/json.hpp>

#include "base/config_reader.h"
#include "warpfuse/field/config.h"

namespace warpfuse::field::config_json {

// Floats print with the fewest digits that read back the same.
using Json =
    nlohmann::basic_json<nlohmann::ordered_map, std::vector, std::string, bool, int64_t, uint64_t, float>;
using Name = std::string_view;

template <class Enum>
void read_enum(ConfigReader& reader, Name key, Enum& value, ConfigReader::Names names,
               ConfigReader::Names unsupported = {}) {
  value = static_cast<Enum>(reader.choose(key, names, static_cast<size_t>(value), unsupported));
}

template <class Enum>
Name name_of(Enum value, ConfigReader::Names names) {
  return names[static_cast<size_t>(value)];
}

// These leave `reader` unfinished, since a part of a composite has keys of its own.
EncodingConfig read_encoding(ConfigReader& reader);
OptimizerConfig read_optimizer(ConfigReader& reader);

Json written(const EncodingConfig& config);
Json written(const OptimizerConfig& config);

}  // namespace warpfuse::field::config_json
