#include <algorithm>

#include "runtime/cuda/gpu.h"
#include "texture/cuda/programs.h"
#include "texture/cuda/train_tuning.h"
#include "texture/cuda/working_copy.h"
#include "texture/encoder/trainer_backend.h"
#include "texture/formulas/latents.h"
#include "warpfuse/runtime/buffer.h"

namespace warpfuse::texture {
namespace {

constexpr std::string_view kForTraining = "a texture set in training";

class GpuTrainer final : public TrainerBackend {
 public:
  GpuTrainer(const Stream& stream, const TrainingProblem& problem, Start& start)
      : stream_(stream),
        shape_(start.shape),
        launch_(training_launch(stream.device(), shape_, problem.batch)) {
    const cuda::Program programs[] = {network_program(launch_.plan), update_program(shape_), census_program(),
                                      draw_program(), freeze_program()};
    std::ranges::copy(stream.device().gpu().load(programs), kernels_.begin());

    const std::vector<int> places = working_places(shape_);
    std::vector<float> params(places.size());
    std::vector<int> own_places(places.size());
    for (int i = 0; i < shape_.params(); ++i) {
      own_order_.push_back(i < shape_.first_tap() ? i : shape_.first_tap() + places[i] - shape_.weights());
      params[own_order_[i]] = start.params[i];
      own_places[own_order_[i]] = places[i];
    }

    const Geometry& geometry = problem.geometry;
    const int64_t latents = std::ssize(start.latents.span());
    state_ = {.geometry = geometry,
              .shape = shape_,
              .controls = zeros(controls_, 1),
              .tallies = zeros(tallies_, 1),
              .targets = copied<uint16_t>(problem.targets.levels.span()),
              .target_stride = problem.targets.stride,
              .latents = copied<float>(start.latents.span()),
              .latent_moments = zeros<float>(2 * latents),
              .values = zeros<uint16_t>(latents),
              .slopes = reinterpret_cast<uint16_t*>(zeros(codes_, latents)),
              .gradients = zeros<uint16_t>(first_gradient(shape_, geometry.patches, 0, 0)),
              .classes = zeros(classes_, Cell{kCoarse, geometry.patches, 0}.index()),
              .params = (params_ = Buffer<float>(stream, params, kForTraining)).data(),
              .param_moments = zeros<float>(int64_t{2} * shape_.params()),
              .working_copy = copied<uint16_t>(working_copy(shape_, start.params)),
              .places = copied<int>(own_places),
              .sums = zeros<float>(int64_t{launch_.blocks} * sums_in_row(shape_)),
              .sum_rows = launch_.blocks};
    std::ranges::copy(problem.targets.scales, state_.target_scales);
    zeros(census_, 1);
    start.latents = {};
  }

  void set_controls(const Controls& controls) override { controls_.upload(stream_, {&controls, 1}); }

  void take_census(float dead_zone, Census& census) override {
    census_.zero(stream_);
    kernels_[kCensus].launch(stream_, ceil_div(state_.geometry.tiles, kCensusWarps), 32 * kCensusWarps,
                             state_, dead_zone, census_.data());
    census_.download(stream_, {&census, 1});
  }

  void draw_values(const Rounding& rounding) override {
    kernels_[kDraw].launch(stream_, state_.geometry.patches, kSweepThreads, state_, rounding);
  }

  void run(const Step& step) override {
    kernels_[kTrain]
        .doing([&] {
          return cuda::KernelWork{.flops = 6.0 * shape_.weights() * step.batch.count * kPatchTexels};
        })
        .launch(stream_, launch_.blocks, launch_.plan.threads(), state_, step.batch, step.error_scale);
    const int network_blocks = ceil_div(sums_in_row(shape_), kUpdateBlockSums);
    kernels_[kUpdate].launch(stream_, network_blocks + (step.latent_rate > 0 ? step.batch.count : 0),
                             update_threads(shape_), state_, step, network_blocks);
  }

  Tallies tallies() override { return tallies_.download(stream_).front(); }

  LargeArray<int16_t> freeze(float dead_zone) override {
    kernels_[kFreeze].launch(stream_, state_.geometry.patches, kSweepThreads, state_, dead_zone);
    LargeArray<int16_t> codes(codes_.size());
    codes_.download(stream_, codes.span());
    return codes;
  }

  std::vector<unsigned char> classes() override { return classes_.download(stream_); }

  std::vector<float> params() override {
    const std::vector<float> own = params_.download(stream_);
    std::vector<float> params(own.size());
    std::ranges::transform(own_order_, params.begin(), [&](int i) { return own[i]; });
    return params;
  }

 private:
  enum Kernels { kTrain, kUpdate, kCensus, kDraw, kFreeze, kKernels };

  template <class T>
  T* zeros(Buffer<T>& buffer, int64_t count) {
    buffer = Buffer<T>(stream_.device(), count, kForTraining);
    buffer.zero(stream_);
    return buffer.data();
  }

  // For arrays that only kernels read.
  template <class T>
  T* zeros(int64_t count) {
    others_.emplace_back(stream_.device(), count, sizeof(T), kForTraining).zero(stream_);
    return static_cast<T*>(others_.back().data());
  }
  template <class T>
  T* copied(std::span<const T> values) {
    others_.emplace_back(stream_.device(), std::ssize(values), sizeof(T), kForTraining)
        .upload(stream_, std::as_bytes(values));
    return static_cast<T*>(others_.back().data());
  }

  Stream stream_;
  Shape shape_;
  TrainingLaunch launch_;
  std::array<cuda::Kernel, kKernels> kernels_;
  /// Where each parameter is among params_.
  std::vector<int> own_order_;

  Buffer<Controls> controls_;
  Buffer<Tallies> tallies_;
  Buffer<Census> census_;
  Buffer<int16_t> codes_;
  Buffer<unsigned char> classes_;
  Buffer<float> params_;
  std::vector<RawBuffer> others_;
  TrainingState state_ = {};
};

}  // namespace

std::unique_ptr<TrainerBackend> make_gpu_trainer(const Stream& stream, const TrainingProblem& problem,
                                                 Start& start) {
  return std::make_unique<GpuTrainer>(stream, problem, start);
}

}  // namespace warpfuse::texture
