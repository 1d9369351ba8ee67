#pragma once

#include "cli/command.h"
#include "warpfuse/field/model.h"

namespace warpfuse::cli {

/// --method, for every command that runs a field.
inline Option method_option(field::Method* method) {
  return {"--method",
          Choice{{"auto", [method] { *method = field::Method::kAuto; }},
                 {"fused", [method] { *method = field::Method::kFused; }},
                 {"layered", [method] { *method = field::Method::kLayered; }}},
          "How a GPU runs the network (default: auto, which is fused wherever that is possible)"};
}

}  // namespace warpfuse::cli
