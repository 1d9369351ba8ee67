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

using ragged::kSlabChannels;

static_assert(kMaxBatch <= ragged::kMaxImages);

/// Any GPU is full with these, so larger batches take the same tilings.
constexpr int kAmpleRows = 256 * kMaxPoints;

int slabs_for(int channels) { return ceil_div(channels, kSlabChannels); }

/// Adds `groups` of `size` channels, each of which starts at a multiple of `alignment`.
void append(Places& places, int groups, int size, int alignment = kSlabChannels) {
  for (int group = 0; group < groups; ++group) {
    const int first = places.empty() ? 0 : round_up(places.back() + 1, alignment);
    for (int i = 0; i < size; ++i) places.push_back(first + i);
  }
}

Places input_places(const Convolve& step, const Step* before) {
  Places places;
  if (const auto* attend = std::get_if<Attend>(before)) {
    append(places, attend->heads.query_heads, attend->heads.value_size);
  } else {
    append(places, 1, step.input.channels);
  }
  return places;
}

Places sum_places(const Convolve& step, const Step& after) {
  Places places;
  if (const auto* attend = std::get_if<Attend>(&after)) {
    const auto& [query_heads, key_heads, key_size, value_size] = attend->heads;
    append(places, query_heads + key_heads, key_size);
    append(places, key_heads, value_size);
  } else if (step.is_gated) {
    for (int sum = 0; sum < step.sums; ++sum) {
      const int output = sum % step.outputs();
      places.push_back(output + (output / kSlabChannels + sum / step.outputs()) * kSlabChannels);
    }
  } else {
    append(places, 1, step.sums);
  }
  return places;
}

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

}  // namespace

HeadsLayout::HeadsLayout(const Heads& heads) {
  const auto add = [&](const Affine& affine) {
    const size_t first = places.size();
    append(places, 1, static_cast<int>(affine.scale.size()), 8);
    return places[first] / 8;
  };
  add(heads.policy_affine);
  pooled_octet = add(heads.pooled_affine);
  value_octet = add(heads.value_affine);
}

ConvLayout conv_layout(const Dataflow& dataflow, size_t index) {
  const std::vector<Step>& steps = dataflow.steps;
  const auto& step = std::get<Convolve>(steps[index]);
  Places inputs = input_places(step, index > 0 ? &steps[index - 1] : nullptr);
  Places sums =
      index + 1 < steps.size() ? sum_places(step, steps[index + 1]) : HeadsLayout(dataflow.heads).places;
  const ragged::ConvProblem problem{
      .size = step.size,
      .max_width = kMaxSide,
      .input_slabs = slabs_for(inputs.back() + 1),
      .sum_slabs = slabs_for(sums.back() + 1),
      .epilogue = {.normalizes = step.rms_epsilon.has_value(),
                   .rotates = !step.turns.empty(),
                   .is_gated = step.is_gated,
                   .adds_image_bias = step.adds_board_bias,
                   .adds_residual = step.residual.has_value(),
                   .stores_raw = step.raw.has_value(),
                   .stores_activated = step.activated.has_value(),
                   .activation = step.activated ? step.affine.activation : Activation::kNone}};
  return {problem, std::move(inputs), std::move(sums)};
}

ragged::AttentionProblem attention_problem(const HeadLayout& heads) {
  return {heads.query_heads, heads.key_heads, heads.key_size, heads.value_size, kMaxPoints};
}

GpuPlan::GpuPlan(const cuda::Arch& arch, int sm_count, const Dataflow& dataflow, int max_batch)
    : buffer_slabs(dataflow.buffer_channels.size(), 1) {
  const auto index_of = [&](const cuda::Program& program) {
    const auto is_same = [&](const cuda::Program& other) {
      return other.text == program.text && other.shared_bytes == program.shared_bytes &&
             other.starts_early == program.starts_early;
    };
    const auto index = std::ranges::find_if(programs, is_same) - programs.begin();
    if (index == std::ssize(programs)) programs.push_back(program);
    return static_cast<int>(index);
  };
  const auto reserve = [&](const std::optional<Tensor>& tensor, int slabs) {
    if (tensor) buffer_slabs[tensor->buffer] = std::max(buffer_slabs[tensor->buffer], slabs);
  };
  cuda::Program unpack = board_program(arch, "unpack_boards", "unpack.cu", sizeof(Request) / sizeof(float),
                                       dataflow.global_bias.outputs);
  unpack.starts_early = false;
  unpack_program = index_of(unpack);
  heads_program = index_of(program_of(arch, dataflow.heads));

  std::vector<int> rows = class_rows();
  for (int& most : rows) {
    if (classes.empty() || classes.back().rows < max_batch * kMaxPoints)
      classes.push_back({std::min(most, max_batch * kMaxPoints)});
    most = std::min(most, kAmpleRows);
  }
  const auto add_to_all = [&](const cuda::Program& program) {
    for (SizeClass& size : classes) {
      size.shapes.emplace_back();
      size.programs.push_back(index_of(program));
    }
  };
  // Most steps are the same problem as an earlier one.
  std::vector<std::pair<ragged::ConvProblem, size_t>> planned;
  const auto add_convolution = [&](const ragged::ConvProblem& problem, size_t step) {
    if (const auto twin = std::ranges::find(planned, problem, &decltype(planned)::value_type::first);
        twin != planned.end()) {
      for (SizeClass& size : classes) {
        size.shapes.push_back(size.shapes[twin->second]);
        size.programs.push_back(size.programs[twin->second]);
      }
      return;
    }
    planned.emplace_back(problem, step);
    const std::vector<ragged::ConvShape> shapes = choose_conv_shapes(arch, sm_count, problem, rows);
    for (size_t i = 0; i < classes.size(); ++i) {
      cuda::Program program = conv_program(shapes[i]);
      // The kernel before the first step writes the batch's description.
      program.starts_early = step > 0;
      classes[i].shapes.emplace_back(shapes[i]);
      classes[i].programs.push_back(index_of(program));
    }
  };

  for (size_t i = 0; i < dataflow.steps.size(); ++i) {
    const Step& step = dataflow.steps[i];
    if (const auto* convolve = std::get_if<Convolve>(&step)) {
      const ragged::ConvProblem problem = conv_layout(dataflow, i).problem;
      const int slabs = problem.sum_slabs / (convolve->is_gated ? 2 : 1);
      reserve(convolve->raw, slabs);
      reserve(convolve->activated, slabs);
      if (convolve->adds_board_bias) bias_stride = std::max(bias_stride, slabs * kSlabChannels);
      add_convolution(problem, i);
    } else if (const auto* attend = std::get_if<Attend>(&step)) {
      const ragged::AttentionProblem problem = attention_problem(attend->heads);
      reserve(attend->output, problem.query_heads * problem.value_slabs());
      for (SizeClass& size : classes) {
        const ragged::AttentionShape shape = attention_shape(arch, sm_count, problem, size.rows);
        size.shapes.emplace_back(shape);
        size.programs.push_back(index_of(attention_program(shape)));
      }
    } else if (const auto* pool = std::get_if<Pool>(&step)) {
      add_to_all(board_program(arch, "pool_boards", "pool.cu", pool->to_bias.inputs,
                               std::max(pool->input.channels, pool->to_bias.outputs)));
    } else {
      const Tensor& output = std::get<Normalize>(step).output;
      reserve(output, slabs_for(output.channels));
      add_to_all(board_program(arch, "normalize_boards", "normalize.cu", 0, 0));
    }
  }
}

}  // namespace warpfuse::go
