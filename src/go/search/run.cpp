#include "go/search/run.h"

#include <thread>
#include <utility>

#include "go/search/report.h"

namespace warpfuse::go {
namespace {

/// Descents that set out together know nothing of each other's results, which matters most in a small graph.
constexpr int kVisitsPerDescent = 8;
/// A root's children are never forgotten, and need about this.
constexpr int64_t kLeastGraphBytes = 2 << 20;

/// A wave holds the lock for little longer than it takes to wake a thread, and the lock would lie idle while
/// one woke. Only the rare long holder, which shrinks the graph or makes a report, is worth sleeping for.
std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex) {
  const auto patience_ends = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
  do {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < patience_ends);
  return std::unique_lock(mutex);
}

}  // namespace

Run::Run(Commons& commons) : commons_(commons), explorer_(commons.model, commons.cache, commons.seed) {}

void Run::prepare(SearchRequest request, std::function<void()> on_end) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_damaged_, false)) explorer_.forget();
  explorer_.begin(std::move(request));
  count_bytes();
  descents_ = explorer_.request().params.descents;
  is_stopping_ = false;
  on_end_ = std::move(on_end);
  failure_ = nullptr;
  evaluations_ = 0;
}

void Run::release() {
  const std::scoped_lock lock(mutex_);
  stage_ = Stage::kRunning;
  started_at_ = Clock::now();
}

void Run::forget() {
  const std::scoped_lock lock(mutex_);
  explorer_.forget();
  is_damaged_ = false;
  count_bytes();
}

bool Run::await_end(double seconds) {
  std::unique_lock lock(mutex_);
  const auto has_ended = [&] { return stage_ == Stage::kIdle; };
  // The clock's ticks overflow after some centuries.
  if (seconds < 1e8) return ended_.wait_for(lock, std::chrono::duration<double>(seconds), has_ended);
  ended_.wait(lock, has_ended);
  return true;
}

std::exception_ptr Run::take_failure() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(failure_, nullptr);
}

std::optional<SearchReport> Run::report(const ReportOptions& options) const {
  const auto lock = lock_eagerly(mutex_);
  if (explorer_.root() == nullptr) return std::nullopt;
  SearchReport report = report_of(explorer_, options);
  report.evaluations = evaluations_;
  report.nodes = explorer_.nodes();
  report.seconds = seconds();
  return report;
}

double Run::seconds() const {
  return std::chrono::duration<double>((stage_ == Stage::kRunning ? Clock::now() : ended_at_) - started_at_)
      .count();
}

int64_t Run::visits_left() const {
  if (is_stopping_) return 0;
  if (explorer_.root() == nullptr) return 1;
  const SearchLimits& limits = explorer_.request().limits;
  // Time alone does not end a search before it has a move to offer.
  if (explorer_.visits() > 1 && seconds() >= limits.seconds) return 0;
  return std::min(std::max<int64_t>(limits.visits, 0) - explorer_.visits(),
                  std::max<int64_t>(limits.playouts, 0) - explorer_.playouts());
}

void Run::set_failure(std::exception_ptr failure) {
  failure_ = std::move(failure);
  is_stopping_ = is_damaged_ = true;
}

void Run::count_bytes() {
  commons_.graph_bytes += explorer_.bytes() - std::exchange(counted_bytes_, explorer_.bytes());
}

Run::Progress Run::gather(Wave& wave, int waves, int room) {
  const auto lock = lock_eagerly(mutex_);
  if (stage_ != Stage::kRunning) return Progress::kNone;
  const int64_t visits = visits_left() - in_flight_;
  const int64_t most_bytes =
      std::max(kLeastGraphBytes, commons_.most_graph_bytes / std::max(1, commons_.searches.load()));
  const bool is_full = explorer_.root() != nullptr && explorer_.bytes() > most_bytes;
  if (in_flight_ > 0 && (visits <= 0 || is_full)) return Progress::kNone;
  if (visits <= 0) {
    stage_ = Stage::kEnding;
    ended_at_ = Clock::now();
    return Progress::kEnded;
  }

  const int64_t descents = std::min<int64_t>(descents_, 1 + explorer_.visits() / kVisitsPerDescent);
  const int64_t leaves = std::min({descents - in_flight_, ceil_div<int64_t>(descents, waves), int64_t{room}});
  if (leaves <= 0) return Progress::kNone;
  const int64_t before = explorer_.visits();
  try {
    if (is_full) explorer_.shrink(most_bytes / 3 * 2);
    explorer_.gather(wave, static_cast<int>(leaves), visits);
  } catch (...) {
    wave = {};
    set_failure(std::current_exception());
    return Progress::kSome;
  }
  in_flight_ += std::ssize(wave.leaves);
  count_bytes();
  return wave.leaves.empty() && explorer_.visits() == before ? Progress::kNone : Progress::kSome;
}

void Run::absorb(Wave& wave) {
  const auto lock = lock_eagerly(mutex_);
  in_flight_ -= std::ssize(wave.leaves);
  evaluations_ += std::ssize(wave.leaves);
  try {
    explorer_.absorb(wave);
  } catch (...) {
    wave = {};
    set_failure(std::current_exception());
  }
  count_bytes();
}

void Run::fail(Wave& wave, std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  in_flight_ -= std::ssize(wave.leaves);
  wave = {};
  set_failure(std::move(failure));
}

void Run::announce_end() {
  // Nothing else touches it in this stage.
  if (on_end_) std::exchange(on_end_, nullptr)();
  const std::scoped_lock lock(mutex_);
  stage_ = Stage::kIdle;
  ended_.notify_all();
}

}  // namespace warpfuse::go
