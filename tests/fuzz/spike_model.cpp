#include "fuzz/demands.h"
#include "fuzz/target.h"
#include "spike/model/connections.h"

namespace warpfuse::fuzz {
namespace {

void read_spike_model(std::string_view bytes) {
  // A few bytes may rightly ask for gigabytes.
  constexpr int kMostBuilt = 5000;
  const spike::Model model = spike::parse_model(bytes, "input", [](const std::string& /*warning*/) {});
  const std::string written = without_refusal([&] { return model_json(model); });
  demand(without_refusal([&] { return model_json(spike::parse_model(written, "written")); }) == written,
         "another model comes of " + written);
  if (count_neurons(model) > kMostBuilt || count_synapses(model) > kMostBuilt) return;

  for (const spike::Path& path : model.paths) {
    const spike::PathWeights wired = connect(model, path);
    demand(std::ssize(wired.senders) == count_synapses(model, path), "the synapses are miscounted");
    for (const int32_t sender : wired.senders)
      demand(sender >= 0 && sender < model.layers[path.sender].units(), "a sender is outside its layer");
  }
  check(model, initial_weights(model, 1));
}

std::vector<std::string> spike_model_seeds() {
  const auto joined_by = [](const char* path) {
    return R"({"layers":[{"name":"A","shape":[2,3,1,2]},{"name":"B","shape":[3,2,2,1]},{"name":"C","shape":[2,3]}],)"
           R"("paths":[{"send":["A","B","C"],"recv":"B",)" +
           std::string(path) + R"(},{"send":["A","B"],"recv":"C",)" + path + "}]}";
  };
  return {
      joined_by(R"("pattern":"OneToOne","pattern_params":{"NCons":3,"SendStart":1,"RecvStart":2})"),
      joined_by(R"("pattern":"PoolOneToOne","pattern_params":{"NPools":2,"SendStart":1,"RecvStart":1})"),
      joined_by(
          R"("pattern":"PoolTile","pattern_params":{"Size.X":2,"Skip.Y":1,"Start.X":-1,"Wrap":false,"Recip":true})"),
      joined_by(
          R"("pattern":"UniformRand","pattern_params":{"PCon":0.3,"SelfCon":true,"Recip":true,"RandSeed":4})"),
      R"({"version":1,"name":"n","task":"fsa","context":{"MinusCycles":150,"NData":2,"ISICycles":0},"neurons":4,
"layers":[{"name":"I","type":"Input","shape":[1,2],"class":["c"],"params":{"Acts.Dt.GeDt":0.3}}, // Shown
{"name":"P","shape":[2,1],"links":{"DriveLayName":"I"},"params":{"Type":"PulvinarLayer","Acts.Init.GeVar":0.1}}],
"paths":[{"send":"I","recv":"P","type":"CTCtxt","senders":[[1,0],[]],"synapses":2,"params":{"Com.Delay":3}}],
"styles":[{"select":[".c","#P","Path"],"params":{"Inhib.Layer.Gi":1.1,"SWts.Adapt.SigGain":2}}],
"environment":{"Trials":4},"rubicon":{"USs.PVposWts":[1,1]}})",
      R"({"network":{"layers":[{"name":"G","type":"VSMatrix","shape":[1,2,1,1],"links":{"DAMod":"D1Mod"}},
{"name":"N","type":"VSMatrix","shape":[1,2,1,2],"links":{"OtherName":"G"},"params":{"Inhib.Pool.On":true}}],
"paths":[{"send":"G","recv":"N","type":"BLA","pattern":"BLANovelPath"},{"send":"N","recv":"G"}]}})"};
}

const Target kSpikeModel("spike_model", read_spike_model, spike_model_seeds);

}  // namespace
}  // namespace warpfuse::fuzz
