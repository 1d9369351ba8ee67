// A batch is one graph launch. Its first kernel reads the features from pinned memory, and its last writes
// the logits there.
#include "go/net/backend.h"

#include <algorithm>

#include "go/net/cuda/plan.h"
#include "go/net/cuda/weights.h"
#include "linalg/ragged/cuda/memory.h"
#include "runtime/cuda/pinned.h"

namespace warpfuse::go {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(const Device& gpu, const Dataflow& dataflow, int most_boards)
      : device(gpu),
        max_batch(most_boards),
        sm_count(gpu.gpu().info().sm_count),
        plan(gpu.gpu().arch(), sm_count, dataflow, max_batch),
        kernels(gpu.gpu().load(plan.programs)),
        weights(gpu, dataflow) {}

  std::unique_ptr<Lane> make_lane() const override;

  Device device;
  int max_batch;
  int sm_count;
  GpuPlan plan;
  std::vector<cuda::Kernel> kernels;
  GpuWeights weights;
};

class GpuLane final : public Lane {
 public:
  explicit GpuLane(const GpuBackend& backend)
      : backend_(backend),
        stream_(backend.device),
        requests_(cuda::allocate_pinned<Request>(backend.device, backend.max_batch)),
        logits_(cuda::allocate_pinned<Logits>(backend.device, backend.max_batch)),
        batch_(backend.device, backend.max_batch, backend.plan.classes.back().rows),
        bias_(backend.device, int64_t{backend.max_batch} * backend.plan.bias_stride, "a batch's biases"),
        graphs_(backend.plan.classes.size()) {
    for (const int slabs : backend.plan.buffer_slabs) buffers_.emplace_back(stream_, batch_.batch(), slabs);
  }
  GpuLane(const GpuLane&) = delete;
  GpuLane& operator=(const GpuLane&) = delete;

  /// A batch that was never finished still writes to the lane's memory.
  ~GpuLane() override {
    const cuda::Gpu::Scope scope(backend_.device.gpu());
    cuda::driver().synchronize_stream(stream_.native());
  }

  void start(std::span<const Features> batch) override {
    int rows = 0;
    Request* request = requests_.get();
    for (const Features& features : batch) {
      request->first_row = rows;
      request++->features = features;
      rows += features.width * features.height;
    }
    requests_->counts = {static_cast<int>(batch.size()), rows};

    const std::vector<SizeClass>& classes = backend_.plan.classes;
    const auto size = std::ranges::lower_bound(classes, rows, {}, &SizeClass::rows);
    // A log times each kernel by itself.
    if (cuda::LaunchLog::of_this_thread() != nullptr) return launch(*size);
    std::optional<Graph>& graph = graphs_[size - classes.begin()];
    if (!graph) graph.emplace(stream_, [this, size](const Stream& /*own*/) { launch(*size); });
    graph->replay(stream_);
  }

  void finish(std::span<Logits> logits) override {
    stream_.synchronize();
    std::copy_n(logits_.get(), logits.size(), logits.begin());
  }

 private:
  char* address_of(const std::optional<Tensor>& tensor) const {
    return tensor ? buffers_[tensor->buffer].first_row() : nullptr;
  }
  Channels channels_of(const Tensor& tensor) const { return {address_of(tensor), 0, tensor.channels}; }
  BoardBias bias() const { return {bias_.data(), backend_.plan.bias_stride}; }

  /// A block for each board if all are 9x9, or as many as fill the GPU. Blocks loop over any others.
  template <class Arguments>
  void launch_on_boards(int program, const SizeClass& size, Arguments arguments, int jobs = 1) const {
    const int boards = std::min({ceil_div(size.rows, 9 * 9), backend_.max_batch, 2 * backend_.sm_count});
    arguments.batch = batch_.batch();
    backend_.kernels[program].launch(stream_, int64_t{boards} * jobs, kBoardThreads, arguments);
  }

  void launch(const SizeClass& size) const {
    const GpuWeights& weights = backend_.weights;
    launch_on_boards(
        backend_.plan.unpack_program, size,
        UnpackArguments{{}, requests_.get(), address_of(weights.planes), weights.global_bias, bias()});
    for (size_t i = 0; i < weights.steps.size(); ++i)
      std::visit([&](const auto& step) { this->launch(step, size, i); }, weights.steps[i]);
    HeadsArguments heads = weights.heads;
    heads.pooled.tensor = heads.policy.tensor = heads.value.tensor = address_of(weights.heads_input);
    heads.logits = logits_.get();
    launch_on_boards(backend_.plan.heads_program, size, heads, kHeadJobs);
  }

  void launch(const GpuConvolve& step, const SizeClass& size, size_t index) const {
    ragged::ConvArguments arguments = step.arguments;
    arguments.batch = batch_.batch();
    arguments.input = address_of(step.input);
    arguments.image_bias = bias().values;
    arguments.bias_stride = bias().stride;
    arguments.residual = address_of(step.residual);
    arguments.raw = address_of(step.raw);
    arguments.activated = address_of(step.activated);
    arguments.goes_backwards = index % 2 == 1;
    ragged::Convolution(backend_.kernels[size.steps[index].program], step.problem,
                        std::get<ragged::ConvShape>(size.steps[index].shape), size.rows, backend_.sm_count)
        .launch(stream_, arguments);
  }

  void launch(const Attend& step, const SizeClass& size, size_t index) const {
    ragged::Attention(backend_.kernels[size.steps[index].program], attention_problem(step.heads),
                      std::get<ragged::AttentionShape>(size.steps[index].shape), size.rows)
        .launch(stream_, batch_.batch(), address_of(step.input), address_of(step.output));
  }

  void launch(const GpuPool& step, const SizeClass& size, size_t index) const {
    launch_on_boards(size.steps[index].program, size,
                     PoolArguments{{}, channels_of(step.input), step.to_bias, bias()});
  }

  void launch(const GpuNormalize& step, const SizeClass& size, size_t index) const {
    NormalizeArguments arguments = step.arguments;
    arguments.input = channels_of(step.input);
    arguments.output = address_of(step.output);
    launch_on_boards(size.steps[index].program, size, arguments);
  }

  const GpuBackend& backend_;
  Stream stream_;
  std::shared_ptr<Request> requests_;
  std::shared_ptr<Logits> logits_;
  ragged::BatchMemory batch_;
  Buffer<float> bias_;
  std::vector<ragged::TensorMemory> buffers_;
  /// For each size class, recorded when it is first needed.
  std::vector<std::optional<Graph>> graphs_;
};

std::unique_ptr<Lane> GpuBackend::make_lane() const { return std::make_unique<GpuLane>(*this); }

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const Device& device, const Dataflow& dataflow, int max_batch) {
  return std::make_unique<GpuBackend>(device, dataflow, max_batch);
}

}  // namespace warpfuse::go
