#include "warpfuse/go/model.h"

namespace warpfuse::go {
namespace {

struct Census {
  /// Those used at every point, and those used once for each board.
  int64_t point_weights = 0;
  int64_t board_weights = 0;
  int64_t products_per_pair_of_points = 0;
  bool has_nesting = false;

  void add_per_point(const auto&... layers) { point_weights += (std::ssize(layers.weights) + ...); }
  void add_per_board(const auto&... layers) { board_weights += (std::ssize(layers.weights) + ...); }

  void add(const Pooling& pooling) {
    add_per_point(pooling.convolution);
    add_per_board(pooling.to_bias);
  }

  void add(const ConvolutionBlock& block) {
    add_per_point(block.first, block.second);
    if (block.pooling) add(*block.pooling);
  }

  void add(const NestedBlock& block) {
    has_nesting = true;
    add_per_point(block.down, block.up);
    add(block.blocks);
  }

  void add(const AttentionBlock& block) {
    add_per_point(block.query, block.key, block.value, block.output);
    products_per_pair_of_points += block.query.outputs + block.output.inputs;
  }

  void add(const SwiGluBlock& block) { add_per_point(block.gate, block.value, block.output); }

  void add(const std::vector<Block>& blocks) {
    for (const Block& block : blocks)
      std::visit([this](const auto& layers) { this->add(layers); }, block.layers);
  }

  const char* family() const {
    if (products_per_pair_of_points > 0) return has_nesting ? "nested transformer" : "transformer";
    return has_nesting ? "nested bottleneck" : "convolutional";
  }
};

}  // namespace

ModelSummary summarize(const Model& model, int points) {
  const auto& [header, trunk, policy, value] = model;
  Census census;
  census.add(trunk.blocks);
  census.add(policy.pooling);
  census.add_per_point(trunk.stem, policy.convolution, policy.to_points, value.convolution,
                       value.to_ownership);
  census.add_per_board(trunk.from_globals, policy.to_pass, value.hidden.matrix, value.to_outcomes.matrix,
                       value.to_score.matrix);
  if (policy.pass_hidden) census.add_per_board(policy.pass_hidden->matrix);

  const int64_t products_per_point = census.point_weights + census.products_per_pair_of_points * points;
  return {.family = census.family(),
          .weights = census.point_weights + census.board_weights,
          .flops = 2 * (products_per_point * points + census.board_weights)};
}

}  // namespace warpfuse::go
