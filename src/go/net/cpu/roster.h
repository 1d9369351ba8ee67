// Which thread works on which group of a batch.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

namespace warpfuse::go {

/// A thread starts the next group while a workspace is free, and otherwise joins the smallest team. So a
/// large batch runs without any waiting, and a small one, or the end of a large one, still has all threads.
class Roster {
 public:
  struct Seat {
    int64_t group;
    int workspace;
  };

  Roster(int64_t groups, int workspaces, int largest_team);

  /// Nothing if all groups have been started and none has room.
  std::optional<Seat> join();
  /// Says that the seat's group is complete. Its other members no longer touch the workspace.
  void leave(Seat seat);

 private:
  struct Occupancy {
    int64_t group = 0;
    /// 0 for a free workspace.
    int members = 0;
  };

  std::mutex mutex_;
  int64_t groups_;
  int largest_team_;
  int64_t started_ = 0;
  std::vector<Occupancy> workspaces_;
};

}  // namespace warpfuse::go
