#include "field/cuda/layered_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"
#include "field/formulas/activation.h"
#include "linalg/cuda/forecast.h"
#include "linalg/cuda/programs.h"

namespace warpfuse::field {
namespace {

using linalg::Type;

constexpr int64_t kMinLayeredChunk = 128;
constexpr int64_t kMaxChunk = 1 << 18;
// Of 16-bit numbers.
constexpr int64_t kLine = linalg::kLineBytes / 2;
// Tiles must not depend on the GPU, since they can be compiled where there is none.
constexpr int kTypicalSmCount = 132;

// Tangents have no bound that 16 bits could rely on.
FeatureType layered_feature_type(const PassKind& kind, Precision precision) {
  if (kind.is_second_order) return FeatureType::kDuals;
  return precision == Precision::kFp32 ? FeatureType::kFloats : FeatureType::kHalves;
}

Type product_type(const EncodingFormat& format) {
  if (format.features != FeatureType::kHalves) return Type::kF32;
  return format.precision == Precision::kBf16 ? Type::kBf16 : Type::kF16;
}

std::vector<cuda::Program> end_programs(const LayeredPlan& plan) {
  const PassKind& kind = plan.kind;
  const std::string preamble = make_preamble(
      "cuda/kernels/layered_ends.cuh",
      fmt::format("using Stored = {};\nconstexpr auto kActivation = {};\nusing Objective = {};\n",
                  plain_type(plan.format.features), enum_value("Activation", plan.network.output_activation),
                  objective_type(kind)),
      plan.format.precision, kind.halves);
  std::vector<cuda::Program> programs;
  for (const char* kernel : {"copy_weights", "write_outputs", "find_deltas"})
    programs.push_back(make_program(kernel, "layered_ends.cu", preamble));
  if (kind.is_training && !kind.loss && plan.type == Type::kF16)
    programs.push_back(unit_chooser_program("choose_delta_unit", kind.halves));
  return programs;
}

}  // namespace

LayeredPlan::LayeredPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind)
    : kind(kind),
      network(layout.network),
      format{layered_feature_type(kind, working_precision(layout, arch)), working_precision(layout, arch),
             layout.n_network_params, layout.deterministic, kind.halves},
      type(product_type(format)),
      encoder(layout.encoding, format, arch, {true, kind.param_gradient(), kind.input_gradient}),
      feature_rows(layout.encoding.n_work_cols),
      layers(layout.layers),
      programs(end_programs(*this)) {
  layers.back().rows = layout.n_outputs;
  choose_multipliers(arch);
}

void LayeredPlan::choose_multipliers(const cuda::Arch& arch) {
  std::map<std::pair<linalg::Problem, std::string>, int> known;
  multiplier_of.resize(layers.size());
  for (int layer = 0; layer <= last(); ++layer) {
    for (const Role role : {kForward, kBackward, kWeightGradient, kBiasGradient}) {
      if (!needs(role, layer)) continue;
      // With its padding, a row of weights is whole chunks, and needs no further copy.
      linalg::Problem largest = problem(role, layer, chunk_samples());
      if (role == kForward) largest.k = round_up(layers[layer].cols, kProductMultiple);
      if (role == kBackward) largest.m = round_up(layers[layer].cols, kProductMultiple);
      const std::optional<linalg::CustomEpilogue> custom = epilogue(role, layer);
      const auto [place, is_new] = known.try_emplace({largest, custom ? custom->type : ""}, known.size());
      multiplier_of[layer][role] = place->second;
      if (!is_new) continue;
      const linalg::Route route(arch, largest, custom);
      multipliers.push_back({route, linalg::ranked_tilings(route, kTypicalSmCount).front()});
    }
  }
}

std::vector<cuda::Program> LayeredPlan::all_programs() const {
  std::vector<cuda::Program> all = programs;
  std::ranges::copy(encoder.all_programs(), std::back_inserter(all));
  for (const auto& [route, tiling] : multipliers)
    std::ranges::copy(linalg::ProductPrograms(route, tiling).all(), std::back_inserter(all));
  return all;
}

bool LayeredPlan::needs(Role role, int layer) const {
  if (role == kForward) return true;
  if (role != kBackward) return kind.param_gradient() && (role == kWeightGradient || network.bias);
  return kind.is_training && (layer > 0 || kind.needs_feature_deltas(!encoder.grids.empty()));
}

linalg::Problem LayeredPlan::problem(Role role, int layer, int64_t n_samples) const {
  const auto [rows, cols, first_param, first_bias] = layers[layer];
  const int64_t floats_per_number = kind.is_second_order ? 2 : 1;
  const int64_t length = round_up<int64_t>(n_samples, kProductMultiple) * floats_per_number;
  const int64_t stride = row_stride(n_samples) * floats_per_number;
  const auto by_rows = [](Type type, int64_t pitch) { return linalg::Layout{type, 0, pitch, 1, true}; };
  const auto by_cols = [](Type type, int64_t pitch) { return linalg::Layout{type, 0, 1, pitch, true}; };

  linalg::Problem problem{.n = length, .b = by_cols(type, stride), .d = by_rows(type, stride)};
  if (role == kForward) {
    problem.m = rows;
    problem.k = cols;
    problem.a = by_rows(type, weight_pitch(layer));
    if (layer == last()) problem.d.type = Type::kF32;
    if (layer < last() && keeps_slopes()) problem.terms[linalg::kScale] = problem.d;
    if (network.bias) problem.terms[linalg::kBias] = linalg::Layout{.row_stride = 1};
  } else if (role == kBackward) {
    problem.m = cols;
    problem.k = rows;
    problem.a = by_cols(type, weight_pitch(layer));
    problem.terms[linalg::kScale] = problem.d;
  } else {
    // gradient += unit * deltas * inputs^T, where a bias's input is 1.
    problem.m = rows;
    problem.n = role == kWeightGradient ? cols : 1;
    problem.k = length;
    problem.a = problem.b = by_rows(type, stride);
    problem.d = by_rows(Type::kF32, problem.n);
    problem.d.is_aligned = role == kWeightGradient && first_param % 4 == 0;
    problem.terms[linalg::kScale] = linalg::Layout{};
    problem.terms[linalg::kAddend] = problem.d;
  }
  return problem;
}

std::optional<linalg::CustomEpilogue> LayeredPlan::epilogue(Role role, int layer) const {
  if (role != kForward && role != kBackward) return std::nullopt;
  const bool is_hidden = role == kForward ? layer < last() : layer > 0;
  const std::string common =
      fmt::format("{}, kShape.d_type, {}",
                  enum_value("field::Activation", is_hidden ? network.activation : Activation::kNone),
                  kind.is_second_order);
  return linalg::CustomEpilogue{
      "field/cuda/kernels/layer_epilogues.cuh",
      role == kForward
          ? fmt::format("field::LayerForward<{}, {}, {}>", common, network.bias, is_hidden && keeps_slopes())
          : fmt::format("field::LayerBackward<{}, {}>", common, !is_hidden),
      kernel_files()};
}

bool LayeredPlan::keeps_slopes() const {
  return kind.is_training && !is_piecewise_linear(network.activation);
}

int64_t LayeredPlan::hidden_rows(int n_layers) const {
  return int64_t{keeps_slopes() ? 2 : 1} * n_layers * layers.front().rows;
}

int64_t LayeredPlan::inputs_row(int layer) const { return layer > 0 ? outputs_row(layer - 1) : 0; }

int64_t LayeredPlan::outputs_row(int layer) const {
  const int place = kind.is_training ? layer : layer < last() ? layer % 2 : std::min(layer, 2);
  return feature_rows + hidden_rows(place);
}

int64_t LayeredPlan::deltas_row(int layer) const {
  if (layer < 0) return 0;
  const int arrays_before = layer < last() ? int{keeps_slopes()} : type == Type::kF32 ? 1 : 2;
  return outputs_row(layer) + int64_t{arrays_before} * layers[layer].rows;
}

int64_t LayeredPlan::n_rows() const {
  return deltas_row(last()) + (kind.is_training ? layers.back().rows : 0) + int{needs(kBiasGradient, 0)};
}

int64_t LayeredPlan::row_stride(int64_t n_samples) {
  // Rows a power of two apart would compete for the same sets of the cache.
  return round_up<int64_t>(n_samples, kElementwiseThreads) + kLine;
}

int64_t LayeredPlan::chunk_samples() const {
  const int64_t room = kWorkspaceBytes - (kind.param_gradient() ? linalg::kMaxSplitBytes : 0);
  const uint64_t fitting = room / (n_rows() * feature_bytes(format.features));
  return std::clamp(static_cast<int64_t>(std::bit_floor(fitting)), kMinLayeredChunk, kMaxChunk);
}

int64_t LayeredPlan::first_weight(int layer) const {
  if (layer == 0) return 0;
  const int64_t rows = layers.front().rows;
  return rows * (weight_pitch(0) + (layer - 1) * weight_pitch(1));
}

int64_t LayeredPlan::weight_pitch(int layer) const {
  return layer == 0 ? layers.front().cols : round_up<int64_t>(layers.front().rows, kLine);
}

}  // namespace warpfuse::field
