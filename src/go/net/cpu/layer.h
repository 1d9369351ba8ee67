// A step of the dataflow, made ready for the CPU, and the memory that it works in.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "go/net/cpu/group.h"
#include "go/net/cpu/rows.h"
#include "go/net/cpu/team.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::go {

/// The memory of one group.
struct Workspace {
  std::vector<Buffer<float>> buffers;
  /// A row for each board.
  Buffer<float> board_biases;
  int64_t bias_stride = 0;
  /// For what one phase of a layer leaves to the next.
  Buffer<float> shared;
};

/// One thread's view of a group on its way through the network.
struct Pass {
  /// The most rows of a task: enough to hide the reading of its weights, and a multiple of the register
  /// block's height.
  static constexpr int64_t kMostRows = 96;

  const Group& group;
  const Workspace& workspace;
  Team::Member member;
  /// How many threads are expected to share the group. It shapes the tasks, and never a result.
  int64_t team_size;
  /// This thread's own.
  float* scratch;

  Rows rows(const Tensor& tensor, int64_t first_point, int64_t count) const {
    const int64_t stride = linalg::spread_stride(tensor.channels);
    return {workspace.buffers[tensor.buffer].data() + first_point * stride,
            {count, tensor.channels},
            {stride, 1}};
  }
  Rows board_rows(const Tensor& tensor, int64_t board) const {
    return rows(tensor, group.starts[board], group.points_of(board));
  }
  float* board_bias(int64_t board) const {
    return workspace.board_biases.data() + board * workspace.bias_stride;
  }

  /// A phase that calls `task(first_point, count)` for runs of points that cover the group.
  template <class Task>
  void share_points(const Task& task) {
    constexpr int64_t kRowMultiple = 12;
    const int64_t points = std::ssize(group.points);
    const int64_t tasks = round_up(ceil_div(points, kMostRows), team_size);
    const int64_t size = round_up(ceil_div(points, tasks), kRowMultiple);
    member.share(ceil_div(points, size),
                 [&](int64_t index) { task(index * size, std::min(size, points - index * size)); });
  }

  template <class Task>
  void share_boards(const Task& task) {
    member.share(std::ssize(group.boards), task);
  }
};

/// What a layer asks of the memory, for groups of some size.
struct Needs {
  int64_t scratch_floats = 0;
  int64_t shared_floats = 0;
  int64_t bias_floats = 0;
  /// What is read once for each group, however few boards it has.
  int64_t streamed_bytes = 0;
};

class Layer {
 public:
  virtual ~Layer() = default;

  virtual Needs needs(int64_t tiles) const = 0;
  /// Every member of the team calls it. It touches the workspace only within the team's tasks.
  virtual void run(Pass& pass) const = 0;
};

/// Unpacks the planes and sets each board's first bias.
std::unique_ptr<Layer> make_input_layer(const Device& device, const Dataflow& dataflow);
/// `reads_planes` promises that the input is the features' planes, whose bits then choose rows of weights.
std::unique_ptr<Layer> make_layer(const Device& device, const Convolve& step, bool reads_planes);
std::unique_ptr<Layer> make_layer(const Device& device, const Pool& step);
std::unique_ptr<Layer> make_layer(const Attend& step);
std::unique_ptr<Layer> make_layer(const Normalize& step);
std::unique_ptr<Layer> make_layer(const Device& device, const Heads& heads);

}  // namespace warpfuse::go
