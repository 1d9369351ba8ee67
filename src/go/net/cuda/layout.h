// How a network's steps and channels map onto ragged problems and their slabs.
#pragma once

#include <vector>

#include "go/net/dataflow.h"
#include "linalg/ragged/cuda/attention.h"
#include "linalg/ragged/cuda/convolution.h"

namespace warpfuse::go {

inline int slabs_for(int channels) { return ceil_div(channels, ragged::kSlabChannels); }

/// Where each of a tensor's channels is among its slabs.
using Places = std::vector<int>;

struct ConvLayout {
  ragged::ConvProblem problem;
  Places inputs;
  Places sums;
};

/// The channels of `heads.input`, whose parts each start at an octet.
struct HeadsLayout {
  explicit HeadsLayout(const Heads& heads);

  Places places;
  int pooled_octet;
  int value_octet;
};

/// Of the step at `index`, which is a Convolve.
ConvLayout conv_layout(const Dataflow& dataflow, size_t index);
ragged::AttentionProblem attention_problem(const HeadLayout& heads);

}  // namespace warpfuse::go
