// emer/axon's .wts files. They are not gzipped, so that a change reaches the parser.
#include "fuzz/spike_samples.h"
#include "fuzz/target.h"

namespace warpfuse::fuzz {
namespace {

std::vector<std::string> spike_weights_seeds() {
  spike::write_weights(scratch_path(), least_spike_model(), spike::initial_weights(least_spike_model(), 1));
  return {contents_of(scratch_path()),
          R"({"layers":[{"Layer":"in","Paths":null},{"Layer":"Out","MetaData":{"GiMult":1.5},"Paths":[
{"From":"In","MetaData":{"GScale":"1"},"Rs":[{"Si":[0],"Wt":[1]},{"Si":[0,1],"Wt":[0,2]},{},{"Si":[1],"Wt":[0.5]}]},
{"From":"Out","Rs":[{"Si":[0],"Wt":[1]},{"Si":[1],"Wt":[1]},{"Si":[2],"Wt":[1]},{"Ri":3,"Si":[3],"Wt":[1]}]}]}]})"};
}

const Target kSpikeWeights(
    "spike_weights", [](std::string_view bytes) { spike::read_weights(as_file(bytes), least_spike_model()); },
    spike_weights_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
