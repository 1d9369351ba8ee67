// A model as source code, to call from one's own kernels. docs/export.md describes the result.
#pragma once

#include <string>
#include <vector>

#include "warpfuse/field/model.h"
#include "warpfuse/field/scaling.h"

namespace warpfuse::field {

/// More parameters than this make a header too slow to compile.
inline constexpr int64_t kMaxEmbeddedParams = 1 << 18;

struct ExportOptions {
  /// Of the function.
  std::string name = "field";
  /// Whether the header holds the parameters, provided that they are at most kMaxEmbeddedParams.
  bool embed_params = true;
  Scaling scaling = {};
};

struct ExportedModel {
  /// Needs no other file, under nvcc, NVRTC or a host compiler.
  std::string header;
  /// What the function's last argument points to. Their order is the function's own, not the model's.
  std::vector<float> params;
  /// Whether the header holds `params`, so that the argument may be left out.
  bool embeds_params;
};

/// Throws ConfigError unless `name` can be that of a C++ function.
void check_function_name(std::string_view name);

/// Takes the inference parameters and the maximum level as they are now. Throws what the checks of the
/// options do, and DivergenceError if a parameter is not finite.
ExportedModel export_model(const Stream& stream, const Model& model, const ExportOptions& options = {});

}  // namespace warpfuse::field
