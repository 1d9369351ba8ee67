// The names that variables are read and saved by.
#pragma once

#include <string>
#include <vector>

namespace warpfuse::spike {

/// `word` counts the floats before it in a Neuron<float>, a Pool, a UnitMeans or a LayerMeans.
struct NamedWord {
  std::string name;
  int word;
};

const std::vector<NamedWord>& neuron_words();
const std::vector<NamedWord>& pool_words();
const std::vector<NamedWord>& unit_mean_words();
const std::vector<NamedWord>& layer_mean_words();

}  // namespace warpfuse::spike
