#include "warpfuse/go/hash_log.h"

#include <algorithm>
#include <span>

namespace warpfuse::go {

void HashLog::add(uint64_t hash) {
  if (newest_count_ == newest_.size()) {
    std::sort(newest_.begin(), newest_.end());
    const auto older = settled_ ? std::span(*settled_) : std::span<const uint64_t>();
    auto all = std::make_shared<std::vector<uint64_t>>(older.size() + newest_.size());
    std::merge(older.begin(), older.end(), newest_.begin(), newest_.end(), all->begin());
    settled_ = std::move(all);
    newest_count_ = 0;
  }
  newest_[newest_count_++] = hash;
}

int HashLog::count(uint64_t hash) const {
  auto found = std::count(newest_.begin(), newest_.begin() + newest_count_, hash);
  if (settled_) {
    const auto [first, end] = std::equal_range(settled_->begin(), settled_->end(), hash);
    found += end - first;
  }
  return static_cast<int>(found);
}

void HashLog::clear() {
  settled_.reset();
  newest_count_ = 0;
}

}  // namespace warpfuse::go
