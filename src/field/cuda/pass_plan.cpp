#include "field/cuda/pass_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warpfuse::field {
namespace {

constexpr int64_t kWorkspaceBytes = int64_t{256} << 20;
constexpr int64_t kMinChunk = 1 << 12;
// Tensor cores round their running sums towards zero, so a gradient must not stay in registers for too long.
constexpr int64_t kMaxChunkWithoutWorkspace = 1 << 23;

// A fused grid's look-ups are all unrolled, and as many as possible are in flight at once.
constexpr int kMaxFusedLookups = 32;
constexpr int kFusedGridRegisters = 56;

bool can_fuse(const EncodingLayout& encoding) {
  const GridConfig* grid = encoding.parts[0].grid();
  if (grid == nullptr) return true;
  const int corners = grid->interpolation == Interpolation::kNearest ? 1 : 1 << encoding.n_inputs;
  return grid->n_features_per_level > 1 && encoding.n_inputs <= 4 &&
         corners * encoding.n_features / 4 <= kMaxFusedLookups;
}

class StepMaker {
 public:
  StepMaker(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, bool is_fused)
      : layout_(layout),
        kind_(kind),
        is_fused_(is_fused),
        request_{layout, arch,
                 is_fused && layout.encoding.parts[0].grid() != nullptr ? kFusedGridRegisters : 0} {}

  std::vector<Step> steps() const { return kind_.is_training ? training() : inference(); }

 private:
  // Segments hand over through two slots in turn.
  std::vector<Step> inference() const {
    std::vector<Step> steps;
    int slot = kFeatureSlot;
    for (const SegmentPlan& segment : plan_inference(request_)) {
      steps.push_back(forward_step(segment, slot, (slot + 1) % 2));
      slot = steps.back().output_slot;
    }
    return steps;
  }

  // Training segment i reads slot i - 1 and finds its deltas in slot i.
  std::vector<Step> training() const {
    const bool needs_feature_deltas = kind_.input_gradient || layout_.encoding.n_params > 0;
    const std::vector<SegmentPlan> segments = plan_training(request_, needs_feature_deltas);
    std::vector<Step> steps;
    int slot = kFeatureSlot;
    for (const SegmentPlan& segment : plan_checkpoints(request_, segments)) {
      steps.push_back(forward_step(segment, slot, slot + 1));
      slot += std::popcount(segment.checkpoints);
    }
    for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment, --slot) {
      steps.push_back(step("train", *segment, "Head = " + head(segment->shape), slot, slot + 1));
      steps.back().last_first = (segment - segments.rbegin()) % 2 == 0;
    }
    return steps;
  }

  Step forward_step(const SegmentPlan& segment, int input_slot, int output_slot) const {
    const std::string output = segment.shape.ends_network()
                                   ? fmt::format("NetworkOutput<{}>", outputs())
                                   : fmt::format("Checkpoints<{:#b}>", segment.checkpoints);
    return step("infer", segment, "Output = " + output, input_slot, output_slot);
  }

  Step step(const std::string& kernel, const SegmentPlan& segment, const std::string& ending, int input_slot,
            int output_slot) const {
    const std::string definitions = fmt::format("{}using Source = {};\nusing {};\n",
                                                shape_definition(segment.shape), source(segment), ending);
    // A training block works in step. In inference, four warps already use all of an SM's tensor cores.
    const int block_samples =
        kernel == "train" ? segment.shape.block_samples() : kWarpgroupWarps * segment.shape.warp_samples();
    return {segment, make_program(kernel, kernel + ".cu", definitions, segment.shared_bytes), input_slot,
            output_slot, block_samples};
  }

  std::string source(const SegmentPlan& segment) const {
    if (segment.first_layer > 0) return fmt::format("StoredTiles<{}>", segment.shape.inputs);
    if (is_fused_) return encoding_type(layout_.encoding, Owner::kModel);
    return fmt::format("StoredTiles<{}, {}>", segment.shape.inputs, layout_.encoding.n_features);
  }

  std::string head(const SegmentShape& shape) const {
    if (!shape.ends_network()) return fmt::format("StoredDeltas<{}>", shape.outputs);
    return fmt::format(
        "ObjectiveHead<{}, {}>", outputs(),
        kind_.loss ? fmt::format("LossObjective<{}>", enum_value("Loss", *kind_.loss)) : "GivenGradient");
  }

  std::string outputs() const {
    return fmt::format("{}, {}", layout_.n_outputs,
                       enum_value("Activation", layout_.network.output_activation));
  }

  const ModelLayout& layout_;
  PassKind kind_;
  bool is_fused_;
  PlanRequest request_;
};

}  // namespace

PassPlan::PassPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind) {
  const bool is_grid = layout.encoding.parts[0].grid() != nullptr;
  if (can_fuse(layout.encoding)) fused = StepMaker(layout, arch, kind, true).steps();
  if (is_grid) gathered = StepMaker(layout, arch, kind, false).steps();
  encoder = {.features = is_grid,
             .table_gradient = is_grid && kind.is_training,
             .input_gradient = kind.input_gradient};

  if (is_grid || kind.input_gradient) feature_cols = layout.layers.front().cols;
  for (const std::vector<Step>* steps : {&fused, &gathered}) {
    for (const Step& step : *steps) hidden_slots = std::max(hidden_slots, step.input_slot + 1);
  }
  const int64_t sample_bytes = 2 * (feature_cols + int64_t{hidden_slots} * layout.network.n_neurons);
  chunk_samples = sample_bytes == 0
                      ? kMaxChunkWithoutWorkspace
                      : std::clamp<int64_t>(std::bit_floor<uint64_t>(kWorkspaceBytes / sample_bytes),
                                            kMinChunk, CudaEncoder::kMaxChunk);
}

}  // namespace warpfuse::field
