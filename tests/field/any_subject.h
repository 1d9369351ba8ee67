// Random configs, for property tests.
#pragma once

#include <random>

#include "subjects.h"

namespace warpfuse::field {

/// A small model of any components, whose loss is defined for all that it can output.
Subject any_subject(std::mt19937& random);

/// From `low` to `high`, the same with every standard library.
template <class T>
T between(std::mt19937& random, T low, T high) {
  return static_cast<T>(static_cast<int>(low) +
                        random() % (static_cast<int>(high) - static_cast<int>(low) + 1));
}

}  // namespace warpfuse::field
