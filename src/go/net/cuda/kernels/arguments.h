// What the host passes to the kernels that work on whole boards. They mirror the steps in dataflow.h.
#pragma once

#include "linalg/ragged/cuda/kernels/layout.h"
#include "warpfuse/go/records.h"
#include "warpfuse/linalg/kinds.h"

namespace warpfuse::go {

/// A block has one board at a time.
inline constexpr int kBoardThreads = 512;
/// The start of its shared memory is for partial results: two for each of a thread's eight channels.
inline constexpr int kScratchFloats = 16 * kBoardThreads;
/// Of channels that are pooled together, and of a dense layer's outputs.
inline constexpr int kMaxBoardVector = 8 * kBoardThreads;

/// The arrays have zeros up to a whole octet.
struct GpuAffine {
  const float* scale;
  const float* shift;
  linalg::Activation activation;
};

struct GpuDense {
  /// [input][output], with zeros up to a multiple of four outputs.
  const float* weights;
  const float* bias;
  int inputs;
  int outputs;
  linalg::Activation activation;
};

/// Some channels of a tensor.
struct Channels {
  const char* tensor;
  int first_octet;
  int count;
};

struct BoardBias {
  float* values;
  int stride;
};

/// One position of a batch, in pinned host memory.
struct Request {
  /// Of the whole batch. Only the first request has them.
  ragged::Counts counts;
  int first_row;
  Features features;
};

struct UnpackArguments {
  ragged::Batch batch;
  const Request* requests;
  char* planes;
  GpuDense global_bias;
  BoardBias bias;
};

struct PoolArguments {
  ragged::Batch batch;
  Channels input;
  GpuDense to_bias;
  BoardBias bias;
};

struct NormalizeArguments {
  ragged::Batch batch;
  Channels input;
  float epsilon;
  bool spans_board;
  /// It has whole slabs.
  GpuAffine affine;
  char* output;
};

/// A board has a block for each.
enum HeadJob { kPolicyJob, kValueJob, kOwnershipJob, kHeadJobs };

struct HeadsArguments {
  ragged::Batch batch;

  Channels pooled;
  GpuAffine pooled_affine;
  GpuDense to_policy_bias;
  /// The second has no outputs if there is only one.
  GpuDense to_pass[2];
  Channels policy;
  GpuAffine policy_affine;
  /// [kPolicies][channel], with whole octets.
  const float* to_policy;

  Channels value;
  GpuAffine value_affine;
  GpuDense to_hidden;
  GpuDense to_values;
  const float* to_ownership;

  /// In pinned host memory.
  Logits* logits;
};

}  // namespace warpfuse::go
