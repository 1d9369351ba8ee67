#include "linalg/ragged/cuda/convolution.h"

#include <fmt/core.h>

#include <utility>

#include "linalg/narrow_float.h"
#include "linalg/ragged/cuda/conv_tilings.h"
#include "linalg/ragged/cuda/program.h"

namespace warpfuse::ragged {
namespace {

constexpr int kOctetChannels = 8;
/// A last tile of columns loads whole, however few of them there are.
constexpr int kSpareWeights = 8 * kSlabChannels * kSlabChannels;

/// A lane's sums are two neighbouring columns in each eight. This makes them eight neighbouring channels.
int column_of(int channel) {
  const int in_slab = channel % kSlabChannels;
  return channel - in_slab + in_slab % 8 / 2 * 8 + in_slab / 8 * 2 + in_slab % 2;
}

}  // namespace

// For each slab of the input and each tap there is a slab of weights, with a row for each column of the sums.
std::vector<uint16_t> pack_weights(const ConvProblem& problem, std::span<const float> weights,
                                   std::span<const int> input_places, std::span<const int> sum_places) {
  const int taps = problem.size * problem.size;
  const int64_t slab_size = int64_t{problem.sum_slabs} * kSlabChannels * kSlabChannels;
  std::vector<uint16_t> packed(slab_size * problem.input_slabs * taps + kSpareWeights);
  std::vector<int> columns;
  for (const int place : sum_places) columns.push_back(column_of(place));
  std::vector<uint16_t> halves(columns.size());
  const float* next = weights.data();
  for (int tap = 0; tap < taps; ++tap) {
    for (const int input : input_places) {
      for (uint16_t& half : halves) half = linalg::F16Format::encode(*next++);
      uint16_t* const to = &packed[(input / kSlabChannels * taps + tap) * slab_size + input % kOctetChannels];
      for (size_t sum = 0; sum < columns.size(); ++sum)
        to[octet_offset(columns[sum], input / kOctetChannels) / sizeof(uint16_t)] = halves[sum];
    }
  }
  return packed;
}

cuda::Program conv_program(const ConvShape& shape) {
  const auto& [warps, strips, tile_slabs, step_slabs, blocks_per_sm, splits, keeps_weights, weight_stages,
               input_stages] = static_cast<const ConvTiling&>(shape);
  const auto& [normalizes, rotates, is_gated, adds_image_bias, adds_residual, stores_raw, stores_activated,
               activation] = shape.epilogue;
  const std::string definitions = fmt::format(
      "constexpr ConvShape kShape{{{{{},  {}, {}, {}, {}, {}, {}, {}, {}}}, {}, {}, {},\n"
      "  {{{}, {}, {}, {}, {}, {}, {}, linalg::Activation{{{}}}}}}};\n#define WARPFUSE_CLUSTER {}\n",
      warps, strips, tile_slabs, step_slabs, blocks_per_sm, splits, keeps_weights, weight_stages,
      input_stages, shape.is_hopper, shape.size, shape.halo, normalizes, rotates, is_gated, adds_image_bias,
      adds_residual, stores_raw, stores_activated, static_cast<int>(activation),
      shape.splits > 1 ? fmt::format("__cluster_dims__({})", shape.splits) : "");
  return make_program(shape.is_hopper ? "hopper_conv" : "portable_conv", "conv_shape.h", definitions,
                      shape.shared_bytes());
}

Convolution::Convolution(cuda::Kernel kernel, const ConvProblem& problem, const ConvShape& shape,
                         int most_rows, int sm_count)
    : kernel_(std::move(kernel)),
      problem_(problem),
      threads_(shape.threads()),
      blocks_(block_count(problem, shape, most_rows, sm_count)),
      work_{.flops = 2.0 * most_rows * shape.taps() * problem.input_slabs * problem.sum_slabs *
                     kSlabChannels * kSlabChannels,
            .bytes = 1.0 * most_rows * (problem.input_slabs + problem.sum_slabs) * kRowBytes,
            .pieces = int64_t{tile_count(problem, shape, most_rows)} * shape.splits} {}

void Convolution::launch(const Stream& stream, ConvArguments arguments) const {
  arguments.input_slabs = problem_.input_slabs;
  arguments.sum_slabs = problem_.sum_slabs;
  kernel_.doing([&] { return work_; }).launch(stream, blocks_, threads_, arguments);
}

}  // namespace warpfuse::ragged
