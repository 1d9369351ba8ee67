#include "go/bench/network_benchmarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "go/bench/logit_checks.h"
#include "go/bench/rules_benchmarks.h"
#include "go/net/backend.h"
#include "warpfuse/go/features.h"
#include "warpfuse/go/network.h"
#include "warpfuse/go/synthetic.h"

namespace warpfuse::go {
namespace {

/// In one call.
constexpr int kOverlappedBatches = 8;

/// What go/NET/net/BATCH[/SIDExSIDE][/overlapped] says.
struct NetworkCase {
  std::string net;
  int batch;
  int side;
  /// Two evaluators take turns, so that each batch starts before the last is finished.
  bool overlaps;
};

/// From features in host memory to logits in host memory.
class NetworkWorkload final : public measure::Workload {
 public:
  NetworkWorkload(const Device& device, const NetworkCase& subject, uint32_t seed)
      : subject_(subject),
        model_(synthetic_model(subject.net, seed)),
        network_(device, model_,
                 {.max_batch = subject.batch, .warn = [this](const std::string&) { overflows_ = true; }}),
        logits_(subject.batch) {
    for (const Position& position : middle_games(kBatches * subject.batch, subject.side, subject.side, seed))
      features_.push_back(features_of(position));
    for (int i = 0; i < (subject.overlaps ? 2 : 1); ++i) evaluators_.emplace_back(network_);
  }

  void run(int64_t /*call*/) override {
    if (!subject_.overlaps) return evaluators_[0].evaluate(batch(finished_++), logits_);
    evaluators_[0].start(batch(finished_));
    for (int i = 0; i < kOverlappedBatches; ++i, ++finished_) {
      if (i + 1 < kOverlappedBatches) evaluators_[(i + 1) % 2].start(batch(finished_ + 1));
      evaluators_[i % 2].finish(logits_);
    }
  }

  std::vector<measure::Check> verify() override {
    std::vector<measure::Check> checks =
        check_logits(network_.device(), model_, batch(finished_ - 1), logits_);
    checks.push_back({"overflows of fp16", overflows_ ? 1.0 : 0.0, 0});
    return checks;
  }

 private:
  static constexpr int kBatches = 4;

  std::span<const Features> batch(int64_t number) const {
    return std::span(features_).subspan(number % kBatches * subject_.batch, subject_.batch);
  }

  NetworkCase subject_;
  bool overflows_ = false;
  Model model_;
  Network network_;
  std::vector<Features> features_;
  std::vector<Logits> logits_;
  std::vector<Evaluator> evaluators_;
  int64_t finished_ = 0;
};

/// Nothing for another kind of name.
std::optional<NetworkCase> network_case_named(const std::string& name) {
  measure::NameParts parts(name);
  if (!parts.take("go")) return std::nullopt;
  const std::string net = parts.take();
  if (!parts.take("net")) return std::nullopt;
  const int64_t batch = parts.take_size().value_or(0);
  int side = kMaxSide;
  for (int square = kMinSide; square <= kMaxSide; ++square) {
    if (parts.take(fmt::format("{0}x{0}", square))) side = square;
  }
  const bool overlaps = parts.take("overlapped");
  if (batch < 1 || batch > kMaxBatch || !parts.empty()) {
    throw ConfigError(
        fmt::format("'{}' is no benchmark; write go/NET/net/BATCH[/9x9][/overlapped], with batches from 1 to "
                    "{} and boards from {} to {} a side",
                    name, kMaxBatch, kMinSide, kMaxSide));
  }
  return NetworkCase{synthetic_shape(net).name, static_cast<int>(batch), side, overlaps};
}

}  // namespace

void register_network_benchmarks(measure::Registry& registry) {
  const auto named = [](const std::string& name) -> std::optional<measure::Benchmark> {
    const std::optional<NetworkCase> subject = network_case_named(name);
    if (!subject) return std::nullopt;
    return measure::Benchmark{
        .name = name,
        .unit = "evals/s",
        .work_per_call = 1.0 * subject->batch * (subject->overlaps ? kOverlappedBatches : 1),
        .prepare = [subject](const Stream& stream, uint32_t seed) {
          return std::make_unique<NetworkWorkload>(stream.device(), *subject, seed);
        }};
  };
  registry.add_family(named);
  for (const std::string& net : synthetic_names()) {
    for (const int batch : {1, 16, 256}) registry.add(named(fmt::format("go/{}/net/{}", net, batch)).value());
  }
  for (const char* name :
       {"go/b20c256/net/256/sm_86", "go/b20c256/net/256/9x9", "go/b20c256/net/16/overlapped",
        "go/b6c96/net/256/overlapped", "go/b6c96/net/16/cpu"})
    registry.add(named(name).value());
}

}  // namespace warpfuse::go
