// Encodings that between them have every kind of part, and every way of putting parts together.
#pragma once

#include <map>
#include <string>

#include "warpfuse/field/encoding_config.h"

namespace warpfuse::field {

struct SizedEncoding {
  int n_inputs;
  EncodingConfig config;
};

const std::map<std::string, SizedEncoding>& example_encodings();

}  // namespace warpfuse::field
