// A batch is cut into groups, and each group goes through all layers on a team of threads.
#include "go/net/backend.h"

#include <algorithm>

#include "go/net/cpu/layer.h"
#include "go/net/cpu/roster.h"
#include "linalg/cpu/flush_denormals.h"
#include "runtime/cpu.h"

namespace warpfuse::go {
namespace {

using Layers = std::vector<std::unique_ptr<Layer>>;

std::unique_ptr<Layer> layer_of_step(const Device& device, const Dataflow& dataflow, size_t index) {
  const Step& step = dataflow.steps[index];
  if (const auto* convolve = std::get_if<Convolve>(&step)) {
    return make_layer(device, *convolve, /*reads_planes=*/index == 0);
  }
  if (const auto* pool = std::get_if<Pool>(&step)) return make_layer(device, *pool);
  if (const auto* attend = std::get_if<Attend>(&step)) return make_layer(*attend);
  return make_layer(std::get<Normalize>(step));
}

Layers layers_of(const Device& device, const Dataflow& dataflow) {
  Layers layers(1 + dataflow.steps.size());
  layers[0] = make_input_layer(device, dataflow);
  cpu::parallel_for(device.threads(), std::ssize(dataflow.steps), [&](int64_t index, int /*worker*/) {
    layers[1 + index] = layer_of_step(device, dataflow, index);
  });
  layers.push_back(make_layer(device, dataflow.heads));
  return layers;
}

Needs needs_of(const Layers& layers, int64_t tiles) {
  Needs all;
  for (const auto& layer : layers) {
    const Needs one = layer->needs(tiles);
    all.scratch_floats = std::max(all.scratch_floats, one.scratch_floats);
    all.shared_floats = std::max(all.shared_floats, one.shared_floats);
    all.bias_floats = std::max(all.bias_floats, one.bias_floats);
    all.streamed_bytes += one.streamed_bytes;
  }
  return all;
}

/// How a large batch is shared out.
struct Sharing {
  int teams;
  int group_boards;
};

/// Fewer boards in a group stay closer to the core, and more make more use of each weight that is read.
/// Threads that work alone never wait, but each reads all the weights, and many would exhaust the memory's
/// bandwidth.
Sharing best_sharing(int64_t streamed_bytes, int threads) {
  constexpr int64_t kCachedBytes = 32 << 20;
  constexpr int kFewThreads = 4;
  constexpr int kTeamSize = 8;
  if (streamed_bytes == 0) return {.teams = threads, .group_boards = 1};
  if (streamed_bytes <= kCachedBytes) return {.teams = threads, .group_boards = 2};
  if (threads <= kFewThreads) return {.teams = threads, .group_boards = 4};
  return {.teams = ceil_div(threads, kTeamSize), .group_boards = kTeamSize};
}

class CpuBackend final : public Backend {
 public:
  CpuBackend(Device device, const Dataflow& dataflow, int max_batch)
      : device_(std::move(device)),
        buffer_channels_(dataflow.buffer_channels),
        layers_(layers_of(device_, dataflow)) {
    const Sharing sharing = best_sharing(needs_of(layers_, 0).streamed_bytes, device_.threads());
    teams_ = std::min(sharing.teams, max_batch);
    group_tiles_ = std::min(sharing.group_boards, max_batch) * kFullBoardTiles;
  }

  std::unique_ptr<Lane> make_lane() const override;

 private:
  friend class CpuLane;

  Device device_;
  std::vector<int> buffer_channels_;
  Layers layers_;
  int teams_;
  int64_t group_tiles_;
};

class CpuLane final : public Lane {
 public:
  explicit CpuLane(const CpuBackend& backend) : backend_(backend), workspaces_(backend.teams_) {
    const auto floats = [&](int64_t count) {
      return Buffer<float>(backend.device_, count, "a network's activations");
    };
    const int64_t tiles = backend.group_tiles_;
    const Needs needs = needs_of(backend.layers_, tiles);
    for (Workspace& workspace : workspaces_) {
      for (const int channels : backend.buffer_channels_) {
        // The heads start in the middle of a cache line, and so read past the last row.
        workspace.buffers.push_back(
            floats(tiles * kTilePoints * linalg::spread_stride(channels) + linalg::kLineFloats));
      }
      workspace.board_biases = floats(tiles * needs.bias_floats);
      workspace.bias_stride = needs.bias_floats;
      workspace.shared = floats(needs.shared_floats);
    }
    for (int worker = 0; worker < backend.device_.threads(); ++worker) {
      scratches_.push_back(floats(needs.scratch_floats));
    }
  }

  void start(std::span<const Features> batch) override { batch_ = batch; }

  void finish(std::span<Logits> logits) override {
    const std::vector<Group> groups = groups_of(logits);
    std::vector<Team> teams(groups.size());
    const auto at_once = static_cast<int>(std::min(groups.size(), workspaces_.size()));
    // A convolution has 49 products to share, and in a larger team most members would only wait.
    constexpr int kLargestTeam = 32;
    const int threads = std::min(backend_.device_.threads(), at_once * kLargestTeam);
    Roster roster(std::ssize(groups), at_once, kLargestTeam);
    cpu::parallel_for(threads, threads, [&](int64_t /*index*/, int worker) {
      [[maybe_unused]] const linalg::FlushDenormals flush;
      while (const std::optional<Roster::Seat> seat = roster.join()) {
        Pass pass{groups[seat->group], workspaces_[seat->workspace], Team::Member(teams[seat->group]),
                  ceil_div(threads, at_once), scratches_[worker].data()};
        for (const auto& layer : backend_.layers_) layer->run(pass);
        roster.leave(*seat);
      }
    });
  }

 private:
  std::vector<Group> groups_of(std::span<Logits> logits) const {
    std::vector<Group> groups;
    int64_t first = 0;
    for (const int64_t size : group_sizes(batch_, backend_.group_tiles_, backend_.teams_)) {
      groups.emplace_back(batch_.subspan(first, size), logits.subspan(first, size));
      first += size;
    }
    return groups;
  }

  const CpuBackend& backend_;
  std::vector<Workspace> workspaces_;
  std::vector<Buffer<float>> scratches_;
  std::span<const Features> batch_;
};

std::unique_ptr<Lane> CpuBackend::make_lane() const { return std::make_unique<CpuLane>(*this); }

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Device& device, const Dataflow& dataflow, int max_batch) {
  return std::make_unique<CpuBackend>(device, dataflow, max_batch);
}

}  // namespace warpfuse::go
