// gemm/KIND/MxNxK[/BATCH][/row-b][/untuned][/PATH] and conv/KIND/HxWxC/BATCH[/untuned][/PATH], where KIND is
// TYPE[-bias][-ACTIVATION].
#pragma once

#include <optional>
#include <string_view>

#include "linalg/bench/case.h"

namespace warpfuse::linalg {

struct NamedCase {
  Case subject;
  bool is_untuned = false;
};

/// A and D are row-major, and B is column-major unless the name says row-b. A convolution is 3x3 with a
/// padding of 1, and has as many filters as channels. Nothing for a name of another kind; ConfigError for one
/// that is malformed.
std::optional<NamedCase> case_named(std::string_view name);

/// Sets the types and the math from a Type's name, or "tf32" or "3xtf32". Throws ConfigError.
void set_inputs(Case& subject, std::string_view type);

}  // namespace warpfuse::linalg
