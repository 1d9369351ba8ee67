#include "texture/cpu/filters.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "texture/cpu/filters.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::texture::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kBlockTexels>;
using Vector = hn::Vec<Tag>;
constexpr int kLanes = hn::MaxLanes(Tag());

/// Counted from the strip's first.
constexpr int node_of(int block, int corner) { return corner / 2 * kNodesAcross + block + corner % 2; }

void forward(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns inputs) {
  const Tag tag;
  for (int input = 0; input < shape.inputs(); ++input, taps += kInputTaps) {
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
#pragma GCC unroll 4
      for (int block = 0; block < kBlocksAcross; ++block) {
        Vector sum = hn::Zero(tag);
#pragma GCC unroll 4
        for (int corner = 0; corner < kCorners; ++corner) {
          const Vector value = hn::Set(tag, nodes[strip * kNodesAcross + node_of(block, corner)][input]);
          sum = hn::MulAdd(value, hn::LoadU(tag, &taps[corner * kBlockTexels + lane]), sum);
        }
        hn::StoreU(sum, tag, &inputs[input].values[block * kBlockTexels + lane]);
      }
    }
  }
}

void backward(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns deltas,
              float* d_taps, float* d_nodes) {
  const Tag tag;
  const int first_node = strip * kNodesAcross;
  for (int input = 0; input < shape.inputs(); ++input, taps += kInputTaps, d_taps += kInputTaps) {
    Vector node_sums[2 * kNodesAcross];
    for (Vector& sum : node_sums) sum = hn::Zero(tag);
    for (int lane = 0; lane < kBlockTexels; lane += kLanes) {
#pragma GCC unroll 4
      for (int corner = 0; corner < kCorners; ++corner) {
        const int own = corner * kBlockTexels + lane;
        Vector tap_sum = hn::LoadU(tag, d_taps + own);
#pragma GCC unroll 4
        for (int block = 0; block < kBlocksAcross; ++block) {
          const int node = node_of(block, corner);
          const Vector delta = hn::LoadU(tag, &deltas[input].values[block * kBlockTexels + lane]);
          tap_sum = hn::MulAdd(delta, hn::Set(tag, nodes[first_node + node][input]), tap_sum);
          node_sums[node] = hn::MulAdd(delta, hn::LoadU(tag, taps + own), node_sums[node]);
        }
        hn::StoreU(tap_sum, tag, d_taps + own);
      }
    }
#pragma GCC unroll 10
    for (int node = 0; node < 2 * kNodesAcross; ++node)
      d_nodes[(first_node + node) * shape.inputs() + input] +=
          hn::GetLane(hn::SumOfLanes(tag, node_sums[node]));
  }
}

}  // namespace
}  // namespace warpfuse::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::texture {

HWY_EXPORT(forward);
HWY_EXPORT(backward);

void fill_node(Shape shape, const std::array<const float*, kCorners>& coarse, const float* fine, int x, int y,
               float* inputs) {
  std::fill_n(inputs, kCoarseFeatures, 0.0F);
  for (int corner = 0; corner < kCorners; ++corner) {
    for (int i = 0; i < kCoarseFeatures; ++i) inputs[i] += corner_share(corner, x, y) * coarse[corner][i];
  }
  std::copy_n(fine, shape.repeats, std::copy_n(fine, shape.fine, inputs + kCoarseFeatures));
}

void filter_strip(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns inputs) {
  HWY_DYNAMIC_DISPATCH(forward)(shape, taps, nodes, strip, inputs);
}

void filter_strip_back(Shape shape, const float* taps, const Nodes& nodes, int strip, field::Columns deltas,
                       float* d_taps, float* d_nodes) {
  HWY_DYNAMIC_DISPATCH(backward)(shape, taps, nodes, strip, deltas, d_taps, d_nodes);
}

field::ModelLayout network_layout(Shape shape, int channels) {
  const field::Config config{
      .encoding = field::IdentityConfig{},
      .network = {.n_neurons = shape.width, .n_hidden_layers = kLayers - 1, .bias = true},
      .loss = field::Loss::kL2};
  field::ModelLayout layout(config, shape.inputs(), channels);
  layout.linear_neurons = kLinearNeurons;
  return layout;
}

}  // namespace warpfuse::texture
#endif
