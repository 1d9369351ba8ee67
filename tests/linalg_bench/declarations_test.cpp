// Holds our declarations of cuBLASLt and cuDNN against their headers.
#include <gtest/gtest.h>

#include <cstddef>

#include "linalg/bench/cuda/cublas.h"
#include "linalg/bench/cuda/cudnn.h"
#include "support/signature.h"

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#endif
#if __has_include(<cudnn.h>) && __has_include(<cuda_runtime_api.h>)
#include <cudnn.h>
#endif

#define EXPECT_SAME_SIGNATURE(name, symbol, ...) \
  EXPECT_EQ(testing::signature(Api().name), testing::signature(decltype(&(symbol)){})) << #name;
#define EXPECT_SAME_VALUE(name, theirs, value) EXPECT_EQ(name, static_cast<int>(theirs));

namespace warpfuse::linalg::cublas {

TEST(Declarations, MatchCublas) {
#if defined(CUBLAS_VER_MAJOR) && CUBLAS_VER_MAJOR >= 12
  WARPFUSE_CUBLAS_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  WARPFUSE_CUBLAS_CONSTANTS(EXPECT_SAME_VALUE)
  EXPECT_EQ(sizeof(Algorithm), sizeof(cublasLtMatmulAlgo_t));
  EXPECT_EQ(sizeof(Suggestion), sizeof(cublasLtMatmulHeuristicResult_t));
  EXPECT_EQ(offsetof(Suggestion, workspace_bytes), offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize));
  EXPECT_EQ(offsetof(Suggestion, status), offsetof(cublasLtMatmulHeuristicResult_t, state));
  EXPECT_EQ(offsetof(Suggestion, waves), offsetof(cublasLtMatmulHeuristicResult_t, wavesCount));
#else
  GTEST_SKIP() << "the headers of cuBLAS 12 or later are not installed";
#endif
}

}  // namespace warpfuse::linalg::cublas

namespace warpfuse::linalg::cudnn {

TEST(Declarations, MatchCudnn) {
#if defined(CUDNN_MAJOR) && CUDNN_MAJOR == 9
  WARPFUSE_CUDNN_FUNCTIONS(EXPECT_SAME_SIGNATURE)
  WARPFUSE_CUDNN_CONSTANTS(EXPECT_SAME_VALUE)
#else
  GTEST_SKIP() << "the headers of cuDNN 9 are not installed";
#endif
}

}  // namespace warpfuse::linalg::cudnn
