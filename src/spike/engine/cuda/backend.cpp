// A run of cycles is one launch, and so is a list of steps.
#include "spike/engine/backend.h"

#include <algorithm>

#include "runtime/cuda/pinned.h"
#include "spike/engine/cuda/programs.h"
#include "spike/engine/tables.h"

namespace warpfuse::spike {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(const Stream& stream, const Layout& layout, const View& view)
      : stream_(stream), view_(view), memory_(stream) {
    cuda::Gpu& gpu = stream.device().gpu();
    const TeamPlan plan = plan_teams(layout, gpu.arch(), gpu.info().sm_count);
    const GpuPrograms programs(layout, plan);
    const std::vector<cuda::Kernel> kernels = gpu.load(programs.all());
    cycles_ = kernels[0], learning_steps_ = kernels[1], trial_steps_ = kernels[2];

    threads_ = plan.threads;
    const int team_blocks = static_cast<int>(plan.blocks.size());
    const int64_t workspaces = plan.holds_neurons ? 0 : plan.teams * team_blocks;
    constexpr std::string_view kPurpose = "the network's teams of blocks";
    tables_ = {.teams = plan.teams,
               .team_blocks = team_blocks,
               .pool_warps = plan.pool_warps,
               .sending_inverse = UINT32_MAX / plan.sending_warps() + 1,
               .posts = plan.posts,
               .sendings_offset = plan.sendings_offset,
               .arrivals_offset = plan.arrivals_offset,
               .workspace_bytes = plan.workspace_bytes,

               .layer_words = memory_.copy_of(programs.layer_words, kPurpose),
               .blocks = memory_.copy_of(plan.blocks, kPurpose),
               .pools = memory_.copy_of(plan.pools, kPurpose),
               .tiles = memory_.copy_of(plan.tiles, kPurpose),
               .local_layers = memory_.copy_of(plan.local_layers, kPurpose),
               .counters = memory_.zeros<TeamCounter>(plan.teams, kPurpose),
               .posted = memory_.zeros<SumWords>(int64_t{kPhases} * plan.teams * plan.posts, kPurpose),

               .workspaces = memory_.zeros<unsigned char>(workspaces * plan.workspace_bytes, kPurpose)};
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
  Tables memory_;
  TeamTables tables_{};
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Stream& stream, const Layout& layout, const View& view) {
  return std::make_unique<GpuBackend>(stream, layout, view);
}

}  // namespace warpfuse::spike
