// The part of cuBLASLt that the benchmarks use. A test holds these declarations against cublasLt.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace warpfuse::linalg::cublas {

using Status = int;
using Handle = void*;  // the library's, a descriptor or a stream

// X(our name, theirs, value)
#define WARPFUSE_CUBLAS_CONSTANTS(X)                                    \
  X(kSuccess, CUBLAS_STATUS_SUCCESS, 0)                                 \
  X(kNotSupported, CUBLAS_STATUS_NOT_SUPPORTED, 15)                     \
  X(kF32, CUDA_R_32F, 0)                                                \
  X(kF16, CUDA_R_16F, 2)                                                \
  X(kS8, CUDA_R_8I, 3)                                                  \
  X(kS32, CUDA_R_32I, 10)                                               \
  X(kBf16, CUDA_R_16BF, 14)                                             \
  X(kE4m3, CUDA_R_8F_E4M3, 28)                                          \
  X(kE5m2, CUDA_R_8F_E5M2, 29)                                          \
  X(kComputeF32, CUBLAS_COMPUTE_32F, 68)                                \
  X(kComputeS32, CUBLAS_COMPUTE_32I, 72)                                \
  X(kComputeTf32, CUBLAS_COMPUTE_32F_FAST_TF32, 77)                     \
  X(kAsStored, CUBLAS_OP_N, 0)                                          \
  X(kTransposed, CUBLAS_OP_T, 1)                                        \
  X(kPlainEpilogue, CUBLASLT_EPILOGUE_DEFAULT, 1)                       \
  X(kReluEpilogue, CUBLASLT_EPILOGUE_RELU, 2)                           \
  X(kBiasEpilogue, CUBLASLT_EPILOGUE_BIAS, 4)                           \
  X(kBiasReluEpilogue, CUBLASLT_EPILOGUE_RELU_BIAS, 6)                  \
  X(kReduceInComputeType, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2)    \
  X(kReduceAnyhow, CUBLASLT_REDUCTION_SCHEME_MASK, 7)                   \
  X(kLayoutBatch, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5)                \
  X(kLayoutBatchStride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6) \
  X(kOperationOnA, CUBLASLT_MATMUL_DESC_TRANSA, 3)                      \
  X(kOperationOnB, CUBLASLT_MATMUL_DESC_TRANSB, 4)                      \
  X(kOperationEpilogue, CUBLASLT_MATMUL_DESC_EPILOGUE, 7)               \
  X(kOperationBias, CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8)               \
  X(kPreferredWorkspace, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)   \
  X(kPreferredReductions, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3)

#define WARPFUSE_DECLARE(name, theirs, value) inline constexpr int32_t name = value;
WARPFUSE_CUBLAS_CONSTANTS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE

struct Algorithm {
  uint64_t opaque[8];
};

struct Suggestion {
  Algorithm algorithm;
  size_t workspace_bytes;
  Status status;
  float waves;
  int reserved[4];
};

// X(our name, exported symbol, result, parameters...)
#define WARPFUSE_CUBLAS_FUNCTIONS(X)                                                                         \
  X(get_version, cublasLtGetVersion, size_t, void)                                                           \
  X(get_status_name, cublasLtGetStatusName, const char*, Status)                                             \
  X(create, cublasLtCreate, Status, Handle*)                                                                 \
  X(destroy, cublasLtDestroy, Status, Handle)                                                                \
  X(create_layout, cublasLtMatrixLayoutCreate, Status, Handle*, int, uint64_t, uint64_t, int64_t)            \
  X(set_layout, cublasLtMatrixLayoutSetAttribute, Status, Handle, int, const void*, size_t)                  \
  X(destroy_layout, cublasLtMatrixLayoutDestroy, Status, Handle)                                             \
  X(create_operation, cublasLtMatmulDescCreate, Status, Handle*, int, int)                                   \
  X(set_operation, cublasLtMatmulDescSetAttribute, Status, Handle, int, const void*, size_t)                 \
  X(destroy_operation, cublasLtMatmulDescDestroy, Status, Handle)                                            \
  X(create_preference, cublasLtMatmulPreferenceCreate, Status, Handle*)                                      \
  X(set_preference, cublasLtMatmulPreferenceSetAttribute, Status, Handle, int, const void*, size_t)          \
  X(destroy_preference, cublasLtMatmulPreferenceDestroy, Status, Handle)                                     \
  X(suggest, cublasLtMatmulAlgoGetHeuristic, Status, Handle, Handle, Handle, Handle, Handle, Handle, Handle, \
    int, Suggestion*, int*)                                                                                  \
  X(multiply, cublasLtMatmul, Status, Handle, Handle, const void*, const void*, Handle, const void*, Handle, \
    const void*, const void*, Handle, void*, Handle, const Algorithm*, void*, size_t, Handle)

struct Api {
#define WARPFUSE_DECLARE(name, symbol, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  WARPFUSE_CUBLAS_FUNCTIONS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE

  /// With the library's path.
  std::string version;
};

/// Loads the newest that the driver supports, on first use. Throws DeviceError.
const Api& api();

/// Throws DeviceError, which names `call` and the status, unless that is success.
void check(Status status, const char* call);

}  // namespace warpfuse::linalg::cublas
