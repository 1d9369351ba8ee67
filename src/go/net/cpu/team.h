// Threads that work through the same phases together.
#pragma once

#include <atomic>
#include <cstdint>

namespace warpfuse::go {

/// The tasks of all phases are numbered in one sequence. A phase ends when its tasks are done, and not when
/// every member has arrived. So members may join at any time, and one that loses its core between tasks holds
/// nobody up.
class Team {
 public:
  /// One thread's place in the sequence. All members must call `share` with the same counts.
  class Member {
   public:
    explicit Member(Team& team) : team_(team) {}

    /// Returns when `task(index)` has run, on some member, for each index below `count`. It must not throw.
    template <class Task>
    void share(int64_t count, const Task& task) {
      const int64_t first = end_;
      end_ += count;
      for (int64_t next = team_.claimed_.load(std::memory_order_relaxed); next < end_;) {
        if (!team_.claimed_.compare_exchange_weak(next, next + 1, std::memory_order_relaxed)) continue;
        task(next - first);
        team_.done_.fetch_add(1, std::memory_order_release);
        next = team_.claimed_.load(std::memory_order_relaxed);
      }
      team_.wait_until_done(end_);
    }

   private:
    Team& team_;
    int64_t end_ = 0;
  };

 private:
  void wait_until_done(int64_t tasks) const;

  // On cache lines of their own, since waiting members keep reading one of them.
  alignas(64) std::atomic<int64_t> claimed_ = 0;
  alignas(64) std::atomic<int64_t> done_ = 0;
};

}  // namespace warpfuse::go
