#include "spike/engine/variable_names.h"

#include "spike/equations/variables.h"

namespace warpfuse::spike {

const std::vector<NamedWord>& neuron_words() {
#define WARPFUSE_NAME(member, name, feature) {name, VariableIndex::member},
  static const std::vector<NamedWord> words = {WARPFUSE_NEURON_VARIABLES(WARPFUSE_NAME)};
#undef WARPFUSE_NAME
  return words;
}

const std::vector<NamedWord>& pool_words() {
  static const std::vector<NamedWord> words = [] {
    std::vector<std::string> names = {"FFs",    "FBs",     "GeExts", "FSi",      "SSi",     "SSf",   "SSGi",
                                      "GiOrig", "TotalGi", "FFAvg",  "FFAvgPrv", "Clamped", "Gated", "RT"};
    for (const char* phase : {"", "Minus", "Plus"}) {
      for (const char* statistic : {"Avg", "Max"}) {
        for (const char* summary : {"CaP", "CaD", "CaPMax", "Act", "GeInt", "GiInt"})
          names.push_back(std::string(summary) + statistic + phase);
      }
    }
    static_assert(sizeof(Pool) == (14 + 3 * 2 * 6) * sizeof(float), "the names above follow Pool's members");
    std::vector<NamedWord> numbered;
    numbered.reserve(names.size());
    for (std::string& name : names) numbered.push_back({std::move(name), static_cast<int>(numbered.size())});
    return numbered;
  }();
  return words;
}

const std::vector<NamedWord>& unit_mean_words() {
  static const std::vector<NamedWord> words = {
      {"ActAvg", 0}, {"AvgPct", 1}, {"TrgAvg", 2}, {"DTrgAvg", 3}, {"AvgDif", 4}};
  return words;
}

const std::vector<NamedWord>& layer_mean_words() {
  static const std::vector<NamedWord> words = {
      {"ActMAvg", 0}, {"ActPAvg", 1}, {"AvgMaxGeM", 2}, {"AvgMaxGiM", 3}, {"GiMult", 4}};
  return words;
}

}  // namespace warpfuse::spike
