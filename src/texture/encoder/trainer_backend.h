#pragma once

#include <memory>
#include <vector>

#include "measure/search_space.h"
#include "texture/encoder/start.h"
#include "warpfuse/runtime/stream.h"

namespace warpfuse::texture {

/// Holds a set in training. Only what returns a result waits for the work that was queued before it.
class TrainerBackend {
 public:
  virtual ~TrainerBackend() = default;

  virtual void set_controls(const Controls& controls) = 0;
  /// Also gives the cells their classes.
  virtual void take_census(float dead_zone, Census& census) = 0;
  /// Gives every latent its first value.
  virtual void draw_values(const Rounding& rounding) = 0;
  virtual void run(const Step& step) = 0;
  virtual Tallies tallies() = 0;
  /// Rounds the values, and returns their codes. Steps may then move only the network.
  virtual LargeArray<int16_t> freeze(float dead_zone) = 0;
  virtual std::vector<unsigned char> classes() = 0;
  virtual std::vector<float> params() = 0;
};

struct TrainingProblem {
  Geometry geometry;
  int channels;
  /// Outlives the back end.
  const Targets& targets;
  /// Patches in a step.
  int batch;
};

std::unique_ptr<TrainerBackend> make_cpu_trainer(const Device& device, const TrainingProblem& problem,
                                                 Start& start);
std::unique_ptr<TrainerBackend> make_gpu_trainer(const Stream& stream, const TrainingProblem& problem,
                                                 Start& start);
measure::SearchSpace gpu_search_space(const Device& device, Shape shape, int batch);

}  // namespace warpfuse::texture
