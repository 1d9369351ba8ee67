#include <fmt/core.h>

#include <algorithm>

#include "linalg/bench/cuda/cudnn.h"
#include "linalg/bench/opponents.h"
#include "runtime/cuda/event.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace cudnn {
namespace {

constexpr size_t kCandidates = 16;
enum TensorId : int64_t { kInputId = 1, kFiltersId, kOutputId };

/// Is filled in and then finalized, after which it can be read. It keeps alive those that it refers to.
class Descriptor {
 public:
  explicit Descriptor(int kind) : kind_(kind) {
    Handle handle = nullptr;
    check(api().create_descriptor(kind, &handle), "cudnnBackendCreateDescriptor");
    handle_ = {handle, api().destroy_descriptor};
  }

  Handle handle() const { return handle_.get(); }

  template <class T>
  Descriptor& set(int attribute, int type, std::initializer_list<T> values) {
    check_attribute(api().set(handle(), attribute, type, std::ssize(values), std::data(values)), "Set",
                    attribute);
    return *this;
  }
  Descriptor& set(int attribute, std::initializer_list<int64_t> values) {
    return set(attribute, kInt64Value, values);
  }
  Descriptor& refer(int attribute, const Descriptor& other) {
    referred_.insert(referred_.end(), other.referred_.begin(), other.referred_.end());
    referred_.push_back(other.handle_);
    return set(attribute, kDescriptorValue, {other.handle()});
  }
  Descriptor& finalize() {
    if (const Status status = api().finalize(handle()); status != kSuccess)
      check(status, fmt::format("cudnnBackendFinalize, for a descriptor of kind {},", kind_));
    return *this;
  }

  int64_t number(int attribute) const {
    int64_t value = 0;
    read(attribute, kInt64Value, 1, &value);
    return value;
  }
  std::vector<int> notes(int attribute) const {
    std::vector<int> values(kNoteKinds);
    values.resize(read(attribute, kNoteValue, kNoteKinds, values.data()));
    return values;
  }
  /// cuDNN fills in descriptors that the caller has made.
  std::vector<Descriptor> parts(int attribute, int kind, int64_t most) const {
    std::vector<Descriptor> all;
    std::vector<Handle> handles;
    while (std::ssize(all) < most) handles.push_back(all.emplace_back(kind).handle());
    if (most > 0) all.erase(all.begin() + read(attribute, kDescriptorValue, most, handles.data()), all.end());
    for (Descriptor& part : all) {
      part.referred_ = referred_;
      part.referred_.push_back(handle_);
    }
    return all;
  }
  int64_t count(int attribute, int type) const {
    int64_t count = 0;
    check_attribute(api().get(handle(), attribute, type, 0, &count, nullptr), "Get", attribute);
    return count;
  }

 private:
  static void check_attribute(Status status, const char* verb, int attribute) {
    if (status != kSuccess)
      check(status, fmt::format("cudnnBackend{}Attribute, for attribute {},", verb, attribute));
  }
  int64_t read(int attribute, int type, int64_t most, void* values) const {
    int64_t count = 0;
    check_attribute(api().get(handle(), attribute, type, most, &count, values), "Get", attribute);
    return std::min(count, most);
  }

  int kind_;
  std::vector<std::shared_ptr<void>> referred_;
  std::shared_ptr<void> handle_;
};

/// cuDNN lists the axes as N, C, H, W, and tells NHWC by the strides.
Descriptor tensor(TensorId id, Type type, int64_t n, int64_t h, int64_t w, int64_t c) {
  // PyTorch's figure. A GPU's allocations have more.
  constexpr int64_t kAlignmentBytes = 32;
  return Descriptor(kTensor)
      .set(kTensorType, kTypeValue,
           {type == Type::kF16    ? kF16
            : type == Type::kBf16 ? kBf16
                                  : kF32})
      .set(kTensorShape, {n, c, h, w})
      .set(kTensorStrides, {h * w * c, 1, w * c, c})
      .set(kTensorId, {id})
      .set(kTensorAlignment, {kAlignmentBytes})
      .finalize();
}

Descriptor operation_of(const Product& product) {
  const Problem& problem = product.problem;
  if (bytes_of(problem.a.type) == 1 || problem.d.type != problem.a.type)
    throw ConfigError("it is timed only in f16, bf16 and f32, with an output of the same type");
  if (problem.activation != Activation::kNone ||
      std::ranges::any_of(problem.terms, [](const auto& term) { return term.has_value(); }))
    throw ConfigError("it is timed only with no C, bias or activation");
  const auto& [images, image_pitch, y, x, channels, channel_pitch] = problem.convolution.value().input;
  const Descriptor convolution = Descriptor(kConvolution)
                                     .set(kConvolutionArithmetic, kTypeValue, {kF32})
                                     .set(kConvolutionMode, kConvolutionModeValue, {kCrossCorrelation})
                                     .set(kConvolutionSides, {2})
                                     .set(kConvolutionPaddingBefore, {y.padding, x.padding})
                                     .set(kConvolutionPaddingAfter, {y.padding, x.padding})
                                     .set(kConvolutionDilations, {y.dilation, x.dilation})
                                     .set(kConvolutionStrides, {y.stride, x.stride})
                                     .finalize();
  return Descriptor(kForward)
      .refer(kForwardInput, tensor(kInputId, problem.a.type, images, y.extent, x.extent, channels))
      .refer(kForwardFilters, tensor(kFiltersId, problem.b.type, problem.n, y.taps, x.taps, channels))
      .refer(kForwardOutput, tensor(kOutputId, problem.d.type, images, y.positions, x.positions, problem.n))
      .refer(kForwardConvolution, convolution)
      .set(kForwardAlpha, kFloatValue, {product.operands.alpha})
      .set(kForwardBeta, kFloatValue, {0.0F})
      .finalize();
}

/// Whether it rounds no more than we do. On fp32 inputs, tensor cores mean TF32.
bool is_as_precise(const Descriptor& engine, const Problem& problem) {
  const bool is_fp32 = problem.a.type == Type::kF32 && problem.math != Math::kTf32;
  return std::ranges::none_of(engine.notes(kEngineNotes), [&](int note) {
    return note == kNarrowsInputs || note == kNarrowsSums || note == kUsesFft || note == kUsesWinograd ||
           (note == kUsesTensorCores && is_fp32);
  });
}

/// A handle remembers its last stream, which therefore has to outlive it.
struct Library {
  std::optional<Stream> stream;
  std::shared_ptr<void> handle;
};

class Candidate final : public Plan {
 public:
  Candidate(std::shared_ptr<Library> library, const Descriptor& config, int64_t engine_index)
      : library_(std::move(library)),
        plan_(Descriptor(kPlan)
                  .refer(kPlanConfig, config)
                  .set(kPlanHandle, kHandleValue, {library_->handle.get()})
                  .finalize()),
        workspace_bytes_(plan_.number(kPlanWorkspace)),
        engine_index_(engine_index) {}

  std::string name() const override { return fmt::format("cudnn_engine_{}", engine_index_); }
  /// It does not say.
  double waves() const override { return 0; }
  int64_t workspace_bytes() const override { return workspace_bytes_; }

  void run(const Stream& stream, const Operands& operands, void* workspace) const override {
    const cuda::Gpu::Scope scope(stream.device().gpu());
    Descriptor pack(kPack);
    pack.set<const void*>(kPackPointers, kPointerValue, {operands.a, operands.b, operands.d})
        .set(kPackIds, {kInputId, kFiltersId, kOutputId})
        .set(kPackWorkspace, kPointerValue, {workspace})
        .finalize();
    check(api().set_stream(library_->handle.get(), stream.native()), "cudnnSetStream");
    library_->stream = stream;
    check(api().execute(library_->handle.get(), plan_.handle(), pack.handle()), "cudnnBackendExecute");
  }

 private:
  std::shared_ptr<Library> library_;
  Descriptor plan_;
  int64_t workspace_bytes_;
  int64_t engine_index_;
};

std::vector<std::shared_ptr<const Plan>> plans(const Device& device, const Product& product) {
  const cuda::Gpu::Scope scope(device.gpu());
  const Descriptor operation = operation_of(product);
  Handle handle = nullptr;
  check(api().create(&handle), "cudnnCreate");
  const auto library = std::make_shared<Library>(Library{.handle = cuda::own(device, handle, api().destroy)});
  const Descriptor graph = Descriptor(kGraph)
                               .refer(kGraphOperations, operation)
                               .set(kGraphHandle, kHandleValue, {handle})
                               .finalize();

  std::vector<std::shared_ptr<const Plan>> all;
  std::string refusal = "none is as precise as fp32 sums";
  for (const int mode : {kUsualHeuristic, kFallbackHeuristic}) {
    const Descriptor heuristic = Descriptor(kHeuristic)
                                     .refer(kHeuristicGraph, graph)
                                     .set(kHeuristicMode, kHeuristicModeValue, {mode})
                                     .finalize();
    for (const Descriptor& config :
         heuristic.parts(kHeuristicResults, kConfig, heuristic.count(kHeuristicResults, kDescriptorValue))) {
      // Only making its plan shows whether an engine has the problem.
      try {
        for (const Descriptor& engine : config.parts(kConfigEngine, kEngine, 1)) {
          if (is_as_precise(engine, product.problem))
            all.push_back(std::make_shared<Candidate>(library, config, engine.number(kEngineIndex)));
        }
      } catch (const DeviceError& error) {
        refusal = error.what();
      }
      if (all.size() == kCandidates) break;
    }
    if (!all.empty()) return all;
  }
  throw ConfigError("no engine has this problem: " + refusal);
}

}  // namespace
}  // namespace cudnn

OpposingLibrary cudnn_opponent() {
  return {"cuDNN", [] { return cudnn::api().version; }, cudnn::plans};
}

}  // namespace warpfuse::linalg
