// The most samples a second that each unit of a GPU allows a model, from the rates that the unit reaches
// alone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "field/layout.h"
#include "measure/benchmark.h"

namespace warpfuse::field {

/// The network's multiplications and additions for one sample, without padding. Training adds each layer's
/// weight gradient and, except in the first layer, its input gradient.
double dense_flops(const ModelLayout& layout, bool is_training);

/// Measures each GPU and code path once.
class Ceilings {
 public:
  /// In Msamples/s. A model's memory traffic is at least its inputs, and its outputs or targets.
  std::vector<measure::Ceiling> of(const Stream& stream, const ModelLayout& layout, bool is_training);

 private:
  /// Per second.
  struct Rates {
    double flops;
    double bytes;
    double special_functions;
  };

  static Rates measure_rates(const Stream& stream);

  std::map<std::string, Rates> rates_;
};

}  // namespace warpfuse::field
