// The flags that say which problems to profile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "linalg/bench/case.h"

namespace warpfuse::cli {

class ProblemFlags {
 public:
  std::vector<Option> options();

  /// Every combination of the flags' values, in which those listed first vary fastest. Combinations that make
  /// no product are left out with a warning. Throws UsageError if none is left.
  std::vector<linalg::Case> cases() const;

 private:
  /// By a flag's first name. Empty if it was not given.
  std::map<std::string, std::string> texts_;
};

}  // namespace warpfuse::cli
