#include "field/cuda/fused_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kMinFusedChunk = 1 << 12;
// Tensor cores round their running sums towards zero, so a gradient must not stay in registers for too long.
constexpr int64_t kMaxChunkWithoutWorkspace = 1 << 23;

// A fused grid's look-ups are all unrolled, and as many as possible are in flight at once.
constexpr int kMaxFusedLookups = 32;
constexpr int kFusedGridRegisters = 56;
// Where parts meet inside an octet, each lane keeps track of its own inputs.
constexpr int kCompositeRegisters = 8;

int source_registers(const EncodingLayout& encoding, bool is_fused) {
  if (is_fused && encoding.n_params > 0) return kFusedGridRegisters;
  return encoding.parts.size() > 1 ? kCompositeRegisters : 0;
}

EncodingFormat format_of(const ModelLayout& layout, const PassKind& kind) {
  return {kind.is_second_order ? FeatureType::kDuals : FeatureType::kTiles, layout.precision,
          layout.n_network_params, layout.deterministic, kind.halves};
}

/// Whether the network's own kernel writes the inputs' gradient.
bool gives_input_gradient(const EncodingLayout& encoding, const PassKind& kind) {
  if (!kind.input_gradient || kind.is_second_order || encoding.parts.size() != 1) return false;
  const EncodingPart& part = encoding.parts.front();
  return part.config == EncodingConfig(IdentityConfig{}) && part.n_inputs == encoding.n_inputs &&
         part.first_col == 0;
}

EncodingNeeds needs_of(const EncodingLayout& encoding, const PassKind& kind) {
  return {.features = true,
          .table_gradient = kind.param_gradient(),
          .input_gradient = kind.input_gradient && !gives_input_gradient(encoding, kind),
          .only_grids_and_reductions = !kind.is_second_order};
}

std::string shape_definition(const SegmentShape& shape) {
  return fmt::format(
      "constexpr SegmentShape kShape{{.n_layers = {}, .inputs = {}, .width = {}, .outputs = {}, "
      ".network_outputs = {}, .neurons = {}, .has_biases = {}, .activation = {}, .follows_hidden_layer = {}, "
      ".needs_input_deltas = {}, .sums_gradients = {}, .is_dual = {}, .warps = {}, .tiles = {}, "
      ".blocks_per_sm = {}, .is_solo = {}}};\n",
      shape.n_layers, shape.inputs, shape.width, shape.outputs, shape.network_outputs, shape.neurons,
      shape.has_biases, enum_value("Activation", shape.activation), shape.follows_hidden_layer,
      shape.needs_input_deltas, shape.sums_gradients, shape.is_dual, shape.warps, shape.tiles,
      shape.blocks_per_sm, shape.is_solo);
}

class StepMaker {
 public:
  StepMaker(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, bool is_fused)
      : layout_(layout),
        kind_(kind),
        is_fused_(is_fused),
        request_{layout, arch, source_registers(layout.encoding, is_fused), kind.is_second_order,
                 kind.param_gradient()} {}

  std::vector<Step> steps() const { return steps_of(segments()); }

  Route route(const Occupancy& occupancy) const {
    std::vector<SegmentPlan> refitted = segments();
    for (SegmentPlan& segment : refitted) {
      std::string obstacle = refit(segment, request_, kind_.is_training, occupancy);
      if (!obstacle.empty()) return {is_fused_, {}, std::move(obstacle)};
    }
    return {is_fused_, steps_of(refitted)};
  }

 private:
  std::vector<SegmentPlan> segments() const {
    return kind_.is_training
               ? plan_training(request_, kind_.needs_feature_deltas(layout_.encoding.n_params > 0))
               : plan_inference(request_);
  }

  std::vector<Step> steps_of(const std::vector<SegmentPlan>& segments) const {
    return kind_.is_training ? training(segments) : inference(segments);
  }

  // Segments hand over through two slots in turn.
  std::vector<Step> inference(const std::vector<SegmentPlan>& segments) const {
    std::vector<Step> steps;
    int slot = kFeatureSlot;
    for (const SegmentPlan& segment : segments) {
      steps.push_back(forward_step(segment, slot, (slot + 1) % 2));
      slot = steps.back().output_slot;
    }
    return steps;
  }

  // Training segment i reads slot i - 1 and finds its deltas in slot i.
  std::vector<Step> training(const std::vector<SegmentPlan>& segments) const {
    std::vector<Step> steps;
    int slot = kFeatureSlot;
    for (const SegmentPlan& segment : plan_checkpoints(request_, segments)) {
      steps.push_back(forward_step(segment, slot, slot + 1));
      slot += std::popcount(segment.checkpoints);
    }
    for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment, --slot) {
      const std::string ending =
          fmt::format("using Head = {};\nusing Sink = {};\n", head(segment->shape), sink(*segment));
      steps.push_back(step("train", *segment, ending, slot, slot + 1));
      steps.back().trains = true;
      steps.back().last_first = (segment - segments.rbegin()) % 2 == 0;
    }
    return steps;
  }

  Step forward_step(const SegmentPlan& segment, int input_slot, int output_slot) const {
    const std::string output = segment.shape.ends_network()
                                   ? fmt::format("NetworkOutput<{}>", outputs())
                                   : fmt::format("Checkpoints<{:#b}>", segment.checkpoints);
    return step("infer", segment, "using Output = " + output + ";\n", input_slot, output_slot);
  }

  Step step(const std::string& kernel, const SegmentPlan& segment, const std::string& ending, int input_slot,
            int output_slot) const {
    const std::string definitions =
        fmt::format("{}using Source = {};\n{}", shape_definition(segment.shape), source(segment), ending);
    // A training block works in step. In inference, four warps already use all of an SM's tensor cores.
    const int block_samples =
        kernel == "train" ? segment.shape.block_samples() : kWarpgroupWarps * segment.shape.warp_samples();
    return {segment,
            make_program(
                kernel, kernel + ".cu",
                (segment.shape.is_solo ? "#define WARPFUSE_WARPS_WORK_ALONE\n" : "") +
                    make_preamble("cuda/kernels/stages.cuh", definitions, layout_.precision, kind_.halves),
                segment.shared_bytes),
            input_slot, output_slot, block_samples};
  }

  /// `type` is what holds them in first order.
  std::string stored_inputs(const SegmentPlan& segment, std::string_view type) const {
    if (segment.first_layer == 0 && kind_.is_second_order) return "DualFeatures";
    return fmt::format("{}<{}>", type,
                       segment.first_layer > 0 ? segment.shape.inputs : tile_cols(layout_.encoding));
  }

  std::string sink(const SegmentPlan& segment) const {
    if (segment.first_layer == 0 && gives_input_gradient(layout_.encoding, kind_))
      return fmt::format("InputGradient<{}>", layout_.encoding.n_inputs);
    return stored_inputs(segment, "DeltaSink");
  }

  std::string source(const SegmentPlan& segment) const {
    if (segment.first_layer > 0 || kind_.is_second_order) return stored_inputs(segment, "StoredTiles");
    const EncodingLayout& encoding = layout_.encoding;
    std::vector<std::string> parts;
    const auto add = [&](int first_col, const std::string& type) {
      if (first_col < encoding.n_cols) parts.push_back(type);
    };
    const auto add_stored = [&](int first_col, int n_cols) {
      add(first_col,
          fmt::format("StoredTiles<{}, {}, {}>", tile_cols(encoding), first_col, first_col + n_cols));
    };
    for (const EncodingPart& part : encoding.parts) {
      if (part.grid() != nullptr && !is_fused_) {
        add_stored(part.first_col, part.n_features);
      } else {
        add(part.first_col, part_type(encoding, part, format_of(layout_, kind_)));
      }
    }
    for (const ReductionStep& step : encoding.reductions) add_stored(step.first_col, step.n_cols);
    for (const Padding& padding : encoding.paddings) add(padding.first_col, padding_type(padding));
    return fmt::format("Concatenation<{}>", fmt::join(parts, ", "));
  }

  std::string head(const SegmentShape& shape) const {
    if (!shape.ends_network()) return fmt::format("StoredDeltas<{}>", shape.outputs);
    if (kind_.is_second_order) return fmt::format("DualHead<{}>", outputs());
    return fmt::format("ObjectiveHead<{}, {}>", outputs(), objective_type(kind_));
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

bool can_fuse(const EncodingLayout& encoding) {
  int lookups = 0;
  for (const EncodingPart& part : encoding.parts) {
    const GridConfig* grid = part.grid();
    if (grid == nullptr) continue;
    if (grid->n_features_per_level == 1 || part.n_inputs > 4) return false;
    const int corners = grid->interpolation == Interpolation::kNearest ? 1 : 1 << part.n_inputs;
    lookups += 2 * corners * (ceil_div(part.first_col + part.n_features, 8) - part.first_col / 8);
  }
  return encoding.reductions.empty() && lookups <= kMaxFusedLookups;
}

std::optional<std::string> obstacle_to_fusing(const ModelLayout& layout, const cuda::Arch& arch,
                                              const PassKind& kind) {
  if (layout.precision == Precision::kFp32) return "its precision is fp32";
  if (working_precision(layout, arch) == Precision::kFp32) return fmt::format("sm_{} has no bf16", arch.sm);
  const std::optional<int> layer = oversized_layer({layout, arch}, kind.is_training,
                                                   kind.needs_feature_deltas(layout.encoding.n_params > 0));
  if (!layer) return std::nullopt;
  return fmt::format("a layer of {} inputs and {} outputs is too large to {} in one kernel on sm_{}",
                     layout.layers[*layer].cols, layout.layers[*layer].rows,
                     kind.is_training ? "train" : "run", arch.sm);
}

bool is_fused(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, Method method) {
  if (method == Method::kLayered) return false;
  const std::optional<std::string> obstacle = obstacle_to_fusing(layout, arch, kind);
  if (obstacle && method == Method::kFused)
    throw ConfigError(
        fmt::format("the network cannot be fused: {}; use the method auto or layered", *obstacle));
  return !obstacle;
}

FusedPlan::FusedPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind)
    : encoder(layout.encoding, format_of(layout, kind), arch, needs_of(layout.encoding, kind)) {
  const bool has_stage =
      kind.is_second_order || !encoder.grids.empty() || !layout.encoding.reductions.empty();
  if (!kind.is_second_order && can_fuse(layout.encoding)) fused = StepMaker(layout, arch, kind, true).steps();
  if (has_stage) gathered = StepMaker(layout, arch, kind, false).steps();
  if (kind.is_training && !kind.loss && layout.precision == Precision::kFp16) {
    unit_choosers = {unit_chooser_program("choose_delta_unit", kind.halves),
                     unit_chooser_program("choose_tangent_unit", kind.halves)};
  }

  if (has_stage || needs_of(layout.encoding, kind).input_gradient)
    feature_words = kind.is_second_order ? 2 * layout.encoding.n_work_cols : tile_cols(layout.encoding) / 2;
  hidden_words = kind.is_second_order ? padded_width(layout) : padded_width(layout) / 2;
  for (const std::vector<Step>* steps : {&fused, &gathered}) {
    for (const Step& step : *steps) hidden_slots = std::max(hidden_slots, step.input_slot + 1);
  }
  const int64_t sample_bytes = 4 * (feature_words + int64_t{hidden_slots} * hidden_words);
  chunk_samples = sample_bytes == 0
                      ? kMaxChunkWithoutWorkspace
                      : std::clamp<int64_t>(std::bit_floor<uint64_t>(kWorkspaceBytes / sample_bytes),
                                            kMinFusedChunk, EncoderPlan::kMaxChunk);
}

std::vector<cuda::Program> FusedPlan::all_programs() const {
  std::vector<cuda::Program> all;
  for (const Step& step : fused) all.push_back(step.program);
  for (const Step& step : gathered) all.push_back(step.program);
  std::ranges::copy(encoder.all_programs(), std::back_inserter(all));
  std::ranges::copy(unit_choosers, std::back_inserter(all));
  return all;
}

bool FusedPlan::prefers_fused(const PassKind& kind, int64_t n_samples) const {
  const int64_t limit = kind.is_training ? kMaxSamplesForFusedTraining : kMaxSamplesForFusedInference;
  return gathered.empty() || (!fused.empty() && n_samples <= limit);
}

Route plan_route(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind, bool is_fused,
                 const Occupancy& occupancy) {
  return StepMaker(layout, arch, kind, is_fused).route(occupancy);
}

}  // namespace warpfuse::field
