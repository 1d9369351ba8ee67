// Attention and RMS normalisation.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "go/net/cpu/layer.h"
#include "linalg/cpu/attention.h"

namespace warpfuse::go {
namespace {

class AttendLayer final : public Layer {
 public:
  explicit AttendLayer(const Attend& step) : step_(step) {}

  Needs needs(int64_t /*tiles*/) const override {
    const HeadLayout& heads = step_.heads;
    return {.scratch_floats = linalg::attention_scratch_floats(kMaxPoints, heads.key_size, heads.value_size)};
  }

  void run(Pass& pass) const override {
    const int64_t query_heads = step_.heads.query_heads;
    const int64_t heads = std::ssize(pass.group.boards) * query_heads;
    // Each part of a head copies its keys and values, so heads are cut only to even out the threads' shares.
    constexpr int64_t kMostParts = 6;
    const int64_t parts = std::min(pass.team_size / std::gcd(heads, pass.team_size), kMostParts);
    pass.member.share(heads * parts, [&](int64_t task) {
      linalg::AttentionHead head = head_of(pass, task / parts / query_heads, task / parts % query_heads);
      const int64_t points = head.queries.rows();
      const int64_t size = padded(ceil_div(points, parts));
      const int64_t first = task % parts * size;
      if (first >= points) return;
      head.queries = head.queries.slice(0, first, std::min(size, points - first));
      head.output = head.output.slice(0, first, head.queries.rows());
      linalg::attend(head, pass.scratch);
    });
  }

 private:
  linalg::AttentionHead head_of(const Pass& pass, int64_t board, int64_t head) const {
    const auto [query_heads, key_heads, key_size, value_size] = step_.heads;
    const int64_t key_head = head / (query_heads / key_heads);
    const Rows input = pass.board_rows(step_.input, board);
    return {
        .queries = input.slice(1, head * key_size, key_size),
        .keys = input.slice(1, (query_heads + key_head) * key_size, key_size),
        .values = input.slice(1, (query_heads + key_heads) * key_size + key_head * value_size, value_size),
        .output = pass.board_rows(step_.output, board).slice(1, head * value_size, value_size)};
  }

  Attend step_;
};

class NormalizeLayer final : public Layer {
 public:
  explicit NormalizeLayer(const Normalize& step)
      : input_(step.input),
        epsilon_(step.epsilon),
        spans_board_(step.spans_board),
        affine_(step.affine, step.input.channels),
        output_(step.output) {}

  Needs needs(int64_t /*tiles*/) const override {
    return {.scratch_floats = std::max<int64_t>(kMaxPoints, Pass::kMostRows)};
  }

  void run(Pass& pass) const override {
    if (spans_board_) {
      pass.share_boards(
          [&](int64_t board) { normalize(pass, pass.group.starts[board], pass.group.points_of(board)); });
    } else {
      pass.share_points([&](int64_t first, int64_t count) { normalize(pass, first, count); });
    }
  }

 private:
  void normalize(const Pass& pass, int64_t first, int64_t count) const {
    const Rows input = pass.rows(input_, first, count);
    const Rows output = pass.rows(output_, first, count);
    const std::span factors(pass.scratch, count);
    mean_squares(input, factors.data());
    if (spans_board_) {
      const double sum = std::accumulate(factors.begin(), factors.end(), 0.0);
      std::ranges::fill(factors, static_cast<float>(sum / static_cast<double>(count)));
    }
    for (float& factor : factors) factor = 1 / std::sqrt(factor + epsilon_);
    scale_rows(input, factors.data(), output);
    apply_affine(affine_, 0, output, output);
  }

  Tensor input_;
  float epsilon_;
  bool spans_board_;
  PaddedAffine affine_;
  Tensor output_;
};

}  // namespace

std::unique_ptr<Layer> make_layer(const Attend& step) { return std::make_unique<AttendLayer>(step); }

std::unique_ptr<Layer> make_layer(const Normalize& step) { return std::make_unique<NormalizeLayer>(step); }

}  // namespace warpfuse::go
