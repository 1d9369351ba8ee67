#include "linalg/bench/trial.h"

#include <algorithm>
#include <map>

#include "linalg/bench/opponents.h"
#include "linalg/bench/output_checks.h"
#include "measure/statistics.h"

namespace warpfuse::linalg {
namespace {

using Launch = std::function<void(const Stream&)>;

// The reference's bounds describe our kernels. An opponent may, for one, truncate to TF32 where we round.
constexpr double kOpponentSlack = 4;

/// About a millisecond of an H100's time, which hides the gap between two graphs.
int64_t calls_in_a_graph(const Problem& problem) {
  const double seconds = std::max(problem.flops() / 500e12, problem.bytes() / 2.5e12);
  return static_cast<int64_t>(std::clamp(1e-3 / seconds, 1.0, 100.0));
}

Graph repeated(const Stream& stream, const Launch& launch, int64_t calls) {
  return {stream, [=](const Stream& recording) {
            for (int64_t i = 0; i < calls; ++i) launch(recording);
          }};
}

Launch launch_through_context(const Device& device, const Arguments& arguments) {
  return [arguments, context = std::make_shared<Context>(device)](const Stream& stream) {
    const auto* gemm = std::get_if<Gemm>(&arguments);
    gemm != nullptr ? context->gemm(stream, *gemm) : context->conv2d(stream, std::get<Conv2d>(arguments));
  };
}

Launch launch_of(const Device& device, const std::shared_ptr<const Plan>& plan, const Arguments& arguments) {
  const auto workspace = std::make_shared<RawBuffer>(device, std::max<int64_t>(plan->workspace_bytes(), 1), 1,
                                                     "a product's workspace");
  return [=, operands = product_of(arguments).operands](const Stream& stream) {
    plan->run(stream, operands, workspace->data());
  };
}

/// By timing them in turns. A heuristic may offer a plan that then refuses to run.
std::shared_ptr<const Plan> fastest(const Stream& stream, const OpposingLibrary& library,
                                    const Arguments& arguments) {
  constexpr int kRounds = 7;
  struct Runner {
    std::shared_ptr<const Plan> plan;
    Graph graph;
    std::vector<double> seconds;
  };
  const Product product = product_of(arguments);
  std::vector<Runner> runners;
  std::string refusal;
  for (const std::shared_ptr<const Plan>& plan : library.plans(stream.device(), product)) {
    try {
      const Launch launch = launch_of(stream.device(), plan, arguments);
      launch(stream);
      stream.synchronize();
      runners.push_back({plan, repeated(stream, launch, calls_in_a_graph(product.problem))});
    } catch (const DeviceError& error) {
      refusal = error.what();
    }
  }
  if (runners.empty()) throw DeviceError(refusal);
  for (int round = 0; round < kRounds; ++round) {
    for (Runner& runner : runners)
      runner.seconds.push_back(stream.time([&] { runner.graph.replay(stream); }));
  }
  return std::ranges::min_element(runners, {},
                                  [](const Runner& runner) { return measure::median(runner.seconds); })
      ->plan;
}

}  // namespace

struct Trial::Shared {
  class Workload;

  const HostArrays& inputs(uint32_t seed) {
    if (!inputs_by_seed.contains(seed)) inputs_by_seed.emplace(seed, random_arrays(subject, seed));
    return inputs_by_seed.at(seed);
  }

  Case subject;
  Problem problem;
  bool is_checked;
  std::map<uint32_t, HostArrays> inputs_by_seed;
  std::map<std::string, std::shared_ptr<const Plan>> opponent_by_device;
};

class Trial::Shared::Workload final : public measure::Workload {
 public:
  /// It runs through a Context, unless it is given a plan.
  Workload(std::shared_ptr<Shared> trial, const Stream& stream, uint32_t seed)
      : trial_(std::move(trial)),
        stream_(stream),
        inputs_(trial_->inputs(seed)),
        arrays_(stream, trial_->subject, inputs_),
        launch_(launch_through_context(stream.device(), arrays_.arguments)) {}

  void use(const std::shared_ptr<const Plan>& plan) {
    launch_ = launch_of(stream_.device(), plan, arrays_.arguments);
    plan_ = plan;
  }

  void use(const OpposingLibrary& library) {
    std::shared_ptr<const Plan>& plan = trial_->opponent_by_device[stream_.device().id()];
    if (!plan) plan = fastest(stream_, library, arrays_.arguments);
    use(plan);
    slack_ = kOpponentSlack;
  }

  void run(int64_t /*call*/) override { launch_(stream_); }

  std::optional<measure::Burst> burst(int64_t most_calls) override {
    if (!stream_.device().is_gpu()) return std::nullopt;
    const int64_t calls = std::min(most_calls, calls_in_a_graph(trial_->problem));
    graph_ = repeated(stream_, launch_, calls);
    return measure::Burst{calls, [this] { run_as_timed(); }};
  }

  std::vector<measure::Check> verify() override {
    if (!trial_->is_checked) return {};
    return check_output(
        stream_, trial_->subject, inputs_, arrays_.buffers[kD], [this] { run_as_timed(); }, slack_);
  }

  std::string kernel() const override {
    return (plan_ ? plan_ : make_plan(stream_.device(), trial_->problem))->name();
  }

 private:
  void run_as_timed() const { graph_ ? graph_->replay(stream_) : launch_(stream_); }

  std::shared_ptr<Shared> trial_;
  Stream stream_;
  const HostArrays& inputs_;
  DeviceArrays arrays_;
  Launch launch_;
  std::optional<Graph> graph_;
  std::shared_ptr<const Plan> plan_;
  double slack_ = 1;
};

Trial::Trial(const Case& subject, bool is_checked)
    : shared_(std::make_shared<Shared>(Shared{subject, problem_of(subject), is_checked})) {}

const Problem& Trial::problem() const { return shared_->problem; }

measure::Benchmark Trial::benchmark(std::string name) const {
  const OpposingLibrary library = problem().convolution ? cudnn_opponent() : cublas_opponent();
  const auto prepare_opponent = [library, shared = shared_](const Stream& stream, uint32_t seed) {
    auto workload = std::make_unique<Shared::Workload>(shared, stream, seed);
    workload->use(library);
    return workload;
  };
  return {.name = std::move(name),
          .unit = "TFLOP/s",
          .work_per_call = problem().flops() / 1e12,
          .prepare = [shared = shared_](
                         const Stream& stream,
                         uint32_t seed) { return std::make_unique<Shared::Workload>(shared, stream, seed); },
          .arithmetic = {"arithmetic", problem().flops()},
          .bytes = problem().bytes(),
          .search_space = [problem =
                               problem()](const Device& device) { return search_space_of(device, problem); },
          .opponent = measure::Opponent{library.name, prepare_opponent, library.version},
          .may_go_unchecked = !shared_->is_checked};
}

measure::WorkloadMaker Trial::workload_of(std::shared_ptr<const Plan> plan) const {
  return [plan = std::move(plan), shared = shared_](const Stream& stream, uint32_t seed) {
    auto workload = std::make_unique<Shared::Workload>(shared, stream, seed);
    workload->use(plan);
    return workload;
  };
}

}  // namespace warpfuse::linalg
