// Takes each tile of samples through encoding, network, loss and backward pass while it is in the cache.
#include <utility>

#include "field/backend.h"
#include "field/cpu/encoder.h"
#include "field/cpu/mlp.h"
#include "field/cpu/specialise.h"
#include "field/formulas/activation.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kParamsPerTask = 1 << 13;

/// Replaces each output by the gradient before its activation. `judge(sample, col, output)` gives its
/// LossTerm. Returns the sum of their values.
template <class Judge>
double seed_backward(Activation activation, MatrixView<float> output, const Judge& judge) {
  return specialise(activation, [&]<Activation Kind>() {
    double sum = 0;
    for (int64_t i = 0; i < output.rows(); ++i) {
      for (int64_t j = 0; j < output.cols(); ++j) {
        const LossTerm<float> term = judge(i, j, output(i, j));
        output(i, j) = activation_backward<Kind>(output(i, j), term.gradient);
        sum += term.value;
      }
    }
    return sum;
  });
}

class CpuModel final : public ModelBackend {
 public:
  CpuModel(const Device& device, const ModelLayout& layout, float* params)
      : device_(device),
        layout_(layout),
        params_(params),
        encoder_(make_encoder(device, layout.encoding)),
        mlp_(device, layout) {}

  void params_changed(const Stream& /*stream*/) override { mlp_.load_weights(params_); }

  void infer(const Stream& /*stream*/, MatrixView<const float> input, MatrixView<float> output) override {
    while (std::ssize(inference_tiles_) < device_.threads()) {
      inference_tiles_.emplace_back(device_, layout_, MlpTile::Use::kForward);
    }
    for_pieces({0, input.rows()}, kChunkRows, [&](Range rows) {
      const EncoderChunk chunk{params_ + layout_.n_network_params, rows.of(input)};
      encoder_->begin_chunk(chunk);
      run_pieces(device_.threads(), rows.count, kTileRows, [&](Range tile, int worker) {
        copy_matrix(forward(chunk, tile, inference_tiles_[worker]), tile.of(rows.of(output)));
      });
    });
  }

  void backward(const Stream& stream, const BackwardCall& call) override {
    const auto input = call.input;
    const auto d_output = call.d_output;
    float* d_params = call.d_params;
    const auto d_input = call.d_input;
    differentiate(stream, input, d_params, d_input, [&](int64_t first, MatrixView<float> output) {
      return seed_backward(layout_.network.output_activation, output, [&](int64_t i, int64_t j, float) {
        return LossTerm<float>{0, d_output(first + i, j)};
      });
    });
  }

  void accumulate(const Stream& stream, Loss loss, const Examples& batch, float* d_params,
                  LossRecord* record) override {
    const auto input = batch.input;
    const auto target = batch.target;
    const float share = 1 / static_cast<float>(target.rows() * target.cols());
    const double sum =
        differentiate(stream, input, d_params, {}, [&](int64_t first, MatrixView<float> output) {
          return specialise(loss, [&]<Loss Kind>() {
            return seed_backward(layout_.network.output_activation, output,
                                 [&](int64_t i, int64_t j, float y) {
                                   const auto [value, gradient] = loss_term<Kind>(y, target(first + i, j));
                                   return LossTerm<float>{value, gradient * share};
                                 });
          });
        });
    record->pending += static_cast<float>(sum * share);
  }

 private:
  /// A fixed part of each chunk, with sums of its own, so that results do not depend on which thread is
  /// faster.
  struct Share {
    MlpTile tile;
    Buffer<float> d_weights;  // zero between chunks
    double loss = 0;
  };

  MatrixView<float> features(const MlpTile& values) const {
    return values.input().slice(1, 0, layout_.encoding.n_features);
  }

  MatrixView<float> forward(const EncoderChunk& chunk, Range tile, MlpTile& values) const {
    values.resize(tile.count);
    encoder_->forward(chunk, tile, features(values));
    const auto input = values.input();
    for (int64_t col = layout_.encoding.n_features; col < input.cols(); ++col) {
      for (int64_t i = 0; i < tile.count; ++i) input(i, col) = layout_.encoding.paddings[0].value;
    }
    mlp_.forward(values);
    return values.output();
  }

  /// `seed(first_sample, output)` starts a tile's backward pass and returns its loss. Returns the sum of
  /// those.
  template <class Seed>
  double differentiate(const Stream& stream, MatrixView<const float> input, float* d_params,
                       MatrixView<float> d_input, const Seed& seed) {
    allocate_shares(stream);
    const int64_t table = layout_.n_network_params;
    const bool to_features = layout_.encoding.n_params > 0 || d_input.data != nullptr;
    double loss = 0;
    for_pieces({0, input.rows()}, kChunkRows, [&](Range rows) {
      const EncoderChunk chunk{params_ + table, rows.of(input), d_params + table, rows.of(d_input)};
      const int64_t share_rows = round_up(ceil_div(rows.count, std::ssize(shares_)), kTileRows);
      encoder_->begin_chunk(chunk);
      run_pieces(device_.threads(), rows.count, share_rows, [&](Range part, int) {
        Share& share = shares_[part.first / share_rows];
        for_pieces(part, kTileRows, [&](Range tile) {
          share.loss += seed(rows.first + tile.first, forward(chunk, tile, share.tile));
          mlp_.backward(share.tile, share.d_weights.data(), to_features);
          if (to_features) encoder_->backward(chunk, tile, features(share.tile));
        });
      });
      if (to_features) encoder_->end_backward(chunk);
      loss += collect(std::span(shares_).first(ceil_div(rows.count, share_rows)), d_params);
    });
    return loss;
  }

  void allocate_shares(const Stream& stream) {
    while (std::ssize(shares_) < device_.threads()) {
      shares_.push_back({MlpTile(device_, layout_, MlpTile::Use::kForwardAndBackward),
                         Buffer<float>(device_, layout_.n_network_params, "a thread's weight gradients")});
      shares_.back().d_weights.zero(stream);
    }
  }

  /// Moves the shares' gradients to `d_params`, and their loss to the result.
  double collect(std::span<Share> shares, float* d_params) const {
    run_pieces(device_.threads(), layout_.n_network_params, kParamsPerTask, [&](Range piece, int) {
      for (const Share& share : shares) {
        float* d_weights = share.d_weights.data();
        for (int64_t i = piece.first; i < piece.end(); ++i) d_params[i] += std::exchange(d_weights[i], 0.0F);
      }
    });
    double loss = 0;
    for (Share& share : shares) loss += std::exchange(share.loss, 0);
    return loss;
  }

  Device device_;
  const ModelLayout& layout_;
  float* params_;
  std::unique_ptr<Encoder> encoder_;
  Mlp mlp_;
  std::vector<MlpTile> inference_tiles_;
  std::vector<Share> shares_;
};

}  // namespace

std::unique_ptr<ModelBackend> make_cpu_model(const Device& device, const ModelLayout& layout, float* params) {
  return std::make_unique<CpuModel>(device, layout, params);
}

}  // namespace warpfuse::field
