#include <map>

#include "field/cuda/pass_table.h"
#include "field/cuda/working_layout.h"

namespace warpfuse::field {
namespace {

class CudaModel final : public ModelBackend {
 public:
  CudaModel(const Device& device, const ModelLayout& layout, const float* params)
      : device_(device),
        layout_(layout),
        passes_(device, layout),
        working_(device, passes_.working_size(), "the model's 16-bit parameters"),
        params_(passes_.parameters(params, working_.data())) {
    require_vector_aligned("params", params);
    const Stream stream(device);
    passes_.clear_padding(stream, working_.data());
    stream.synchronize();
  }

  void params_changed(const Stream& stream) override {
    passes_.refresh(stream, params_.master, working_.data());
  }
  WorkingCopy working_copy() const override { return describe_working_copy(layout_, working_.data()); }
  void levels_changed(const Stream& stream) override { passes_.levels_changed(stream); }
  void set_method(Method method) override { method_ = method; }

  void infer(const Stream& stream, MatrixView<const float> input, MatrixView<float> output) override {
    run(stream, {}, {.input = input, .output = output});
  }

  void backward(const Stream& stream, const BackwardCall& call) override {
    const Batch batch = Batch::of(OperatorCall::of(call));
    run(stream, batch.kind(), batch);
  }

  void accumulate(const Stream& stream, Loss loss, const Examples& batch, float* d_params,
                  LossRecord* record) override {
    run(stream, {.is_training = true, .loss = loss, .has_pdf = batch.pdf.data != nullptr},
        {.input = batch.input,
         .target = batch.target,
         .pdf = batch.pdf,
         .d_params = d_params,
         .loss = &record->pending,
         .scale = 1 / static_cast<float>(batch.target.rows() * batch.target.cols())});
  }

 private:
  void run(const Stream& stream, const PassKind& kind, const Batch& batch) {
    const Pass& pass = passes_.find(kind, method_);
    if (!workspaces_.contains(&pass)) {
      Buffer<std::byte> workspace(device_, pass.most_workspace_bytes(), "the model's workspace");
      pass.prepare(stream, workspace.data());
      workspaces_.emplace(&pass, std::move(workspace));
    }
    pass.run(stream, params_, batch, workspaces_.at(&pass).data());
  }

  Device device_;
  const ModelLayout& layout_;
  PassTable passes_;
  Buffer<uint16_t> working_;
  Parameters params_;
  Method method_ = Method::kAuto;
  /// Kept for the model's life, since a recorded graph may use them.
  std::map<const Pass*, Buffer<std::byte>> workspaces_;
};

}  // namespace

std::unique_ptr<ModelBackend> make_cuda_model(const Device& device, const ModelLayout& layout,
                                              const float* params) {
  return std::make_unique<CudaModel>(device, layout, params);
}

}  // namespace warpfuse::field
