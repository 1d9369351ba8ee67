#pragma once

#include <cstdint>
#include <vector>

#include "field/layout.h"

namespace warpfuse::field {

/// Into how many tasks each thread's part of a chunk is cut, which is what the CPU has to tune. More even out
/// threads of unequal speed. Fewer prefetch better and, in training, leave fewer sums to collect.
class TaskCounts {
 public:
  TaskCounts(const Device& device, const ModelLayout& layout, bool is_training);

  int64_t for_batch(int64_t batch) const;
  int64_t most() const;

 private:
  int64_t untuned_;
  std::vector<Tuning> tunings_;
};

}  // namespace warpfuse::field
