#include "fuzz/demands.h"
#include "fuzz/spike_samples.h"
#include "fuzz/target.h"
#include "warpfuse/spike/task.h"

namespace warpfuse::fuzz {
namespace {

void read_spike_patterns(std::string_view bytes) {
  const spike::Model& model = least_spike_model();
  const spike::PatternTable table = spike::read_patterns(as_file(bytes), model);
  for (const auto& [layer, values] : table.columns)
    demand(values.size() == table.names.size() * model.layers[layer].units(),
           "a column does not fit its layer");
}

std::vector<std::string> spike_patterns_seeds() {
  return {
      "Name,In_2,In_1,Out[0,0],Out[0,1],Out[1,0],Out[1,1]\n#1,1,0,1,0,0.5,-1\n# "
      "Note\nb,0,1,0,1,0,1\nc,1,1,0,0,0,0\n",
      "\xef\xbb\xbfTitle\r\n\r\n;$Notes;in;out\r\n0;\"a \"\"b\"\"\r\nc\";0,5 +1;0110\r\n",
      "_H:\t$Name\t%In[2:0,0]<2:1,2>\t#In[2:0,1]\tOut\tOut\tOut\tOut\n_D:\ta\t1\t0\t0\t1\t1\t0\n"};
}

const Target kSpikePatterns("spike_patterns", read_spike_patterns, spike_patterns_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
