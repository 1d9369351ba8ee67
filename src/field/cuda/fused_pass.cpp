#include "field/cuda/fused_pass.h"

#include <algorithm>
#include <bit>

#include "field/cuda/delta_unit.h"
#include "field/cuda/encoder.h"
#include "field/cuda/fused_tuning.h"
#include "field/cuda/kernels/gradient_split.h"
#include "field/cuda/part_sums.h"
#include "field/cuda/working_layout.h"
#include "measure/tuning_store.h"

namespace warpfuse::field {
namespace {

std::vector<Tuning> tunings_of(const Device& device, const ModelLayout& layout, const PassKind& kind,
                               const FusedPlan& plan) {
  if (!is_tunable(layout, kind)) return {};
  return measure::tunings_for(device, fused_search_space(device, layout, kind, plan, 1));
}

class FusedPass final : public Pass {
 public:
  FusedPass(const Device& device, const ModelLayout& layout, const PassKind& kind)
      : layout_(layout),
        kind_(kind),
        sm_count_(device.gpu().info().sm_count),
        plan_(layout, device.gpu().arch(), kind),
        tunings_(tunings_of(device, layout, kind, plan_)),
        routes_(load_routes(device.gpu())),
        unit_choosers_(device.gpu().load(plan_.unit_choosers)),
        encoder_(device, plan_.encoder),
        sums_(device, kind.param_gradient() && layout.deterministic, largest_sums()) {}

 private:
  struct LoadedRoute : Route {
    std::vector<cuda::Kernel> kernels;
  };
  // The first routes. One for each tuning follows.
  enum { kFusedRoute, kGatheredRoute, kFirstTunedRoute };

  /// All at once, so that they compile in parallel, and no later batch size has to.
  std::vector<LoadedRoute> load_routes(cuda::Gpu& gpu) const {
    std::vector<LoadedRoute> routes = {{{true, plan_.fused}}, {{false, plan_.gathered}}};
    std::vector<cuda::Program> programs = plan_.all_programs();
    for (const Tuning& tuning : tunings_) {
      routes.push_back({tuning.settings.empty()
                            ? Route{}
                            : route_for(layout_, gpu.arch(), kind_, plan_, tuning.settings)});
      std::ranges::transform(routes.back().steps, std::back_inserter(programs), &Step::program);
    }
    gpu.load(programs);
    for (LoadedRoute& route : routes) {
      for (const Step& step : route.steps) route.kernels.push_back(gpu.load(step.program));
    }
    return routes;
  }

  const LoadedRoute& route_of(int64_t n_samples, bool saves_features) const {
    const bool may_fuse = !saves_features || plan_.gathered.empty();
    if (const Tuning* tuning = measure::nearest(tunings_, n_samples)) {
      const LoadedRoute& tuned = routes_[kFirstTunedRoute + (tuning - tunings_.data())];
      if (may_fuse || !tuned.is_fused) return tuned;
    }
    return routes_[may_fuse && plan_.prefers_fused(kind_, n_samples) ? kFusedRoute : kGatheredRoute];
  }

  struct Memory {
    void* part_sums;
    void* grid_sums;
    float* chosen_units;
    uint32_t* features;  ///< or in second order their Duals; later their deltas
    int64_t feature_stride;
    uint32_t* hidden;
    int64_t slot_words;

    float* duals() const { return reinterpret_cast<float*>(features); }
  };

  int64_t chunk_samples() const override { return plan_.chunk_samples; }
  int64_t sums_bytes() const override { return sums_.bytes() + encoder_.sums_bytes(); }

  int64_t bytes_for(int64_t n_samples, bool saves_features) const override {
    Arena arena;
    lay_out(arena, n_samples, saves_features);
    return arena.used_bytes();
  }

  Memory lay_out(Arena& arena, int64_t n_samples, bool saves_features) const {
    const int64_t feature_stride = capacity(n_samples) + kRowPadding;
    const int64_t slot_words = capacity(n_samples) * plan_.hidden_words;
    const bool holds_features = kind_.is_training || !saves_features;
    return {.part_sums = arena.take<std::byte>(sums_.bytes()),
            .grid_sums = arena.take<std::byte>(encoder_.sums_bytes()),
            .chosen_units = arena.take<float>(std::ssize(plan_.unit_choosers)),
            .features = arena.take<uint32_t>(holds_features ? feature_stride * plan_.feature_words : 0),
            .feature_stride = feature_stride,
            .hidden = arena.take<uint32_t>(plan_.hidden_slots * slot_words),
            .slot_words = slot_words};
  }

  void run_chunk(const Stream& stream, const Parameters& params, const Batch& chunk,
                 Arena workspace) const override {
    const int64_t n_samples = chunk.input.rows();
    const bool saves_features = chunk.saved_features.data != nullptr;
    const Memory memory = lay_out(workspace, n_samples, saves_features);
    const LoadedRoute& route = route_of(n_samples, saves_features);

    HeadArguments head = chunk.head();
    zero_memory(stream, memory.chosen_units, 4 * std::ssize(plan_.unit_choosers));
    if (!route.is_fused && !(saves_features && kind_.is_training))
      encoder_.encode(stream, params.encoding(chunk), {features(chunk, memory), memory.feature_stride});
    if (!plan_.unit_choosers.empty()) choose_units(stream, memory, head);

    const cuda::Kernel* kernel = route.kernels.data();
    for (const Step& step : route.steps) {
      const SumShape shape = sum_shape(step, network_rows(chunk));
      sums_.add(stream, memory.part_sums, step.trains ? totals(step, chunk) : GradientSums{}, shape,
                [&](const GradientSums& sums) {
                  head.sums = sums;
                  kernel->doing([&] { return work_of(step, route.is_fused, network_rows(chunk)); })
                      .launch(stream, shape.n_parts, threads_of(step, network_rows(chunk), shape.n_parts),
                              arguments(step, params, chunk, memory, head));
                });
      ++kernel;
    }
    if (!kind_.is_training) return;
    encoder_.backward(stream, params.encoding(chunk), {memory.features, memory.feature_stride},
                      kind_.is_second_order ? DeltaUnit{} : head.unit,
                      chunk.gradient(layout_.n_network_params), chunk.d_input, memory.grid_sums);
  }

  static uint32_t* features(const Batch& chunk, const Memory& memory) {
    return chunk.saved_features.data != nullptr ? chunk.saved_features.data : memory.features;
  }

  void choose_units(const Stream& stream, const Memory& memory, HeadArguments& head) const {
    head.unit = choose_unit(stream, unit_choosers_[0], sm_count_, head.target, memory.chosen_units,
                            largest_delta(layout_.network.output_activation));
    if (!kind_.is_second_order) return;
    const MatrixView<const float> tangents{
        memory.duals() + 1, {layout_.encoding.n_cols, head.target.rows()}, {2 * memory.feature_stride, 2}};
    head.tangent_unit =
        choose_unit(stream, unit_choosers_[1], sm_count_, tangents, memory.chosen_units + 1, 2);
  }

  SegmentArguments arguments(const Step& step, const Parameters& params, const Batch& chunk,
                             const Memory& memory, const HeadArguments& head) const {
    const auto slot = [&](int number) {
      return number == kFeatureSlot ? memory.features : memory.hidden + number * memory.slot_words;
    };
    return {
        .n_samples = static_cast<int>(network_rows(chunk)),
        .weights = params.working + working_offset(layout_, step.segment.first_layer),
        .biases = params.master + layout_.layers[step.segment.first_layer].first_bias,
        .encoding = params.encoding(chunk),
        .stored_inputs = step.input_slot == kFeatureSlot ? features(chunk, memory) : slot(step.input_slot),
        .input_deltas = slot(step.input_slot),
        .stored_outputs = slot(step.output_slot),
        .slot_words = memory.slot_words,
        .duals = memory.duals(),
        .dual_stride = static_cast<int>(memory.feature_stride),
        .last_first = step.last_first,
        .head = head,
        .d_input = chunk.d_input.as<InputElement>()};
  }

  GradientSums totals(const Step& step, const Batch& chunk) const {
    const Layer& first = layout_.layers[step.segment.first_layer];
    return {.weights = chunk.gradient(first.first_param),
            .biases = layout_.network.bias ? chunk.gradient(first.first_bias) : nullptr,
            .loss = step.segment.shape.ends_network() ? chunk.loss : nullptr};
  }

  /// Its parts are blocks: as few as finish in the same number of rounds, since each loads all the weights
  /// and adds a whole gradient.
  SumShape sum_shape(const Step& step, int64_t n_samples) const {
    const int64_t pieces = ceil_div<int64_t>(n_samples, step.block_samples);
    SumShape shape{.n_parts = ceil_div(pieces, ceil_div(pieces, resident_blocks(step)))};
    for (const Layer& layer :
         std::span(layout_.layers).subspan(step.segment.first_layer, step.segment.shape.n_layers)) {
      shape.n_weights += int64_t{layer.rows} * layer.cols;
      shape.n_biases += layout_.network.bias ? layer.rows : 0;
    }
    return shape;
  }

  /// In inference, likewise, as few warpgroups as finish in the same number of turns. Idle ones cost an H100
  /// up to half a microsecond, though fewer than three are slow to load the weights.
  static int threads_of(const Step& step, int64_t n_samples, int64_t blocks) {
    constexpr int64_t kFewestGroups = 3;
    const SegmentShape& shape = step.segment.shape;
    const int64_t groups = shape.warps / kWarpgroupWarps;
    if (step.trains || groups <= kFewestGroups) return shape.threads();
    const int64_t pieces = ceil_div(n_samples, blocks * step.block_samples);
    const int64_t needed = std::max(kFewestGroups, ceil_div(pieces, ceil_div(pieces, groups)));
    return static_cast<int>(shape.threads() / groups * needed);
  }

  int64_t largest_sums() const {
    int64_t floats = 0;
    for (const Route& route : routes_) {
      for (const Step& step : route.steps) {
        if (step.trains) floats = std::max(floats, resident_blocks(step) * sum_shape(step, 1).stride());
      }
    }
    return floats;
  }

  cuda::KernelWork work_of(const Step& step, bool is_fused, int64_t n_rows) const {
    const auto& [first, shape, shared_bytes, checkpoints] = step.segment;
    double flops = 0;
    for (int layer = 0; layer < shape.n_layers; ++layer) {
      const bool goes_forward =
          !step.trains || layer + 1 < shape.n_layers || shape.trains_last_layer_forward();
      const bool goes_back = step.trains && (layer > 0 || shape.needs_input_deltas);
      flops += layout_.product_flops(first + layer) *
               (int{goes_forward} + int{goes_back} + int{shape.sums_gradients});
    }
    const int input_bytes = first == 0 && is_fused ? 4 * layout_.encoding.n_inputs : 2 * shape.inputs;
    const int output_bytes = shape.ends_network()
                                 ? 4 * layout_.n_outputs
                                 : 2 * shape.outputs * std::max(1, std::popcount(checkpoints));
    const int delta_bytes = shape.needs_input_deltas ? 2 * shape.inputs : 0;
    const auto rows = static_cast<double>(n_rows);
    return {rows * flops, rows * (input_bytes + output_bytes + delta_bytes),
            ceil_div<int64_t>(n_rows, shape.block_samples())};
  }

  int64_t resident_blocks(const Step& step) const {
    return int64_t{sm_count_} * step.segment.shape.blocks_per_sm;
  }
  int64_t network_rows(const Batch& chunk) const {
    return chunk.input.rows() * (kind_.is_second_order ? 2 : 1);
  }

  const ModelLayout& layout_;
  PassKind kind_;
  int sm_count_;
  FusedPlan plan_;
  std::vector<Tuning> tunings_;
  std::vector<LoadedRoute> routes_;
  std::vector<cuda::Kernel> unit_choosers_;
  CudaEncoder encoder_;
  PartSums sums_;
};

}  // namespace

bool is_worth_saving_features(const EncodingLayout& encoding, int64_t n_samples) {
  return n_samples > kMaxSamplesForFusedInference || !can_fuse(encoding);
}

std::unique_ptr<Pass> make_fused_pass(const Device& device, const ModelLayout& layout, const PassKind& kind) {
  return std::make_unique<FusedPass>(device, layout, kind);
}

}  // namespace warpfuse::field
