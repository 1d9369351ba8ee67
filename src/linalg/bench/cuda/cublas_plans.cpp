// cuBLAS is column-major, so it sees our D as n x m, and computes it as B (n x k) times A (k x m). Its first
// operand is therefore our second, and its bias, with a value for each row, is ours for each column.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "linalg/bench/cuda/cublas.h"
#include "linalg/bench/opponents.h"
#include "runtime/cuda/event.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::linalg {
namespace cublas {
namespace {

using Owner = std::shared_ptr<void>;

constexpr int kCandidates = 8;

int32_t type_of(Type type) {
  switch (type) {
    case Type::kF16: return kF16;
    case Type::kBf16: return kBf16;
    case Type::kS8: return kS8;
    case Type::kS32: return kS32;
    case Type::kE4m3: return kE4m3;
    case Type::kE5m2: return kE5m2;
    case Type::kF32: break;
  }
  return kF32;
}

/// It has no 3xTF32, whose purpose fp32 serves.
int32_t arithmetic_of(const Problem& problem) {
  return problem.a.type == Type::kS8 ? kComputeS32 : problem.math == Math::kTf32 ? kComputeTf32 : kComputeF32;
}

int32_t epilogue_of(const Problem& problem) {
  const auto& [scale, other_scale, c, bias] = problem.terms;
  if (scale || other_scale) throw ConfigError("it has no row and column scales");
  if (c && *c != problem.d) throw ConfigError("it needs C to be laid out as D is");
  if (bias && bias->row_stride != 0) throw ConfigError("its bias must run along D's contiguous axis");
  if (problem.activation == Activation::kReLU) return bias ? kBiasReluEpilogue : kReluEpilogue;
  // Its GELU is the approximation by tanh.
  if (problem.activation != Activation::kNone)
    throw ConfigError(fmt::format("its epilogue has no exact {}", name_of(problem.activation)));
  return bias ? kBiasEpilogue : kPlainEpilogue;
}

bool has_contiguous_rows(const Layout& layout, int64_t cols) { return cols == 1 || layout.col_stride == 1; }

/// What all the candidates for one problem share.
class Multiplication {
 public:
  Multiplication(Device device, const Product& product)
      : device_(std::move(device)), problem_(product.problem) {
    if (problem_.batch > INT32_MAX) throw ShapeError("it counts a batch in 32 bits");
    const Operands& operands = product.operands;
    if (has_whole_scalars() &&
        (std::trunc(operands.alpha) != operands.alpha || std::trunc(operands.beta) != operands.beta))
      throw ConfigError("it scales s32 only by whole numbers");
    a_ = describe(problem_.a, problem_.m, problem_.k);
    b_ = describe(problem_.b, problem_.n, problem_.k);
    d_ = describe(problem_.d, problem_.m, problem_.n);

    Handle operation = nullptr;
    check(api().create_operation(&operation, arithmetic_of(problem_), has_whole_scalars() ? kS32 : kF32),
          "cublasLtMatmulDescCreate");
    operation_ = {operation, api().destroy_operation};
    // A row-major matrix is already the transpose of what cuBLAS sees. Fast accumulation of fp8 is off by
    // default.
    set(kOperationOnA, has_contiguous_rows(problem_.b, problem_.k) ? kTransposed : kAsStored);
    set(kOperationOnB, has_contiguous_rows(problem_.a, problem_.k) ? kAsStored : kTransposed);
    set(kOperationEpilogue, epilogue_of(problem_));
    // The heuristic looks at its alignment.
    if (problem_.terms[kBias]) set(kOperationBias, operands.terms[kBias]);

    const cuda::Gpu::Scope scope(device_.gpu());
    Handle library = nullptr;
    check(api().create(&library), "cublasLtCreate");
    library_ = cuda::own(device_, library, api().destroy);
  }

  std::vector<Suggestion> suggestions() const {
    Handle preference = nullptr;
    check(api().create_preference(&preference), "cublasLtMatmulPreferenceCreate");
    const Owner owner(preference, api().destroy_preference);
    const auto prefer = [&](int attribute, const auto& value) {
      check(api().set_preference(preference, attribute, &value, sizeof(value)),
            "cublasLtMatmulPreferenceSetAttribute");
    };
    prefer(kPreferredWorkspace, uint64_t{kMaxWorkspaceBytes});
    // The other schemes add the parts of a split k in D's type.
    prefer(kPreferredReductions, bytes_of(problem_.d.type) == 4 ? kReduceAnyhow : kReduceInComputeType);

    const cuda::Gpu::Scope scope(device_.gpu());
    std::vector<Suggestion> found(kCandidates);
    int count = 0;
    const Status status = api().suggest(library_.get(), operation_.get(), b_.get(), a_.get(), d_.get(),
                                        d_.get(), preference, kCandidates, found.data(), &count);
    if (status != kNotSupported) check(status, "cublasLtMatmulAlgoGetHeuristic");
    found.resize(status == kSuccess ? count : 0);
    std::erase_if(found, [](const Suggestion& suggestion) { return suggestion.status != kSuccess; });
    if (found.empty())
      throw ConfigError("cublasLtMatmulAlgoGetHeuristic has no kernel for these types, layouts and sizes");
    return found;
  }

  void run(const Stream& stream, const Suggestion& suggestion, const Operands& operands,
           void* workspace) const {
    const bool has_c = problem_.terms[kAddend].has_value();
    const int32_t alpha = scalar(operands.alpha);
    const int32_t beta = scalar(has_c ? operands.beta : 0);
    if (problem_.terms[kBias]) set(kOperationBias, operands.terms[kBias]);
    const cuda::Gpu::Scope scope(device_.gpu());
    check(api().multiply(library_.get(), operation_.get(), &alpha, operands.b, b_.get(), operands.a, a_.get(),
                         &beta, has_c ? operands.terms[kAddend] : operands.d, d_.get(), operands.d, d_.get(),
                         &suggestion.algorithm, workspace, suggestion.workspace_bytes, stream.native()),
          "cublasLtMatmul");
  }

 private:
  bool has_whole_scalars() const { return problem_.d.type == Type::kS32; }
  int32_t scalar(float value) const {
    return has_whole_scalars() ? static_cast<int32_t>(std::llround(value)) : std::bit_cast<int32_t>(value);
  }

  /// As the column-major matrix that lies in the same memory.
  Owner describe(const Layout& layout, int64_t rows, int64_t cols) const {
    const bool is_row_major = has_contiguous_rows(layout, cols);
    const int64_t length = is_row_major ? cols : rows;
    const int64_t pitch = std::max(length, is_row_major ? layout.row_stride : layout.col_stride);
    Handle matrix = nullptr;
    check(api().create_layout(&matrix, type_of(layout.type), length, is_row_major ? rows : cols, pitch),
          "cublasLtMatrixLayoutCreate");
    Owner owner(matrix, api().destroy_layout);
    const auto set_layout = [&](int attribute, const auto& value) {
      check(api().set_layout(matrix, attribute, &value, sizeof(value)), "cublasLtMatrixLayoutSetAttribute");
    };
    set_layout(kLayoutBatch, static_cast<int32_t>(problem_.batch));
    set_layout(kLayoutBatchStride, layout.batch_stride);
    return owner;
  }

  template <class Value>
  void set(int attribute, Value value) const {
    check(api().set_operation(operation_.get(), attribute, &value, sizeof(Value)),
          "cublasLtMatmulDescSetAttribute");
  }

  Device device_;
  Problem problem_;
  Owner library_;
  Owner operation_;
  Owner a_;
  Owner b_;
  Owner d_;
};

class Candidate final : public Plan {
 public:
  Candidate(std::shared_ptr<const Multiplication> multiplication, const Suggestion& suggestion, size_t rank)
      : multiplication_(std::move(multiplication)), suggestion_(suggestion), rank_(rank) {}

  std::string name() const override { return fmt::format("cublaslt_heuristic_{}", rank_); }
  double waves() const override { return suggestion_.waves; }
  int64_t workspace_bytes() const override { return static_cast<int64_t>(suggestion_.workspace_bytes); }
  void run(const Stream& stream, const Operands& operands, void* workspace) const override {
    multiplication_->run(stream, suggestion_, operands, workspace);
  }

 private:
  std::shared_ptr<const Multiplication> multiplication_;
  Suggestion suggestion_;
  size_t rank_;
};

std::vector<std::shared_ptr<const Plan>> plans(const Device& device, const Product& product) {
  const auto multiplication = std::make_shared<const Multiplication>(device, product);
  std::vector<std::shared_ptr<const Plan>> all;
  for (const Suggestion& suggestion : multiplication->suggestions())
    all.push_back(std::make_shared<Candidate>(multiplication, suggestion, all.size() + 1));
  return all;
}

}  // namespace
}  // namespace cublas

OpposingLibrary cublas_opponent() {
  return {"cuBLAS", [] { return cublas::api().version; }, cublas::plans};
}

}  // namespace warpfuse::linalg
