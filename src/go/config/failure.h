#pragma once

#include <new>
#include <string>
#include <string_view>

#include "warpfuse/base/error.h"

namespace warpfuse::go {

inline constexpr std::string_view kInternalError = "internal error: ";

/// For a reply. An engine goes on after any failure, but tells a fault of its own from a refusal.
inline std::string reason_for(const std::exception& failure) {
  if (dynamic_cast<const Error*>(&failure) != nullptr) return failure.what();
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) return "out of memory";
  return std::string(kInternalError) + failure.what();
}

}  // namespace warpfuse::go
