#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace warpfuse::go {

/// A multiset that is cheap to copy however long the game: all but its newest entries lie in a sorted array
/// that copies share and nobody changes.
class HashLog {
 public:
  void add(uint64_t hash);
  int count(uint64_t hash) const;
  void clear();

 private:
  std::shared_ptr<const std::vector<uint64_t>> settled_;
  std::array<uint64_t, 16> newest_{};
  uint32_t newest_count_ = 0;
};

}  // namespace warpfuse::go
