#include "go/search/workers.h"

namespace warpfuse::go {
namespace {

/// Small batches share a GPU well, while each one's thread keeps it waiting less. On an H100, 16 descents of
/// b20c256 are 23% faster in four waves than in two, and no faster in five.
constexpr int kLeastWave = 4;
/// Above this, it is hardly faster for each position.
constexpr int kAmpleWave = 48;
/// After visits that needed no network, so that a search's owner can get its lock.
constexpr std::chrono::microseconds kPause{20};

}  // namespace

class Workers::Worker {
 public:
  Worker(Workers& team, const Network& network) : team_(team), evaluator_(network) {}

  void operator()() {
    for (bool was_idle = false; team_.next_round(round_, was_idle);) {
      was_idle = !gather();
      if (leaves_.empty()) {
        if (!was_idle) std::this_thread::sleep_for(kPause);
        continue;
      }
      std::exception_ptr failure;
      try {
        evaluate();
      } catch (...) {
        failure = std::current_exception();
      }
      for (size_t i = 0; i < round_.runs.size(); ++i) {
        if (waves_[i].leaves.empty()) continue;
        failure ? round_.runs[i]->fail(waves_[i], failure) : round_.runs[i]->absorb(waves_[i]);
      }
      // With one wave, this thread will take all that there is.
      team_.announce_change(round_.waves > 1 || std::ssize(leaves_) == team_.max_batch_);
    }
  }

 private:
  /// Returns whether any search got further.
  bool gather() {
    bool has_progress = false;
    leaves_.clear();
    waves_.resize(round_.runs.size());
    for (size_t i = 0; i < round_.runs.size() && std::ssize(leaves_) < team_.max_batch_; ++i) {
      const std::shared_ptr<Run>& run = round_.runs[i];
      const Run::Progress progress =
          run->gather(waves_[i], round_.waves, team_.max_batch_ - static_cast<int>(leaves_.size()));
      has_progress |= progress != Run::Progress::kNone;
      for (Leaf& leaf : waves_[i].leaves) leaves_.push_back(&leaf);
      if (progress != Run::Progress::kEnded) continue;
      team_.remove(run);
      run->announce_end();
    }
    return has_progress;
  }

  /// It follows from the position, so that a cached evaluation is the same as a fresh one.
  int symmetry_of(const Leaf& leaf) const {
    return team_.varies_symmetry_ ? static_cast<int>(mixed(leaf.key.high, team_.commons_.seed) % kSymmetries)
                                  : 0;
  }

  void evaluate() {
    features_.clear();
    for (const Leaf* leaf : leaves_)
      features_.push_back(
          transformed(features_of(leaf->position, leaf->question.features), symmetry_of(*leaf)));
    logits_.resize(std::max(logits_.size(), leaves_.size()));
    evaluator_.start(features_);
    for (Leaf* leaf : leaves_) leaf->bias_pattern = bias_pattern_of(leaf->position);
    evaluator_.finish(std::span(logits_).first(leaves_.size()));
    for (size_t i = 0; i < leaves_.size(); ++i) {
      Leaf& leaf = *leaves_[i];
      leaf.output = std::make_shared<NetOutput>(logits_[i], leaf.position, team_.commons_.model,
                                                leaf.question, symmetry_of(leaf));
      team_.commons_.cache.store(leaf.key, leaf.output);
    }
    team_.evaluations_ += std::ssize(leaves_);
    ++team_.batches_;
  }

  Workers& team_;
  Evaluator evaluator_;
  Round round_;
  /// One for each of the round's runs.
  std::vector<Wave> waves_;
  std::vector<Leaf*> leaves_;
  std::vector<Features> features_;
  std::vector<Logits> logits_;
};

Workers::Workers(Commons& commons, std::span<const Network> networks, Staffing staffing, bool varies_symmetry)
    : commons_(commons),
      max_batch_(networks.front().max_batch()),
      varies_symmetry_(varies_symmetry),
      thread_count_(staffing.threads * static_cast<int>(networks.size())),
      needed_threads_(staffing.needed_threads * static_cast<int>(networks.size())) {
  // All memory is taken first: once a thread runs, only the destructor can end it.
  std::vector<Worker> workers;
  workers.reserve(thread_count_);
  for (int i = 0; i < thread_count_; ++i) workers.emplace_back(*this, networks[i % networks.size()]);
  for (Worker& worker : workers) threads_.emplace_back(std::move(worker));
}

Workers::~Workers() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  changed_.notify_all();
}

void Workers::start(const std::shared_ptr<Run>& run, SearchRequest request, std::function<void()> on_end) {
  run->prepare(std::move(request), std::move(on_end));
  // A worker may still have the run in its round, and could end it before it is listed.
  const std::scoped_lock lock(mutex_);
  runs_.push_back(run);
  run->release();
  ++changes_;
  changed_.notify_all();
}

void Workers::remove(const std::shared_ptr<Run>& run) {
  const std::scoped_lock lock(mutex_);
  runs_.erase(std::ranges::find(runs_, run));
}

void Workers::announce_change(bool wakes_others) {
  const std::scoped_lock lock(mutex_);
  ++changes_;
  if (wakes_others) changed_.notify_all();
}

bool Workers::next_round(Round& round, bool was_idle) {
  round.runs.clear();
  std::unique_lock lock(mutex_);
  changed_.wait(lock,
                [&] { return is_closing_ || (!runs_.empty() && (!was_idle || changes_ != round.changes)); });
  if (is_closing_) return false;
  // Whichever comes first has the most room in a batch.
  std::rotate(runs_.begin(), runs_.begin() + 1, runs_.end());
  int64_t descents = 0;
  for (const auto& run : runs_) descents += run->descents();
  round.runs = runs_;
  round.waves = static_cast<int>(std::clamp<int64_t>(
      std::max(std::min<int64_t>(descents / kLeastWave, needed_threads_), descents / kAmpleWave), 1,
      thread_count_));
  round.changes = changes_;
  return true;
}

}  // namespace warpfuse::go
