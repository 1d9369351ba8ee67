// What a forward call saves is its working copy of the parameters, and then room for its tiles of features.
#include "field/cuda/fused_pass.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/pass_table.h"
#include "field/cuda/working_layout.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {
namespace {

/// Only grids cost more to compute again than to read. The backward pass of a reduction overwrites features.
int saved_feature_words(const ModelLayout& layout, const cuda::Arch& arch) {
  const EncodingLayout& encoding = layout.encoding;
  const bool saves = layout.has_network() && encoding.n_params > 0 && encoding.reductions.empty() &&
                     !obstacle_to_fusing(layout, arch, {.is_training = true});
  return saves ? tile_cols(encoding) / 2 : 0;
}

class CudaOperator final : public OperatorBackend {
 public:
  CudaOperator(const Device& device, const ModelLayout& layout)
      : encoding_(layout.encoding),
        passes_(device, layout),
        half_type_(working_precision(layout, device.gpu().arch())),
        working_bytes_(round_up(2 * passes_.working_size(), kWorkspaceAlignment)),
        feature_words_(saved_feature_words(layout, device.gpu().arch())) {}

  Precision narrowest_type() const override { return half_type_; }
  SavedSize saved_size() const override { return {working_bytes_, int64_t{4} * feature_words_}; }
  void levels_changed(const Stream& stream) override { passes_.levels_changed(stream); }

  void run(const Stream& stream, const OperatorCall& call, const Lender& lend) override {
    require_vector_aligned("params", call.params);
    Batch batch = Batch::of(call);
    const PassKind kind = batch.kind();
    const int64_t n_samples = batch.input.rows();
    const bool saves = call.saved != nullptr;
    if (saves && feature_words_ > 0 && !kind.is_second_order &&
        is_worth_saving_features(encoding_, n_samples)) {
      batch.saved_features =
          row_major(reinterpret_cast<uint32_t*>(call.saved + working_bytes_), n_samples, feature_words_);
    }

    const Pass& pass = passes_.find(kind);
    const int64_t lent_working_bytes = saves ? 0 : working_bytes_;
    const int64_t bytes = lent_working_bytes + pass.workspace_bytes(batch);
    std::byte* const lent =
        bytes > 0 ? lend(bytes, lent_working_bytes + pass.most_workspace_bytes()) : nullptr;
    auto* const working = reinterpret_cast<uint16_t*>(saves ? call.saved : lent);
    pass.prepare(stream, lent + lent_working_bytes);
    if (!saves || !kind.is_training) {
      passes_.clear_padding(stream, working);
      passes_.refresh(stream, call.params, working);
    }
    pass.run(stream, passes_.parameters(call.params, working), batch, lent + lent_working_bytes);
  }

 private:
  const EncodingLayout& encoding_;
  PassTable passes_;
  Precision half_type_;
  int64_t working_bytes_;
  int feature_words_;
};

}  // namespace

std::unique_ptr<OperatorBackend> make_cuda_operator(const Device& device, const ModelLayout& layout) {
  return std::make_unique<CudaOperator>(device, layout);
}

}  // namespace warpfuse::field
