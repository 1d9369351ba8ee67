// What tells one trip through a model from another, as far as its kernels are concerned.
#pragma once

#include <cstdint>
#include <optional>

#include "warpfuse/field/kinds.h"

namespace warpfuse::field {

/// Which of the caller's arrays, and so their gradients, have the model's 16 bits instead of fp32.
struct HalfArrays {
  bool input = false;
  bool output = false;

  auto operator<=>(const HalfArrays&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

struct PassKind {
  bool is_training = false;
  /// In training, nothing means that the caller gives the outputs' gradients.
  std::optional<Loss> loss;
  bool has_pdf = false;
  bool input_gradient = false;
  bool is_second_order = false;
  /// Set if the caller wants no gradient of the parameters.
  bool skips_params = false;
  HalfArrays halves;

  bool param_gradient() const { return is_training && !skips_params; }
  /// Whether deltas go on through the first layer.
  bool needs_feature_deltas(bool has_grids) const {
    return input_gradient || (param_gradient() && has_grids);
  }
  auto operator<=>(const PassKind&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// What one pass may allocate for its workspace, unless even a small chunk needs more. A layered pass's
/// copy of the weights comes on top.
inline constexpr int64_t kWorkspaceBytes = int64_t{256} << 20;
inline constexpr int64_t kWorkspaceAlignment = 256;
/// Unused samples after each row of a workspace. Rows a power of two apart would compete for the same sets of
/// the cache.
inline constexpr int64_t kRowPadding = 32;

}  // namespace warpfuse::field
