#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "linalg/plan.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::linalg {
namespace {

// A program whose shapes keep changing must not grow for ever. Kernels stay loaded, so planning again is
// quick.
constexpr size_t kMaxPlans = 4096;

}  // namespace

class Context::State {
 public:
  explicit State(Device device) : device_(std::move(device)) {}

  void run(const Stream& stream, const Product& product) {
    if (!stream.device().is_same_hardware(device_)) {
      throw DeviceError(
          fmt::format("the stream is on {}, but the context is for {}", stream.device().id(), device_.id()));
    }
    if (product.problem.is_empty()) return;
    const Plan& plan = plan_for(product.problem);
    plan.run(stream, product.operands, workspace_for(plan.workspace_bytes()));
  }

  int64_t workspace_bytes() const { return workspaces_.empty() ? 0 : workspaces_.back().size_bytes(); }

 private:
  const Plan& plan_for(const Problem& problem) {
    if (const auto found = plans_.find(problem); found != plans_.end()) return *found->second;
    if (plans_.size() >= kMaxPlans) plans_.clear();
    return *plans_.emplace(problem, make_plan(device_, problem)).first->second;
  }

  /// Queued work and graphs may still use a GPU's outgrown workspaces, so those are kept. Sizes are powers of
  /// two, which makes them all together smaller than the last.
  void* workspace_for(int64_t bytes) {
    if (bytes > workspace_bytes()) {
      if (!device_.is_gpu()) workspaces_.clear();
      workspaces_.emplace_back(device_, static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes)), 1,
                               "a product's workspace");
    }
    return workspaces_.empty() ? nullptr : workspaces_.back().data();
  }

  Device device_;
  std::map<Problem, std::unique_ptr<Plan>> plans_;
  std::vector<RawBuffer> workspaces_;
};

Context::Context(Device device) : state_(std::make_unique<State>(std::move(device))) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

void Context::gemm(const Stream& stream, const Gemm& arguments) {
  state_->run(stream, product_of(arguments));
}

void Context::conv2d(const Stream& stream, const Conv2d& arguments) {
  for_each_product(arguments, [&](const Product& product) { state_->run(stream, product); });
}

int64_t Context::workspace_bytes() const { return state_->workspace_bytes(); }

}  // namespace warpfuse::linalg
