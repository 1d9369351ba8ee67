// Small networks and their inputs.
#pragma once

#include <string>
#include <vector>

#include "spike/replay/case.h"
#include "support/backends.h"

namespace warpfuse::spike {

/// On the CPU it has one thread, since single cycles of a small network would only keep the others waiting.
class SpikeTest : public testing::BackendTest {
 protected:
  Device device() const {
    return BackendTest::device().is_gpu() ? BackendTest::device() : Device({.device = "cpu", .threads = 1});
  }
};

struct LayerSketch {
  std::string name;
  std::string type;
  std::vector<int> shape;
  /// The members of a JSON object.
  std::string links;
};

struct PathSketch {
  std::string sender;
  std::string receiver;
  std::string type = "Forward";
  std::string pattern = "Full";
};

/// With the defaults of each type.
Model sketched_model(const std::vector<LayerSketch>& layers, const std::vector<PathSketch>& paths);

/// Has every cortical and predictive type. Its sizes, delays, channels and rules of learning follow from
/// `seed`, and its layers have about `width` squared units.
Model random_model(int seed, int width = 4);
/// The same for the types of the basal ganglia and Rubicon.
Model random_agent(int seed);
/// Makes every layer draw random numbers as it runs.
Model with_noise(Model model);

/// For every layer that takes any. Some units are left free.
RecordedInput random_input(const Model& model, int trial, int datum);
Modulators random_modulators(int trial, int datum);
/// Gives each of the network's data these two for the next trial, by its number among all ranks.
void show_random_inputs(Network& network, int trial);

}  // namespace warpfuse::spike
