// Where a config puts each parameter. Making a layout checks the config against every limit.
#pragma once

#include <cstdint>
#include <vector>

#include "field/encoding_layout.h"
#include "warpfuse/field/model.h"

namespace warpfuse::field {

/// One row-major weight matrix. The first layer's columns and the last layer's rows are padded to multiples
/// of 16; the other sides are the network's width, whatever that is.
struct Layer {
  int rows;  ///< outputs
  int cols;  ///< inputs
  int64_t first_param;
  int64_t first_bias = 0;  ///< of `rows`, if the network has biases
};

struct ModelLayout {
  ModelLayout(const Config& config, int n_inputs, int n_outputs);
  /// Of an encoding alone, whose outputs include any padding.
  ModelLayout(EncodingLayout alone, Precision precision, bool deterministic);

  bool has_network() const { return !layers.empty(); }
  int64_t n_params() const { return n_network_params + encoding.n_params; }
  std::vector<NamedParams> named_params() const;
  /// Of one product of a sample with a layer's matrix, without padding.
  double product_flops(int layer) const;

  EncodingLayout encoding;
  NetworkConfig network;
  Precision precision;
  bool deterministic;
  int n_outputs;
  std::vector<Layer> layers;
  /// So many of each hidden layer's last neurons bypass its ReLU. No config sets this: it is for applications
  /// that run the network by themselves.
  int linear_neurons = 0;
  int64_t n_weights = 0;
  /// The weights and then the biases.
  int64_t n_network_params = 0;
};

}  // namespace warpfuse::field
