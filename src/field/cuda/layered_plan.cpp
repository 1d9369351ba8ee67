#include "field/cuda/layered_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kMinChunk = 128;
constexpr int64_t kMaxChunk = 1 << 18;

FeatureType feature_type(const PassKind& kind) {
  return kind.is_second_order ? FeatureType::kDuals : FeatureType::kFloats;
}

EncodingNeeds needs_of(const PassKind& kind) { return {true, kind.param_gradient(), kind.input_gradient}; }

std::string definitions(const PassKind& kind, Activation activation) {
  return fmt::format("using Number = {};\nconstexpr auto kActivation = {};\n",
                     kind.is_second_order ? "Dual<float>" : "float", enum_value("Activation", activation));
}

std::vector<cuda::Program> head_programs(const PassKind& kind, Activation activation, Precision precision) {
  const std::string preamble = make_preamble(
      "cuda/kernels/layered_head.cuh",
      fmt::format("{}using Objective = {};\n", definitions(kind, activation), objective_type(kind)),
      precision, kind.halves);
  return {make_program("write_outputs", "layered_head.cu", preamble),
          make_program("find_deltas", "layered_head.cu", preamble)};
}

}  // namespace

LayeredPlan::LayeredPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind)
    : kind(kind),
      format{feature_type(kind), working_precision(layout, arch), layout.n_network_params,
             layout.deterministic, kind.halves},
      encoder(layout.encoding, format, arch, needs_of(kind)),
      feature_rows(layout.encoding.n_work_cols),
      layers(layout.layers),
      has_biases(layout.network.bias),
      programs(head_programs(kind, layout.network.output_activation, format.precision)) {
  layers.back().rows = layout.n_outputs;
  const bool is_tf32 = arch.sm >= 80 && layout.precision != Precision::kFp32;
  const std::string preamble = make_preamble(
      "formulas/activation.h",
      fmt::format("{}constexpr bool kTf32 = {};\n", definitions(kind, layout.network.activation), is_tf32));
  for (const char* kernel : {"layer_forward", "layer_backward", "layer_gradient"}) {
    programs.push_back(make_program(kernel, "layer.cu", preamble));
  }
}

std::vector<cuda::Program> LayeredPlan::all_programs() const {
  std::vector<cuda::Program> all = programs;
  std::ranges::copy(encoder.all_programs(), std::back_inserter(all));
  return all;
}

int64_t LayeredPlan::sums_row(int layer) const {
  return feature_rows + int64_t{kind.is_training ? 2 * layer : std::min(layer, 2)} * layers.front().rows;
}

int64_t LayeredPlan::activations_row(int layer) const {
  return feature_rows + int64_t{kind.is_training ? 2 * layer + 1 : layer % 2} * layers.front().rows;
}

int64_t LayeredPlan::n_rows() const {
  return sums_row(static_cast<int>(layers.size()) - 1) + layers.back().rows;
}

int64_t LayeredPlan::chunk_samples() const {
  const uint64_t fitting = kWorkspaceBytes / (n_rows() * floats_per_number() * sizeof(float));
  return std::clamp(static_cast<int64_t>(std::bit_floor(fitting)), kMinChunk, kMaxChunk);
}

}  // namespace warpfuse::field
