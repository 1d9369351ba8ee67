// The threads that carry all searches' descents.
//
// Each has an Evaluator and does the same: gathers a wave from each running search, makes their features,
// evaluates them as one batch, and takes the results back. Only the gathering and the taking back hold a
// search's lock. While one thread's batch is on a GPU, the others prepare theirs.
#pragma once

#include <thread>

#include "go/search/run.h"

namespace warpfuse::go {

/// For each network.
struct Staffing {
  int threads = 1;
  /// So many are needed to keep a GPU busy. The others join only if there are descents to spare.
  int needed_threads = 1;
};

class Workers {
 public:
  Workers(Commons& commons, std::span<const Network> networks, Staffing staffing, bool varies_symmetry);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Begins a run that has ended, and carries it until it ends again.
  void start(const std::shared_ptr<Run>& run, SearchRequest request, std::function<void()> on_end);

  EngineCounts counts() const { return {evaluations_, batches_}; }

 private:
  class Worker;

  /// What one thread is to do next.
  struct Round {
    std::vector<std::shared_ptr<Run>> runs;
    /// Into which each run's descents are divided.
    int waves = 1;
    uint64_t changes = 0;
  };

  /// After a round that achieved nothing, it first waits for a change. Returns false at the end.
  bool next_round(Round& round, bool was_idle);
  void remove(const std::shared_ptr<Run>& run);
  void announce_change(bool wakes_others);

  Commons& commons_;
  int max_batch_;
  bool varies_symmetry_;
  int thread_count_;
  int needed_threads_;
  std::atomic<int64_t> evaluations_ = 0;
  std::atomic<int64_t> batches_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Run>> runs_;
  uint64_t changes_ = 0;
  bool is_closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace warpfuse::go
