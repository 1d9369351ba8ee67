#include "go/net/overflow.h"

#include <fmt/format.h>

#include <cstddef>
#include <mutex>

#include "go/model/finite.h"

namespace warpfuse::go {
namespace {

bool is_finite(const Logits& logits, const Features& position) {
  const size_t points = position.width * position.height;
  // The record is all floats, so those that lie together take one pass.
  const auto* first = reinterpret_cast<const float*>(&logits);
  if (points == kMaxPoints) return all_finite({first, sizeof(Logits) / sizeof(float)});
  return all_finite({first, offsetof(Logits, policy) / sizeof(float) + points}) &&
         all_finite({logits.policy[1], points}) && all_finite({logits.ownership, points});
}

class GuardedBackend : public Backend {
 public:
  GuardedBackend(std::unique_ptr<Backend> usual, Fallback fallback)
      : usual_(std::move(usual)), fallback_(std::move(fallback)) {}

  std::unique_ptr<Lane> make_lane() const override;

  /// Null if there is no fallback.
  std::unique_ptr<Lane> make_fp32_lane() const {
    const std::scoped_lock lock(mutex_);
    if (fallback_.make_backend) {
      fp32_ = fallback_.make_backend();
      // It holds a copy of the weights.
      fallback_.make_backend = nullptr;
      if (fallback_.warn) {
        fallback_.warn(
            "the network's activations overflow fp16 in some positions; these are evaluated again on the "
            "CPU, which is much slower");
      }
    }
    return fp32_ ? fp32_->make_lane() : nullptr;
  }

 private:
  std::unique_ptr<Backend> usual_;
  mutable std::mutex mutex_;
  mutable Fallback fallback_;
  mutable std::unique_ptr<Backend> fp32_;
};

class GuardedLane : public Lane {
 public:
  GuardedLane(const GuardedBackend& backend, std::unique_ptr<Lane> usual)
      : backend_(backend), usual_(std::move(usual)) {}

  void start(std::span<const Features> batch) override {
    batch_ = batch;
    usual_->start(batch);
  }

  void finish(std::span<Logits> logits) override {
    usual_->finish(logits);
    for (size_t i = 0; i < batch_.size(); ++i) {
      if (!is_finite(logits[i], batch_[i])) evaluate_in_fp32(batch_[i], logits[i]);
    }
  }

 private:
  void evaluate_in_fp32(const Features& position, Logits& logits) {
    if (!fp32_) fp32_ = backend_.make_fp32_lane();
    if (fp32_) {
      fp32_->start({&position, 1});
      fp32_->finish({&logits, 1});
      if (is_finite(logits, position)) return;
    }
    throw Error(fmt::format(
        "evaluate: the network's activations overflow fp32 in a position on {}x{}; are its weights damaged?",
        position.width, position.height));
  }

  const GuardedBackend& backend_;
  std::unique_ptr<Lane> usual_;
  std::unique_ptr<Lane> fp32_;
  std::span<const Features> batch_;
};

std::unique_ptr<Lane> GuardedBackend::make_lane() const {
  return std::make_unique<GuardedLane>(*this, usual_->make_lane());
}

}  // namespace

std::unique_ptr<Backend> guard_against_overflow(std::unique_ptr<Backend> backend, Fallback fallback) {
  return std::make_unique<GuardedBackend>(std::move(backend), std::move(fallback));
}

}  // namespace warpfuse::go
