// What every fit does, whatever it draws its batches from: PictureFit and SampleFit are the two kinds.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "warpfuse/field/trainer.h"

namespace warpfuse::field {

struct FitProgress {
  int64_t steps = 0;  ///< since the fit began
  float loss = 0;     ///< of the latest step
};

/// With the data and the trainer's state, this decides every step that is still to come.
struct FitSchedule {
  int64_t batch = 0;
  uint32_t seed = 0;
  // As given to Fit::cool_down.
  int64_t cooling_steps = 0;
  int64_t end = 0;

  bool operator==(const FitSchedule&) const = default;
};

/// Owns a model and its trainer. Nothing is allocated on the device by any step but the first.
class Fit {
 public:
  static constexpr int64_t kMaxBatch = int64_t{1} << 40;

  virtual ~Fit() = default;

  Model& model() const { return *model_; }
  const Trainer& trainer() const { return trainer_; }
  const Stream& stream() const { return stream_; }
  const FitSchedule& schedule() const { return schedule_; }
  int64_t batch() const { return schedule_.batch; }
  FitProgress progress() const { return progress_; }

  /// Carries on from the step at which `state` was saved with this fit's model.
  void resume(const TrainerState& state);

  /// Lowers the learning rate in a straight line over the `steps` before step `end`, and holds it there. At a
  /// constant rate the last steps' noise stays in the model. Until this is called, the rate is the config's.
  void cool_down(int64_t steps, int64_t end);

  /// Takes `steps` more steps. It waits for the device, and asks `keep_going`, only after the first, after
  /// the last and about ten times a second. Throws DivergenceError.
  void train(int64_t steps, const std::function<bool(const FitProgress&)>& keep_going = {});

 protected:
  struct Batch {
    MatrixView<const float> input;
    MatrixView<const float> target;
    MatrixView<const float> pdf = {};
  };

  Fit(Stream stream, Model model, int64_t batch, uint32_t seed);
  Fit(Fit&&) noexcept = default;
  Fit& operator=(Fit&&) noexcept = default;

  /// Queues the making of the batch that `schedule().seed` gives for this step.
  virtual Batch draw(int64_t step) = 0;

  /// Throws DivergenceError if a model with this mean squared error is far worse than one with no training.
  /// The loss cannot tell: RelativeL2 stays near 1 however far the outputs run away.
  void check_converging(double squared_error, double squared_target) const;

 private:
  float learning_rate() const;

  Stream stream_;
  std::unique_ptr<Model> model_;  // The trainer keeps its address.
  Trainer trainer_;
  FitSchedule schedule_;
  FitProgress progress_;
};

}  // namespace warpfuse::field
