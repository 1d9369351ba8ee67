// A search as the engine's threads and its owner share it: an Explorer behind a lock, with its limits.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "go/search/explorer.h"

namespace warpfuse::go {

/// What all of an engine's searches have in common.
struct Commons {
  ModelHeader model;
  EvaluationCache cache;
  uint64_t seed;
  /// Each search has an equal share.
  int64_t most_graph_bytes;
  std::atomic<int> searches = 0;
  std::atomic<int64_t> graph_bytes = 0;
};

class Run {
 public:
  explicit Run(Commons& commons);

  // For the owner. `prepare` and `forget` need a run that has ended.

  /// Its `descents` are not 0.
  void prepare(SearchRequest request, std::function<void()> on_end);
  /// After `prepare`, lets the engine's threads at it.
  void release();
  void forget();
  void stop() { is_stopping_ = true; }
  bool await_end(double seconds);
  /// Null if nothing has failed since the last call.
  std::exception_ptr take_failure();
  std::optional<SearchReport> report(const ReportOptions& options) const;

  // For the engine's threads.

  int descents() const { return descents_; }

  enum class Progress {
    /// It must wait for a wave that is out.
    kNone,
    kSome,
    /// Only one caller is told so, and must call `announce_end`.
    kEnded,
  };

  /// Takes 1 / `waves` of its descents, and at most `room`.
  Progress gather(Wave& wave, int waves, int room);
  void absorb(Wave& wave);
  /// In the place of `absorb`.
  void fail(Wave& wave, std::exception_ptr failure);
  void announce_end();

 private:
  using Clock = std::chrono::steady_clock;
  enum class Stage { kIdle, kRunning, kEnding };

  double seconds() const;
  int64_t visits_left() const;
  void set_failure(std::exception_ptr failure);
  void count_bytes();

  Commons& commons_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<int> descents_ = 1;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  Stage stage_ = Stage::kIdle;
  Explorer explorer_;
  std::function<void()> on_end_;
  std::exception_ptr failure_;
  /// Its graph has nodes that will never be evaluated.
  bool is_damaged_ = false;
  int64_t in_flight_ = 0;
  int64_t evaluations_ = 0;
  int64_t counted_bytes_ = 0;
  Clock::time_point started_at_;
  Clock::time_point ended_at_;
};

}  // namespace warpfuse::go
