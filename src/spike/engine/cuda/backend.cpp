// A run of cycles is one launch, and so is a list of steps.
#include "spike/engine/backend.h"

#include <algorithm>

#include "runtime/cuda/pinned.h"
#include "spike/engine/cuda/programs.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::spike {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(const Stream& stream, const Layout& layout, const View& view) : stream_(stream), view_(view) {
    cuda::Gpu& gpu = stream.device().gpu();
    const TeamPlan plan = plan_teams(layout, gpu.arch(), gpu.info().sm_count);
    const GpuPrograms programs(layout, plan);
    const std::vector<cuda::Kernel> kernels = gpu.load(programs.all());
    cycles_ = kernels[0], learning_steps_ = kernels[1], trial_steps_ = kernels[2];

    threads_ = plan.threads;
    const int team_blocks = static_cast<int>(plan.blocks.size());
    const int64_t workspaces = plan.holds_neurons ? 0 : plan.teams * team_blocks;
    tables_ = {.teams = plan.teams,
               .team_blocks = team_blocks,
               .pool_warps = plan.pool_warps,

               .sending_inverse = UINT32_MAX / (plan.threads / kWarpThreads - plan.pool_warps - 1) + 1,
               .posts = plan.posts,

               .sendings_offset = plan.sendings_offset,
               .arrivals_offset = plan.arrivals_offset,
               .workspace_bytes = plan.workspace_bytes,
               .layer_words = keep(programs.layer_words),
               .blocks = keep(plan.blocks),
               .pools = keep(plan.pools),
               .tiles = keep(plan.tiles),
               .local_layers = keep(plan.local_layers),
               .counters = allocate<TeamCounter>(plan.teams),
               .posted = allocate<SumWords>(int64_t{kPhases} * plan.teams * plan.posts),
               .workspaces = allocate<unsigned char>(workspaces * plan.workspace_bytes)};
  }

  void run(std::span<const Step> steps, const Job& job) override {
    launch_steps(trial_steps_, steps, job, false);
    launch_steps(learning_steps_, steps, job, true);
  }

  void run_cycles(const Clock& clock, int count) override {
    cycles_.launch(stream_, int64_t{tables_.teams} * tables_.team_blocks, threads_,
                   CycleArguments{view_, tables_, clock, count});
  }

  /// The driver has taken a copy of pageable memory by the time that it returns.
  void send(void* to, std::span<const std::byte> from) override {
    const cuda::Gpu::Scope scope(stream_.device().gpu());
    cuda::check(cuda::driver().upload(cuda::address_of(to), from.data(), from.size(), stream_.native()),
                "copying to the GPU");
  }

  std::shared_ptr<float> allocate_outbox(int64_t size) override {
    return cuda::allocate_pinned<float>(stream_.device(), size);
  }

 private:
  template <class T>
  T* allocate(int64_t count) {
    memory_.emplace_back(stream_.device(), count, sizeof(T), "the network's teams of blocks").zero(stream_);
    return static_cast<T*>(memory_.back().data());
  }

  template <class T>
  const T* keep(const std::vector<T>& values) {
    const T* table = allocate<T>(std::ssize(values));
    memory_.back().upload(stream_, std::as_bytes(std::span(values)));
    return table;
  }

  /// The last of a list start first: they are the small ones, whose few threads take longest.
  void launch_steps(const cuda::Kernel& kernel, std::span<const Step> steps, const Job& job,
                    bool learns) const {
    StepArguments arguments{view_, job};
    int listed = 0, blocks = 0;
    const auto launch = [&] {
      if (blocks > 0) kernel.launch(stream_, blocks, kStepThreads, arguments);
      listed = blocks = 0;
    };
    for (size_t i = steps.size(); i-- > 0;) {
      if (is_learning(steps[i]) != learns) continue;
      const Extent extent = extent_of(items_of(steps[i]), view_, job);
      blocks += static_cast<int>(
          ceil_div<int64_t>(int64_t{extent.data} * extent.count * extent.width, kStepThreads));
      arguments.list[listed++] = {steps[i], blocks};
      if (listed == kMaxListedSteps) launch();
    }
    launch();
  }

  Stream stream_;
  View view_;
  cuda::Kernel cycles_, trial_steps_, learning_steps_;
  int threads_ = 0;
  std::vector<RawBuffer> memory_;
  TeamTables tables_{};
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Stream& stream, const Layout& layout, const View& view) {
  return std::make_unique<GpuBackend>(stream, layout, view);
}

}  // namespace warpfuse::spike
