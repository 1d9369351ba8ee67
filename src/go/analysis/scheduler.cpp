#include "go/analysis/scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "go/analysis/replies.h"
#include "go/config/failure.h"

namespace warpfuse::go::analysis {
namespace {

/// How soon a report is tried again when the root has not been evaluated yet.
constexpr double kRetrySeconds = 0.01;
constexpr std::chrono::milliseconds kHangUpInterval(200);

std::optional<std::chrono::steady_clock::time_point> time_after(double seconds) {
  if (std::isinf(seconds)) return std::nullopt;
  return std::chrono::steady_clock::now() + std::chrono::microseconds(std::llround(seconds * 1e6));
}

}  // namespace

Scheduler::Scheduler(Engine& engine, int parallel_searches, Client client)
    : engine_(engine),
      parallel_searches_(parallel_searches),
      client_(std::move(client)),
      thread_([this] { run(); }) {}

Scheduler::~Scheduler() {
  if (!thread_.joinable()) return;
  post([this] { is_abandoned_ = true; });
  thread_.join();
}

void Scheduler::add(std::vector<Turn> turns) {
  post([this, turns = std::move(turns)] {
    for (const Turn& turn : turns) waiting_.emplace(turn.priority, turn);
  });
}

void Scheduler::send(std::string line) {
  post([this, line = std::move(line)] { deliver(line); });
}

void Scheduler::terminate(TurnFilter is_chosen, std::string echo) {
  post([this, is_chosen = std::move(is_chosen), echo = std::move(echo)] {
    for (Running& running : running_) {
      if (!is_chosen(running.turn)) continue;
      running.search.stop();
      running.next_report.reset();
    }
    std::erase_if(waiting_, [&](const auto& entry) {
      if (!is_chosen(entry.second)) return false;
      deliver(no_results_reply(entry.second));
      return true;
    });
    deliver(echo);
  });
}

void Scheduler::clear_cache(std::string echo) {
  post([this, echo = std::move(echo)] {
    engine_.clear_cache();
    deliver(echo);
  });
}

void Scheduler::finish() {
  post([this] { is_finishing_ = true; });
  thread_.join();
}

void Scheduler::post(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  has_tasks_.notify_one();
}

/// Returns with none when a report, or a check for a hang-up, is due.
std::deque<Scheduler::Task> Scheduler::await_tasks() {
  Clock::time_point deadline = Clock::now() + (is_finishing_ ? kHangUpInterval : std::chrono::hours(1));
  for (const Running& running : running_)
    deadline = std::min(deadline, running.next_report.value_or(deadline));
  std::unique_lock lock(mutex_);
  has_tasks_.wait_until(lock, deadline, [&] { return !tasks_.empty(); });
  return std::exchange(tasks_, {});
}

void Scheduler::run() {
  while (!is_abandoned_ && !(is_finishing_ && waiting_.empty() && running_.empty())) {
    for (const Task& task : await_tasks()) task();
    while (!is_abandoned_ && !waiting_.empty() && running_.size() < parallel_searches_) start_most_urgent();
    send_due_reports();
    if (is_finishing_ && client_.has_hung_up && client_.has_hung_up()) is_abandoned_ = true;
  }
  // All are told before any is awaited, so that they end in the same batch.
  for (Running& running : running_) running.search.stop();
  running_.clear();
}

void Scheduler::start_most_urgent() {
  const auto running =
      running_.emplace(running_.end(), engine_, std::move(waiting_.extract(waiting_.begin()).mapped()));
  const Query& query = *running->turn.query;
  running->next_report = time_after(query.first_report_seconds);
  try {
    running->search.start({.position = running->turn.position,
                           .params = query.settings.search.params,
                           .limits = query.settings.search.limits,
                           .avoided = query.avoided},
                          [this, running] { post([this, running] { conclude(running); }); });
  } catch (const std::exception& error) {
    is_abandoned_ |= !client_.send_failure(running->turn, reason_for(error));
    running_.erase(running);
  }
}

void Scheduler::conclude(RunningList::iterator running) {
  const Turn& turn = running->turn;
  try {
    running->search.wait();
    const auto report = running->search.report(report_options_for(turn.query->settings.reply));
    deliver(report ? result_reply(turn, *report, false) : no_results_reply(turn));
  } catch (const std::exception& error) {
    is_abandoned_ |= !client_.send_failure(turn, reason_for(error));
  }
  running_.erase(running);
}

void Scheduler::send_due_reports() {
  for (Running& running : running_) {
    if (!running.next_report || *running.next_report > Clock::now()) continue;
    const Query& query = *running.turn.query;
    const auto report = running.search.report(report_options_for(query.settings.reply));
    if (report) deliver(result_reply(running.turn, *report, true));
    // From now, so that reports that take longer than their interval still leave time to search.
    running.next_report = time_after(report ? query.report_interval_seconds : kRetrySeconds);
  }
}

void Scheduler::deliver(const std::string& line) { is_abandoned_ = is_abandoned_ || !client_.send(line); }

}  // namespace warpfuse::go::analysis
