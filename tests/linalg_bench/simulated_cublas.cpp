// A cuBLASLt for the simulated GPU, whose memory is the host's. It multiplies column-major matrices as the
// manual says, and at once. It is written against the real header, and so shares no declaration with the code
// under test.
#include <cublasLt.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <string>

#include "linalg/number_types.h"

namespace {

using warpfuse::linalg::Type;

struct Descriptor {
  std::map<int, std::string> attributes;

  template <class T>
  T get(int attribute, T otherwise) const {
    if (const auto found = attributes.find(attribute);
        found != attributes.end() && found->second.size() == sizeof(T))
      std::memcpy(&otherwise, found->second.data(), sizeof(T));
    return otherwise;
  }
};

struct Operation : Descriptor {
  bool has_whole_scalars;
};

struct Matrix : Descriptor {
  Type type;
  int64_t rows;
  int64_t cols;
  int64_t pitch;

  int64_t offset(int64_t matrix, int64_t row, int64_t col, bool is_transposed = false) const {
    return matrix * get<int64_t>(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 0) +
           (is_transposed ? col + row * pitch : row + col * pitch);
  }
};

template <class T>
T& as(void* handle) {
  return *static_cast<T*>(handle);
}

template <class Handle, class T>
cublasStatus_t create(Handle* handle, T value) {
  *handle = reinterpret_cast<Handle>(new T(std::move(value)));
  return CUBLAS_STATUS_SUCCESS;
}

template <class T>
cublasStatus_t destroy(void* handle) {
  delete &as<T>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t set(void* handle, int attribute, const void* value, size_t bytes) {
  as<Descriptor>(handle).attributes[attribute].assign(static_cast<const char*>(value), bytes);
  return CUBLAS_STATUS_SUCCESS;
}

bool transposes(void* operation, int attribute) {
  return as<Operation>(operation).get(attribute, CUBLAS_OP_N) == CUBLAS_OP_T;
}

}  // namespace

// NOLINTBEGIN(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
size_t cublasLtGetVersion() { return 130102; }
const char* cublasLtGetStatusName(cublasStatus_t) { return "a simulated refusal"; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return create(handle, Descriptor()); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return destroy<Descriptor>(handle); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, uint64_t rows,
                                          uint64_t cols, int64_t pitch) {
  const std::map<cudaDataType, Type> types = {{CUDA_R_16F, Type::kF16},     {CUDA_R_16BF, Type::kBf16},
                                              {CUDA_R_32F, Type::kF32},     {CUDA_R_8I, Type::kS8},
                                              {CUDA_R_32I, Type::kS32},     {CUDA_R_8F_E4M3, Type::kE4m3},
                                              {CUDA_R_8F_E5M2, Type::kE5m2}};
  return create(layout,
                Matrix{{}, types.at(type), static_cast<int64_t>(rows), static_cast<int64_t>(cols), pitch});
}
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return destroy<Matrix>(layout); }
cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                                cublasLtMatrixLayoutAttribute_t attribute, const void* value,
                                                size_t bytes) {
  return set(layout, attribute, value, bytes);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t,
                                        cudaDataType_t scalars) {
  return create(operation, Operation{{}, scalars == CUDA_R_32I});
}
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return destroy<Operation>(operation);
}
cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute, const void* value,
                                              size_t bytes) {
  return set(operation, attribute, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return create(preference, Descriptor());
}
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return destroy<Descriptor>(preference);
}
cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void* value, size_t bytes) {
  return set(preference, attribute, value, bytes);
}

/// As the real one, it has 8 bits only in the layout TN.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t* results, int* count) {
  const bool is_tn = transposes(operation, CUBLASLT_MATMUL_DESC_TRANSA) &&
                     !transposes(operation, CUBLASLT_MATMUL_DESC_TRANSB);
  if (bytes_of(as<Matrix>(a).type) == 1 && !is_tn) return CUBLAS_STATUS_NOT_SUPPORTED;
  results[0] = {.wavesCount = 1};
  *count = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t handle, const void* alpha,
                              const void* a_data, cublasLtMatrixLayout_t a_layout, const void* b_data,
                              cublasLtMatrixLayout_t b_layout, const void* beta, const void* c_data,
                              cublasLtMatrixLayout_t c_layout, void* d_data, cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t) {
  const auto& operation = as<Operation>(handle);
  const auto& [a, b, c, d] =
      std::array{as<Matrix>(a_layout), as<Matrix>(b_layout), as<Matrix>(c_layout), as<Matrix>(d_layout)};
  const bool transposes_a = transposes(handle, CUBLASLT_MATMUL_DESC_TRANSA);
  const bool transposes_b = transposes(handle, CUBLASLT_MATMUL_DESC_TRANSB);
  const auto [m, k] = transposes_a ? std::pair(a.cols, a.rows) : std::pair(a.rows, a.cols);
  const auto [depth, n] = transposes_b ? std::pair(b.cols, b.rows) : std::pair(b.rows, b.cols);
  if (m != d.rows || n != d.cols || k != depth || a.pitch < a.rows || b.pitch < b.rows || d.pitch < d.rows)
    return CUBLAS_STATUS_INVALID_VALUE;

  const Type scalars = operation.has_whole_scalars ? Type::kS32 : Type::kF32;
  const int epilogue = operation.get(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_DEFAULT);
  const auto* bias = operation.get<const void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, nullptr);
  for (int64_t place = 0; place < d.get<int32_t>(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1) * m * n; ++place) {
    const auto [matrix, row, col] = std::array{place / m / n, place % m, place / m % n};
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) {
      sum += load_number(a.type, a_data, a.offset(matrix, row, i, transposes_a)) *
             load_number(b.type, b_data, b.offset(matrix, i, col, transposes_b));
    }
    sum *= load_number(scalars, alpha);
    if (load_number(scalars, beta) != 0)
      sum += load_number(scalars, beta) * load_number(c.type, c_data, c.offset(matrix, row, col));
    if ((epilogue & CUBLASLT_EPILOGUE_BIAS) != 0) sum += load_number(d.type, bias, row);
    store_number(d.type, d_data, d.offset(matrix, row, col),
                 (epilogue & CUBLASLT_EPILOGUE_RELU) != 0 ? std::max(sum, 0.0) : sum);
  }
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
