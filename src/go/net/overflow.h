// Keeps logits that are not finite from reaching a caller.
#pragma once

#include <functional>

#include "go/net/backend.h"
#include "warpfuse/base/error.h"

namespace warpfuse::go {

struct Fallback {
  /// Makes a back end in fp32 whose lanes take one position. It is called when a position first overflows,
  /// and never after it has succeeded. If it is empty, an overflow is an Error at once.
  std::function<std::unique_ptr<Backend>()> make_backend;
  /// Told of that first overflow.
  WarningHandler warn;
};

/// A back end whose lanes give finite logits or throw Error.
std::unique_ptr<Backend> guard_against_overflow(std::unique_ptr<Backend> backend, Fallback fallback);

}  // namespace warpfuse::go
