// Takes each tile of samples through encoding, network, loss and backward pass while it is in the cache.
#include <algorithm>
#include <numeric>

#include "field/backend.h"
#include "field/cpu/elementwise.h"
#include "field/cpu/encoder.h"
#include "field/cpu/mlp.h"
#include "field/cpu/task_counts.h"

namespace warpfuse::field {
namespace {

/// A chunk is cut into fixed shares with sums of their own, so that results do not depend on which thread is
/// faster. A deterministic model's do not depend on the number of threads either.
class Sharing {
 public:
  Sharing(const Device& device, const ModelLayout& layout)
      : tasks_(device, layout, /*is_training=*/true), lanes_(device.threads()) {
    if (!layout.deterministic) return;
    constexpr int64_t kMaxShares = 32;
    lanes_ = std::clamp<int64_t>(kMaxSums / layout.n_network_params, 1, kMaxShares);
    min_rows_ = 4 * kTileRows;  // or collecting the sums would cost a good part of finding them
  }

  int64_t most_shares() const { return lanes_ * tasks_.most(); }
  int64_t rows_each(int64_t chunk_rows, int64_t batch) const {
    const int64_t n_shares = lanes_ * tasks_.for_batch(batch);
    return std::max(min_rows_, round_up(ceil_div(chunk_rows, n_shares), kTileRows));
  }

 private:
  TaskCounts tasks_;
  int64_t lanes_;  // of shares: the threads, or a number that does not depend on them
  int64_t min_rows_ = kTileRows;
};

class CpuModel final : public ModelBackend {
 public:
  CpuModel(const Device& device, const ModelLayout& layout, const float* params)
      : device_(device),
        layout_(layout),
        params_(params),
        sharing_(device, layout),
        inference_tasks_(device, layout, /*is_training=*/false),
        encoder_(device, layout.encoding),
        losses_(sharing_.most_shares()) {
    while (std::ssize(workers_) < device.threads()) {
      workers_.push_back({Mlp(device, layout), ColumnBuffer(device, "a tile's targets")});
    }
  }

  void use_params(const float* params) { params_ = params; }
  void params_changed(const Stream& /*stream*/) override {}

  void infer(const Stream& /*stream*/, MatrixView<const float> input, MatrixView<float> output) override {
    for (Worker& worker : workers_) worker.mlp.prepare(params_, Order::kFirst, /*will_backward=*/false);
    for_pieces({0, input.rows()}, encoder_.chunk_rows(), [&](Range rows) {
      encoder_.begin_chunk(params_ + layout_.n_network_params, {.input = rows.of(input)});
      run_tiles(
          device_.threads(), rows.count,
          [&](Range tile, int worker) { forward(tile, worker).store(tile.of(rows.of(output))); },
          inference_tasks_.for_batch(input.rows()));
    });
  }

  void backward(const Stream& /*stream*/, const BackwardCall& call) override {
    differentiate(call, [&](Range samples, int /*worker*/, Columns output) {
      output.store(samples.of(call.dd_output));
      output.load(samples.of(call.d_output));
      return 0.0;
    });
  }

  void accumulate(const Stream& /*stream*/, Loss loss, const Examples& batch, float* d_params,
                  LossRecord* record) override {
    const int64_t n_outputs = layout_.n_outputs;
    for (Worker& worker : workers_) worker.examples = worker.buffer.reserve(2 * n_outputs, Order::kFirst);
    const float scale = 1 / static_cast<float>(batch.target.rows() * n_outputs);
    const auto seed = [&](Range samples, int worker, Columns output) {
      const Columns examples = workers_[worker].examples;
      const Columns target = examples.slice(0, n_outputs);
      const Columns pdf = examples.slice(n_outputs, batch.pdf.data != nullptr ? n_outputs : 0);
      target.load(samples.of(batch.target));
      if (pdf.count > 0) pdf.load(samples.of(batch.pdf));
      return apply_loss(loss, {output, target, pdf, samples.count}, scale);
    };
    record->pending +=
        static_cast<float>(scale * differentiate({.input = batch.input, .d_params = d_params}, seed));
  }

 private:
  struct Worker {
    Mlp mlp;
    ColumnBuffer buffer;
    Columns examples;  // targets, then their pdf
  };

  Columns forward(Range tile, int worker) {
    encoder_.forward(tile, worker);
    return workers_[worker].mlp.forward(encoder_.features(worker), tile.count);
  }

  /// `seed(samples, worker, output)` replaces a tile's output by its gradient and returns its loss. Returns
  /// the sum of those.
  template <class Seed>
  double differentiate(BackwardCall call, const Seed& seed) {
    const Order order = call.is_second_order() ? Order::kSecond : Order::kFirst;
    for (Worker& worker : workers_) worker.mlp.prepare(params_, order, /*will_backward=*/true);
    float* const d_network = call.d_params;
    if (d_network != nullptr) {
      while (std::ssize(sums_) < sharing_.most_shares()) sums_.emplace_back(device_, layout_);
      call.d_params += layout_.n_network_params;
    }

    double loss = 0;
    for_pieces({0, call.input.rows()}, encoder_.chunk_rows(), [&](Range rows) {
      encoder_.begin_chunk(params_ + layout_.n_network_params, call.rows(rows));
      const bool to_features = encoder_.wants_gradient();
      const int64_t share_rows = sharing_.rows_each(rows.count, call.input.rows());
      run_pieces(device_.threads(), rows.count, share_rows, [&](Range part, int worker) {
        const int64_t share = part.first / share_rows;
        const CpuGradientSums* sums = d_network != nullptr ? &sums_[share] : nullptr;
        double share_loss = 0;
        for_pieces(part, kTileRows, [&](Range tile) {
          share_loss += seed(Range{rows.first + tile.first, tile.count}, worker, forward(tile, worker));
          if (sums != nullptr || to_features) workers_[worker].mlp.backward(sums, to_features);
          if (to_features) encoder_.backward(tile, worker);
        });
        losses_[share] = share_loss;
      });
      encoder_.end_chunk();
      const int64_t n_shares = ceil_div(rows.count, share_rows);
      if (d_network != nullptr)
        CpuGradientSums::collect(device_.threads(), std::span(sums_).first(n_shares), d_network);
      loss = std::accumulate(losses_.begin(), losses_.begin() + n_shares, loss);
    });
    return loss;
  }

  Device device_;
  const ModelLayout& layout_;
  const float* params_;
  Sharing sharing_;
  TaskCounts inference_tasks_;
  Encoder encoder_;
  std::vector<Worker> workers_;
  // For each share.
  std::vector<CpuGradientSums> sums_;
  std::vector<double> losses_;
};

class CpuNetwork final : public OperatorBackend {
 public:
  CpuNetwork(const Device& device, const ModelLayout& layout) : model_(device, layout, nullptr) {}

  void run(const Stream& stream, const OperatorCall& call, const Lender& /*lend*/) override {
    model_.use_params(call.params);
    if (call.is_backward()) return model_.backward(stream, call.in_floats());
    model_.infer(stream, call.input.as<const float>(), call.output.as<float>());
  }

 private:
  CpuModel model_;
};

}  // namespace

std::unique_ptr<OperatorBackend> make_cpu_network(const Device& device, const ModelLayout& layout) {
  return std::make_unique<CpuNetwork>(device, layout);
}

std::unique_ptr<ModelBackend> make_cpu_model(const Device& device, const ModelLayout& layout,
                                             const float* params) {
  return std::make_unique<CpuModel>(device, layout, params);
}

}  // namespace warpfuse::field
