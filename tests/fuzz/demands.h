// For what must hold of anything that a parser has let through. A breach is a fault, and not a refusal.
#pragma once

#include <stdexcept>
#include <string>

#include "warpfuse/base/error.h"

namespace warpfuse::fuzz {

inline void demand(bool holds, const std::string& breach) {
  if (!holds) throw std::logic_error(breach);
}

template <class Work>
auto without_refusal(Work work) try {
  return work();
} catch (const Error& refusal) {
  throw std::logic_error(refusal.what());
}

}  // namespace warpfuse::fuzz
