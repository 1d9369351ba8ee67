// The part of cuDNN 9's graph interface that the benchmarks use. A test holds these declarations against
// cudnn.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace warpfuse::linalg::cudnn {

using Status = int;
using Handle = void*;  // the library's, a descriptor or a stream

// X(our name, theirs, value)
#define WARPFUSE_CUDNN_CONSTANTS(X)                                               \
  X(kSuccess, CUDNN_STATUS_SUCCESS, 0)                                            \
  X(kF32, CUDNN_DATA_FLOAT, 0)                                                    \
  X(kF16, CUDNN_DATA_HALF, 2)                                                     \
  X(kBf16, CUDNN_DATA_BFLOAT16, 9)                                                \
  X(kCrossCorrelation, CUDNN_CROSS_CORRELATION, 1)                                \
  X(kFallbackHeuristic, CUDNN_HEUR_MODE_FALLBACK, 2)                              \
  X(kUsualHeuristic, CUDNN_HEUR_MODE_A, 3)                                        \
  X(kUsesTensorCores, CUDNN_NUMERICAL_NOTE_TENSOR_CORE, 0)                        \
  X(kNarrowsInputs, CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS, 1)                  \
  X(kNarrowsSums, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION, 2)            \
  X(kUsesFft, CUDNN_NUMERICAL_NOTE_FFT, 3)                                        \
  X(kUsesWinograd, CUDNN_NUMERICAL_NOTE_WINOGRAD, 5)                              \
  X(kNoteKinds, CUDNN_NUMERICAL_NOTE_TYPE_COUNT, 10)                              \
  X(kHandleValue, CUDNN_TYPE_HANDLE, 0)                                           \
  X(kTypeValue, CUDNN_TYPE_DATA_TYPE, 1)                                          \
  X(kInt64Value, CUDNN_TYPE_INT64, 3)                                             \
  X(kFloatValue, CUDNN_TYPE_FLOAT, 4)                                             \
  X(kPointerValue, CUDNN_TYPE_VOID_PTR, 6)                                        \
  X(kConvolutionModeValue, CUDNN_TYPE_CONVOLUTION_MODE, 7)                        \
  X(kHeuristicModeValue, CUDNN_TYPE_HEUR_MODE, 8)                                 \
  X(kNoteValue, CUDNN_TYPE_NUMERICAL_NOTE, 11)                                    \
  X(kDescriptorValue, CUDNN_TYPE_BACKEND_DESCRIPTOR, 15)                          \
  X(kConvolution, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR, 1)                        \
  X(kConvolutionArithmetic, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, 100)                \
  X(kConvolutionMode, CUDNN_ATTR_CONVOLUTION_CONV_MODE, 101)                      \
  X(kConvolutionDilations, CUDNN_ATTR_CONVOLUTION_DILATIONS, 102)                 \
  X(kConvolutionStrides, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 103)              \
  X(kConvolutionPaddingAfter, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 104)          \
  X(kConvolutionPaddingBefore, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 105)          \
  X(kConvolutionSides, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 106)                  \
  X(kEngine, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 2)                                  \
  X(kEngineIndex, CUDNN_ATTR_ENGINE_GLOBAL_INDEX, 1301)                           \
  X(kEngineNotes, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, 1303)                         \
  X(kConfig, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, 3)                               \
  X(kConfigEngine, CUDNN_ATTR_ENGINECFG_ENGINE, 300)                              \
  X(kHeuristic, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR, 4)                           \
  X(kHeuristicMode, CUDNN_ATTR_ENGINEHEUR_MODE, 200)                              \
  X(kHeuristicGraph, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, 201)                  \
  X(kHeuristicResults, CUDNN_ATTR_ENGINEHEUR_RESULTS, 202)                        \
  X(kPlan, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, 5)                            \
  X(kPlanHandle, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, 400)                           \
  X(kPlanConfig, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, 401)                    \
  X(kPlanWorkspace, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 402)                \
  X(kForward, CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR, 10)         \
  X(kForwardAlpha, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, 700)           \
  X(kForwardBeta, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, 701)             \
  X(kForwardConvolution, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 702) \
  X(kForwardFilters, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, 703)             \
  X(kForwardInput, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, 704)               \
  X(kForwardOutput, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, 705)              \
  X(kGraph, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR, 15)                          \
  X(kGraphHandle, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, 800)                          \
  X(kGraphOperations, CUDNN_ATTR_OPERATIONGRAPH_OPS, 801)                         \
  X(kPack, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, 16)                             \
  X(kPackIds, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, 1000)                           \
  X(kPackPointers, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, 1001)                   \
  X(kPackWorkspace, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, 1003)                      \
  X(kTensor, CUDNN_BACKEND_TENSOR_DESCRIPTOR, 17)                                 \
  X(kTensorAlignment, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 900)                      \
  X(kTensorType, CUDNN_ATTR_TENSOR_DATA_TYPE, 901)                                \
  X(kTensorShape, CUDNN_ATTR_TENSOR_DIMENSIONS, 902)                              \
  X(kTensorStrides, CUDNN_ATTR_TENSOR_STRIDES, 903)                               \
  X(kTensorId, CUDNN_ATTR_TENSOR_UNIQUE_ID, 906)

#define WARPFUSE_DECLARE(name, theirs, value) inline constexpr int name = value;
WARPFUSE_CUDNN_CONSTANTS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE

// X(our name, exported symbol, result, parameters...)
#define WARPFUSE_CUDNN_FUNCTIONS(X)                                                    \
  X(get_version, cudnnGetVersion, size_t, void)                                        \
  X(get_status_name, cudnnGetErrorString, const char*, Status)                         \
  X(get_last_error, cudnnGetLastErrorString, void, char*, size_t)                      \
  X(create, cudnnCreate, Status, Handle*)                                              \
  X(destroy, cudnnDestroy, Status, Handle)                                             \
  X(set_stream, cudnnSetStream, Status, Handle, Handle)                                \
  X(create_descriptor, cudnnBackendCreateDescriptor, Status, int, Handle*)             \
  X(destroy_descriptor, cudnnBackendDestroyDescriptor, Status, Handle)                 \
  X(set, cudnnBackendSetAttribute, Status, Handle, int, int, int64_t, const void*)     \
  X(get, cudnnBackendGetAttribute, Status, Handle, int, int, int64_t, int64_t*, void*) \
  X(finalize, cudnnBackendFinalize, Status, Handle)                                    \
  X(execute, cudnnBackendExecute, Status, Handle, Handle, Handle)

struct Api {
#define WARPFUSE_DECLARE(name, symbol, Result, ...) Result (*name)(__VA_ARGS__) = nullptr;  // NOLINT
  WARPFUSE_CUDNN_FUNCTIONS(WARPFUSE_DECLARE)
#undef WARPFUSE_DECLARE

  /// With the library's path.
  std::string version;
};

/// Loads it on first use. Throws DeviceError.
const Api& api();

/// Throws DeviceError, which names `call`, the status and the library's reason, unless that is success.
void check(Status status, std::string_view call);

}  // namespace warpfuse::linalg::cudnn
