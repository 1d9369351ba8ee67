#include "go/net/cuda/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "go/net/backend.h"
#include "go/net/cuda/kernels/arguments.h"
#include "linalg/ragged/cuda/conv_tilings.h"
#include "warpfuse/base/error.h"

namespace warpfuse::go_gpu {
std::span<const cuda::SourceFile> kernel_files();
}

namespace warpfuse::go {
namespace {

static_assert(kMaxBatch <= ragged::kMaxImages);

/// Any GPU is full with these, so larger batches take the same tilings.
constexpr int kAmpleRows = 256 * kMaxPoints;

/// A 9x9 board, and then 1, 2, 3, 4, 6, 8, 12 and so on of the largest. They are the same for any max_batch,
/// and so are their kernels.
std::vector<int> class_rows() {
  std::vector<int> rows = {128, kMaxPoints};
  for (int boards = 2; boards <= kMaxBatch; boards *= 2)
    rows.insert(rows.end(), {boards * kMaxPoints, 3 * boards / 2 * kMaxPoints});
  return rows;
}

/// `floats` is what it needs of shared memory, and `widest` its longest vector that threads share out.
cuda::Program board_program(const cuda::Arch& arch, const std::string& name, const std::string& file,
                            int floats, int widest) {
  const int bytes = (kScratchFloats + floats) * static_cast<int>(sizeof(float));
  if (widest > kMaxBoardVector || bytes > arch.shared_bytes_per_block) {
    throw DeviceError(fmt::format(
        "the network pools or has dense layers of {} channels, which is too many for sm_{}; use the CPU",
        widest, arch.sm));
  }
  return {name, fmt::format("#include \"go/net/cuda/kernels/{}\"\n", file), go_gpu::kernel_files(), bytes,
          /*starts_early=*/true};
}

cuda::Program program_of(const cuda::Arch& arch, const Heads& heads) {
  const int policy = heads.to_policy_bias.outputs, pooled = heads.to_policy_bias.inputs;
  const int pass = heads.to_pass.front().outputs, value = heads.to_hidden.inputs,
            hidden = heads.to_hidden.outputs;
  return board_program(arch, "find_logits", "heads.cu",
                       std::max(round_up(policy, 8) + pooled + pass, value + hidden),
                       std::max({policy, pooled / 3, pass, value / 3, hidden}));
}

/// Adds to a plan, step by step.
class Planner {
 public:
  Planner(GpuPlan& plan, const cuda::Arch& arch, int sm_count, const Dataflow& dataflow, int max_batch)
      : plan_(plan), arch_(arch), sm_count_(sm_count) {
    for (const int rows : class_rows()) {
      if (plan.classes.empty() || plan.classes.back().rows < max_batch * kMaxPoints)
        plan.classes.push_back({std::min(rows, max_batch * kMaxPoints)});
      planned_rows_.push_back(std::min(rows, kAmpleRows));
    }
    for (size_t i = 0; i < dataflow.steps.size(); ++i) {
      const bool convolves = std::holds_alternative<Convolve>(dataflow.steps[i]);
      problems_.push_back(convolves ? conv_layout(dataflow, i).problem : ragged::ConvProblem{});
    }
  }

  int index_of(const cuda::Program& program) {
    std::vector<cuda::Program>& programs = plan_.programs;
    const auto is_same = [&](const cuda::Program& other) {
      return other.text == program.text && other.shared_bytes == program.shared_bytes &&
             other.starts_early == program.starts_early;
    };
    const auto index = std::ranges::find_if(programs, is_same) - programs.begin();
    if (index == std::ssize(programs)) programs.push_back(program);
    return static_cast<int>(index);
  }

  void operator()(const Convolve& step) {
    const size_t index = plan_.classes.front().steps.size();
    const ragged::ConvProblem& problem = problems_[index];
    const int slabs = problem.sum_slabs / (step.is_gated ? 2 : 1);
    reserve(step.raw, slabs);
    reserve(step.activated, slabs);
    if (step.adds_board_bias) plan_.bias_stride = std::max(plan_.bias_stride, slabs * ragged::kSlabChannels);

    if (const size_t twin = std::ranges::find(problems_, problem) - problems_.begin(); twin < index) {
      for (SizeClass& size : plan_.classes) size.steps.push_back(size.steps[twin]);
      return;
    }
    // Each distinct problem may cost the whole network 0.4%, to save compiling.
    const double share =
        static_cast<double>(std::ranges::count(problems_, problem)) / static_cast<double>(problems_.size());
    const std::vector<ragged::ConvShape> shapes =
        choose_conv_shapes(arch_, sm_count_, problem, planned_rows_, std::clamp(0.004 / share, 0.02, 0.3));
    for (size_t i = 0; i < plan_.classes.size(); ++i) {
      cuda::Program program = conv_program(shapes[i]);
      // The kernel before the first step writes the batch's description.
      program.starts_early = index > 0;
      plan_.classes[i].steps.push_back({index_of(program), shapes[i]});
    }
  }

  void operator()(const Attend& step) {
    const ragged::AttentionProblem problem = attention_problem(step.heads);
    reserve(step.output, problem.query_heads * problem.value_slabs());
    for (size_t i = 0; i < plan_.classes.size(); ++i) {
      const ragged::AttentionShape shape = attention_shape(arch_, sm_count_, problem, planned_rows_[i]);
      plan_.classes[i].steps.push_back({index_of(attention_program(shape)), shape});
    }
  }

  void operator()(const Pool& step) {
    add_to_all(board_program(arch_, "pool_boards", "pool.cu", step.to_bias.inputs,
                             std::max(step.input.channels, step.to_bias.outputs)));
  }

  void operator()(const Normalize& step) {
    reserve(step.output, slabs_for(step.output.channels));
    add_to_all(board_program(arch_, "normalize_boards", "normalize.cu", 0, 0));
  }

 private:
  void reserve(const std::optional<Tensor>& tensor, int slabs) {
    if (tensor) plan_.buffer_slabs[tensor->buffer] = std::max(plan_.buffer_slabs[tensor->buffer], slabs);
  }

  void add_to_all(const cuda::Program& program) {
    for (SizeClass& size : plan_.classes) size.steps.push_back({index_of(program)});
  }

  GpuPlan& plan_;
  cuda::Arch arch_;
  int sm_count_;
  /// What each class's tilings are chosen for.
  std::vector<int> planned_rows_;
  /// For each step that has one.
  std::vector<ragged::ConvProblem> problems_;
};

}  // namespace

GpuPlan::GpuPlan(const cuda::Arch& arch, int sm_count, const Dataflow& dataflow, int max_batch)
    : buffer_slabs(dataflow.buffer_channels.size(), 1) {
  Planner planner(*this, arch, sm_count, dataflow, max_batch);
  cuda::Program unpack = board_program(arch, "unpack_boards", "unpack.cu", sizeof(Request) / sizeof(float),
                                       dataflow.global_bias.outputs);
  unpack.starts_early = false;
  unpack_program = planner.index_of(unpack);
  heads_program = planner.index_of(program_of(arch, dataflow.heads));
  for (const Step& step : dataflow.steps) std::visit(planner, step);
}

}  // namespace warpfuse::go
