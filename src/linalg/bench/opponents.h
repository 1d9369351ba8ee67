// The libraries that products are timed against on a GPU. They are loaded when first asked for, and never do
// a user's work.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "linalg/plan.h"

namespace warpfuse::linalg {

struct OpposingLibrary {
  const char* name;
  /// With its path. Throws Error if it is absent.
  std::string (*version)();
  /// Those that its heuristic ranks highest, among those that sum in 32 bits; never none. The product's
  /// arrays have no gaps. Throws Error if the library is absent or lacks the problem.
  std::vector<std::shared_ptr<const Plan>> (*plans)(const Device& device, const Product& product);
};

/// For GEMM.
OpposingLibrary cublas_opponent();
/// For convolutions.
OpposingLibrary cudnn_opponent();

}  // namespace warpfuse::linalg
