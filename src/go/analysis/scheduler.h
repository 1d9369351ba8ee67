#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "go/analysis/turn.h"

namespace warpfuse::go::analysis {

/// Searches the waiting turns, the most urgent first and several at once, and sends their replies.
///
/// Its own thread does all of that, and the public functions only leave it tasks, which it does in order. So
/// replies have one order, a turn is either waiting or running when it is terminated, and a client that is
/// slow to read never keeps its own lines from being read.
class Scheduler {
 public:
  /// The first two return false once nobody listens, which ends all work.
  struct Client {
    std::function<bool(const std::string& line)> send;
    /// Sends the final reply of a turn whose search failed.
    std::function<bool(const Turn& turn, const std::string& reason)> send_failure;
    /// Optional. It is asked during finish(), where a long search may send nothing for hours.
    std::function<bool()> has_hung_up;
  };
  using TurnFilter = std::function<bool(const Turn&)>;

  Scheduler(Engine& engine, int parallel_searches, Client client);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  /// Does the tasks that it has been left, and drops the turns that remain.
  ~Scheduler();

  void add(std::vector<Turn> turns);
  void send(std::string line);
  /// Waiting turns get their final replies before the `echo`, and running ones after it.
  void terminate(TurnFilter is_chosen, std::string echo);
  void clear_cache(std::string echo);
  /// Returns when every turn has had its final reply, or nobody listens. Call nothing after it.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void()>;

  struct Running {
    Running(Engine& engine, Turn turn) : turn(std::move(turn)), search(engine) {}

    Turn turn;
    Search search;
    std::optional<Clock::time_point> next_report;
  };
  using RunningList = std::list<Running>;

  void post(Task task);
  std::deque<Task> await_tasks();
  void run();
  void start_most_urgent();
  void conclude(RunningList::iterator running);
  void send_due_reports();
  void deliver(const std::string& line);

  Engine& engine_;
  const size_t parallel_searches_;
  const Client client_;

  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::deque<Task> tasks_;

  // Only the thread touches these.

  /// Equal priorities keep the order of arrival.
  std::multimap<int64_t, Turn, std::greater<>> waiting_;
  RunningList running_;
  bool is_finishing_ = false;
  bool is_abandoned_ = false;

  std::thread thread_;
};

}  // namespace warpfuse::go::analysis
