#include "field/cuda/segment_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "field/cuda/kernels/gradient_split.h"
#include "field/cuda/working_layout.h"
#include "field/limits.h"

namespace warpfuse::field {
namespace {

// Addresses, indices and loop counters: the most seen in ptxas's reports, over what the matrices take.
constexpr int kSpareRegisters = 28;
constexpr int kMaxRegisters = 255;
// In training each warpgroup has its own copy of every layer, and each copy takes NVRTC 13.0 a fifth of a
// second.
constexpr int kMaxCompiledLayers = 18;
// Beyond these, a warp's activations or a block's gradient are too far from fitting the registers.
constexpr int kMaxCols = 512;
constexpr int kMaxRows = 256;
constexpr int kMaxTrainedRows = 128;

// Best first, as measured on an H100 with the benchmark models. wgmma wants several warpgroups, to cover for
// each other's waits. mma.sync wants two tiles a warp, which halves the weights it reads from shared memory.
// Only narrow networks fit the first few, and they need that many samples in flight to keep memory busy.
constexpr Occupancy kHopperInference[] = {{16, 4, 1}, {16, 2, 1}, {16, 1, 1}, {12, 1, 1}, {8, 1, 1}};
constexpr Occupancy kHopperTraining[] = {{4, 2, 4}, {4, 2, 3},  {8, 1, 2}, {16, 1, 1},
                                         {8, 2, 1}, {12, 1, 1}, {8, 1, 1}};
constexpr Occupancy kPortableInference[] = {{16, 4, 1}, {16, 2, 1}, {12, 2, 1},
                                            {8, 2, 1},  {12, 1, 1}, {8, 1, 1}};
constexpr Occupancy kPortableTraining[] = {{4, 2, 4}, {8, 2, 1}, {12, 1, 1}, {8, 1, 1}};
// Wherever these fit they beat the above on an H100, by up to 75% at batch 2^20. With one tile a warp, only
// the portable path gains.
constexpr Occupancy kHopperSolo[] = {{8, 2, 2, true}, {12, 2, 1, true}, {8, 2, 1, true}};
constexpr Occupancy kPortableSolo[] = {{8, 2, 2, true}, {12, 2, 1, true}, {8, 2, 1, true}, {8, 1, 1, true}};
// For a lone layer that fits no other way. Fewer warps need less shared memory, but spill more of the
// gradient.
constexpr int kLastResortWarps[] = {8, 4, 2, 1};

enum class Work { kInference, kTraining };
using Choices = std::span<const Occupancy>;

Choices occupancies(const cuda::Arch& arch, Work work) {
  if (work == Work::kTraining) return arch.has_wgmma() ? Choices(kHopperTraining) : kPortableTraining;
  return arch.has_wgmma() ? Choices(kHopperInference) : kPortableInference;
}

// A warp's 16 rows take a quarter of a register for each fp16 column, and half for each fp32 one.
int matrix_registers(const SegmentShape& shape, Work work, int raw_inputs) {
  int most = shape.inputs / 4 + raw_inputs / 2;
  for (int layer = 0; layer < shape.n_layers; ++layer) {
    const int cols = shape.cols(layer);
    const int rows = shape.rows(layer);
    const bool is_training = work == Work::kTraining;
    if (!is_training || layer + 1 < shape.n_layers || shape.trains_last_layer_forward()) {
      most = std::max(most, cols / 4 + rows / 2);
    }
    if (is_training && (layer > 0 || shape.needs_input_deltas)) most = std::max(most, rows / 4 + cols / 2);
  }
  if (work == Work::kTraining) {
    most = std::max(most, (shape.inputs + shape.outputs) / 4) + shape.network_outputs / 2;  // the targets
  }
  // The other layers' inputs stay in registers too.
  const int waiting = shape.inputs + std::max(0, shape.n_layers - 2) * shape.width +
                      (shape.keeps_slopes() ? (shape.n_layers - 1) * shape.width : 0);
  return shape.tiles * (most + (shape.is_solo ? waiting / 4 : 0));
}

int gradient_registers(const SegmentShape& shape, const cuda::Arch& arch) {
  const int biases = shape.has_biases ? 4 * ceil_div(shape.biases_before(shape.n_layers), 128) : 0;
  return biases + weight_gradient_registers(shape, arch);
}

int shared_bytes(const SegmentShape& shape, const cuda::Arch& arch, Work work) {
  if (work == Work::kInference) return shape.param_bytes();
  if (shape.is_solo) return shape.training_bytes();
  // compute-sanitizer 13.0 takes a wgmma's two halves of 8 samples for one run, which overruns twice as far.
  const int overruns = arch.has_wgmma() ? 2 : 1;
  return shape.training_bytes() + overruns * panel_overrun_bytes(shape, arch.has_wgmma());
}

class Planner {
 public:
  Planner(const PlanRequest& request, Work work, bool needs_feature_deltas = false)
      : request_(request), work_(work), needs_feature_deltas_(needs_feature_deltas) {}

  /// Layers `first` up to `end`, if they fit together.
  std::optional<SegmentPlan> fit(int first, int end) const {
    if (end - first > kMaxSegmentLayers) return std::nullopt;
    if (may_train_solo(first, end)) {
      const Choices solo = request_.arch.has_wgmma() ? Choices(kHopperSolo) : kPortableSolo;
      if (auto plan = first_to_fit(first, end, solo)) return plan;
    }
    return first_to_fit(first, end, occupancies(request_.arch, work_));
  }

  /// One layer, even if it has to spill some registers.
  std::optional<SegmentPlan> fit_alone(int layer) const {
    const Layer& matrix = request_.layout.layers[layer];
    if (matrix.cols > kMaxCols || matrix.rows > (work_ == Work::kTraining ? kMaxTrainedRows : kMaxRows)) {
      return std::nullopt;
    }
    if (auto plan = fit(layer, layer + 1)) return plan;
    for (const int warps : kLastResortWarps) {
      const SegmentPlan plan = configure(layer, layer + 1, {warps, 1, 1});
      if (fits_shared(plan) && (warps >= kWarpgroupWarps || !request_.arch.has_wgmma())) return plan;
    }
    return std::nullopt;
  }

  std::string refit(SegmentPlan& plan, const Occupancy& occupancy) const {
    // By how much the estimate may be too careful.
    constexpr int kDoubtfulRegisters = 16;
    const int end = plan.first_layer + plan.shape.n_layers;
    if (occupancy.is_solo && !may_train_solo(plan.first_layer, end))
      return "only a whole network trains solo";
    const uint32_t checkpoints = plan.checkpoints;
    plan = configure(plan.first_layer, end, occupancy);
    plan.checkpoints = checkpoints;
    const SegmentShape& shape = plan.shape;
    if (shape.threads() * shape.blocks_per_sm > request_.arch.threads_per_sm)
      return fmt::format("an SM holds only {} threads", request_.arch.threads_per_sm);
    if (!fits_shared(plan)) {
      return fmt::format("a block needs {} bytes of shared memory, and can have {}", plan.shared_bytes,
                         request_.arch.shared_bytes_each(shape.blocks_per_sm));
    }
    if (registers(plan) > register_budget(shape) + kDoubtfulRegisters)
      return fmt::format("a thread needs some {} registers, and can have {}", registers(plan),
                         register_budget(shape));
    return has_short_code(shape) ? "" : "its code would outgrow the instruction cache";
  }

 private:
  bool may_train_solo(int first, int end) const {
    const bool is_whole = first == 0 && end == std::ssize(request_.layout.layers);
    return is_whole && work_ == Work::kTraining && request_.sums_gradients;
  }

  std::optional<SegmentPlan> first_to_fit(int first, int end, Choices choices) const {
    for (const Occupancy& occupancy : choices) {
      const SegmentPlan plan = configure(first, end, occupancy);
      const bool fits = fits_shared(plan) && registers(plan) <= register_budget(plan.shape);
      if (fits && has_short_code(plan.shape)) return plan;
    }
    return std::nullopt;
  }

  SegmentPlan configure(int first, int end, const Occupancy& occupancy) const {
    const ModelLayout& layout = request_.layout;
    const bool ends_network = end == std::ssize(layout.layers);
    const SegmentShape shape{
        .n_layers = end - first,
        .inputs = round_up(layout.layers[first].cols, kWidthMultiple),
        .width = padded_width(layout),
        .outputs = round_up(layout.layers[end - 1].rows, kWidthMultiple),
        .network_outputs = !ends_network           ? 0
                           : layout.n_outputs <= 8 ? 8
                                                   : layout.layers.back().rows,
        .neurons = hidden_neurons(layout),
        .has_biases = layout.network.bias,
        .activation = layout.network.activation,
        .follows_hidden_layer = first > 0,
        .needs_input_deltas = work_ == Work::kTraining && (first > 0 || needs_feature_deltas_),
        .sums_gradients = work_ == Work::kTraining && request_.sums_gradients,
        .is_dual = request_.is_dual,
        .warps = occupancy.warps,
        .tiles = occupancy.tiles,
        .blocks_per_sm = occupancy.blocks_per_sm,
        .is_solo = occupancy.is_solo};
    return {first, shape, shared_bytes(shape, request_.arch, work_)};
  }

  bool fits_shared(const SegmentPlan& plan) const {
    return plan.shared_bytes <= request_.arch.shared_bytes_each(plan.shape.blocks_per_sm);
  }

  bool has_short_code(const SegmentShape& shape) const {
    const bool has_roles = shape.sums_gradients && request_.arch.has_wgmma() && !shape.is_solo;
    const int copies = has_roles ? shape.warps / kWarpgroupWarps : 1;
    // Several copies of a curved activation on several tiles outgrow the instruction cache.
    if (copies > 1 && shape.tiles > 1 && !is_piecewise_linear(shape.activation)) return false;
    return copies * shape.n_layers <= kMaxCompiledLayers;
  }

  int registers(const SegmentPlan& plan) const {
    const SegmentShape& shape = plan.shape;
    const int source = plan.first_layer == 0 ? shape.tiles * request_.source_registers : 0;
    const int gradient = shape.sums_gradients ? gradient_registers(shape, request_.arch) : 0;
    const int raw_inputs = plan.first_layer > 0 ? 0
                           : shape.is_dual      ? shape.inputs
                                                : request_.layout.encoding.n_inputs;
    return kSpareRegisters + matrix_registers(shape, work_, std::min(raw_inputs, shape.inputs)) + source +
           gradient;
  }

  const PlanRequest& request_;
  Work work_;
  bool needs_feature_deltas_;
};

}  // namespace

int register_budget(const SegmentShape& shape) {
  return std::min(kMaxRegisters,
                  cuda::Arch::kRegistersPerSm / (shape.threads() * shape.blocks_per_sm) / 8 * 8);
}

int weight_gradient_registers(const SegmentShape& shape, const cuda::Arch& arch) {
  if (shape.is_solo) return shape.solo_registers_before(shape.n_layers);
  return arch.has_wgmma() ? std::ranges::max(WarpgroupSplit(shape).registers)
                          : WarpSplit::registers_before(shape, shape.n_layers);
}

std::optional<int> oversized_layer(const PlanRequest& request, bool is_training, bool needs_feature_deltas) {
  const Planner inference(request, Work::kInference);
  const Planner training(request, Work::kTraining, needs_feature_deltas);
  for (int layer = 0; layer < std::ssize(request.layout.layers); ++layer) {
    if (!inference.fit_alone(layer) || (is_training && !training.fit_alone(layer))) return layer;
  }
  return std::nullopt;
}

std::vector<SegmentPlan> plan_inference(const PlanRequest& request) {
  const Planner planner(request, Work::kInference);
  const int n_layers = static_cast<int>(request.layout.layers.size());
  std::vector<SegmentPlan> segments;
  for (int first = 0; first < n_layers; first += segments.back().shape.n_layers) {
    SegmentPlan longest = planner.fit_alone(first).value();
    for (int end = first + 2; end <= std::min(n_layers, first + kMaxSegmentLayers); ++end) {
      longest = planner.fit(first, end).value_or(longest);
    }
    if (!longest.shape.ends_network()) longest.checkpoints = 1U << (longest.shape.n_layers - 1);
    segments.push_back(longest);
  }
  return segments;
}

// The top segment is made longest, since its layers alone are never computed twice.
std::vector<SegmentPlan> plan_training(const PlanRequest& request, bool needs_feature_deltas) {
  const Planner planner(request, Work::kTraining, needs_feature_deltas);
  std::vector<SegmentPlan> segments;
  for (int end = static_cast<int>(request.layout.layers.size()); end > 0; end = segments.back().first_layer) {
    SegmentPlan longest = planner.fit_alone(end - 1).value();
    for (int first = end - 2; first >= std::max(0, end - kMaxSegmentLayers); --first) {
      longest = planner.fit(first, end).value_or(longest);
    }
    segments.push_back(longest);
  }
  std::ranges::reverse(segments);
  return segments;
}

std::vector<SegmentPlan> plan_checkpoints(const PlanRequest& request,
                                          const std::vector<SegmentPlan>& training) {
  const Planner planner(request, Work::kInference);
  std::vector<SegmentPlan> segments;
  for (size_t i = 0; i + 1 < training.size(); ++i) {
    const int first = training[i].first_layer;
    const int end = training[i + 1].first_layer;
    const auto extended = segments.empty() ? std::nullopt : planner.fit(segments.back().first_layer, end);
    if (extended) {
      segments.back() = {extended->first_layer, extended->shape, extended->shared_bytes,
                         segments.back().checkpoints};
    } else {
      // Whatever fits in training fits here.
      segments.push_back((end == first + 1 ? planner.fit_alone(first) : planner.fit(first, end)).value());
    }
    segments.back().checkpoints |= 1U << (segments.back().shape.n_layers - 1);
  }
  return segments;
}

std::string refit(SegmentPlan& segment, const PlanRequest& request, bool is_training,
                  const Occupancy& occupancy) {
  return Planner(request, is_training ? Work::kTraining : Work::kInference, segment.shape.needs_input_deltas)
      .refit(segment, occupancy);
}

}  // namespace warpfuse::field
