#include "field/bench/ceilings.h"

#include <cmath>

#include "field/cuda/kernels/ceilings.h"
#include "field/cuda/programs.h"
#include "field/formulas/activation.h"
#include "measure/ceilings.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

/// For each hidden neuron of a sample, in the forward pass and in the backward pass.
int special_functions(Activation activation, bool is_training) {
  using enum Activation;
  if (is_piecewise_linear(activation)) return 0;
  const bool slope_needs_one = activation == kSine || activation == kSoftplus || activation == kSquareplus;
  return (activation == kSoftplus ? 2 : 1) + (is_training && slope_needs_one ? 1 : 0);
}

/// How many of them so many uniform samples are expected to touch.
double touched_params(const ModelLayout& layout, double samples) {
  auto touched = static_cast<double>(layout.n_network_params);
  for (const EncodingPart& part : layout.encoding.parts) {
    const GridConfig* grid = part.grid();
    if (grid == nullptr) continue;
    const double lookups =
        samples * (grid->interpolation == Interpolation::kNearest ? 1 : 1 << part.n_inputs);
    for (const auto& level : part.levels) {
      const auto entries = static_cast<double>(level.n_entries);
      touched += -std::expm1(-lookups / entries) * entries * grid->n_features_per_level;
    }
  }
  return touched;
}

// Takes about a millisecond on an H100.
constexpr int kRounds = 1024;

/// The rounds that all its threads get through in a second.
double thread_rounds_per_s(const Stream& stream, const cuda::Program& program, int rounds) {
  cuda::Gpu& gpu = stream.device().gpu();
  const cuda::Kernel kernel = gpu.load(program);
  const int sm_count = gpu.info().sm_count;
  const Buffer<float> result(stream.device(), 1);
  const auto launch = [&] { kernel.launch(stream, sm_count, kProbeThreads, rounds, result.data()); };
  return double{kProbeThreads} * sm_count * rounds / measure::shortest_seconds(stream, launch);
}

double tensor_flops_per_s(const Stream& stream) {
  return kProbeWidth * kProbeWidth *
         thread_rounds_per_s(stream, ceiling_program("use_tensor_cores", kProbeSharedBytes), kRounds);
}

double special_functions_per_s(const Stream& stream) {
  return kProbeChains * thread_rounds_per_s(stream, ceiling_program("use_special_functions"), 8 * kRounds);
}

}  // namespace

double dense_flops(const ModelLayout& layout, bool is_training) {
  double flops = 0;
  for (int i = 0; i < std::ssize(layout.layers); ++i)
    flops += layout.product_flops(i) * (!is_training ? 1 : i == 0 ? 2 : 3);
  return flops;
}

void declare_demands(measure::Benchmark& benchmark, const ModelLayout& layout,
                     const OptimizerConfig& optimizer, bool is_training, int64_t batch) {
  const auto samples = static_cast<double>(batch);
  const NetworkConfig& network = layout.network;
  const int functions =
      special_functions(network.activation, is_training) * network.n_neurons * network.n_hidden_layers;
  benchmark.arithmetic = {"tensor cores", samples * dense_flops(layout, is_training), tensor_flops_per_s};
  // A pass reads a parameter's 16 bits. A step reads and writes it, its gradient and Adam's two moments.
  const int param_bytes = !is_training ? 2 : std::holds_alternative<AdamConfig>(optimizer.core) ? 32 : 16;
  benchmark.bytes = samples * 4 * (layout.encoding.n_inputs + layout.n_outputs) +
                    param_bytes * touched_params(layout, samples);
  benchmark.other_gpu_demands = {{"special functions", samples * functions, special_functions_per_s}};
}

}  // namespace warpfuse::field
