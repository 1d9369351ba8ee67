// One run of training, from a spectrum to a file.
#pragma once

#include <string>

#include "texture/encoder/rate_control.h"
#include "texture/encoder/schedule.h"

namespace warpfuse::texture {

/// All that is known before training.
struct Subject {
  /// Throws as compress() does.
  Subject(const Device& device, const Material& material, const Options& options);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  Description description;
  BitWriter written_description;
  Targets targets;
  Spectrum spectrum;
  /// The bound on the file, which may be infinite.
  double file_bits;
  Design design;
};

/// In patches.
int batch_of(const Subject& subject, const Options& options);
int64_t steps_of(const Device& device, const Subject& subject, const Options& options);

class TrainingRun {
 public:
  /// `subject` and `options` outlive it.
  TrainingRun(const Stream& stream, const Subject& subject, const Options& options);

  bool is_done() const { return next_step_ == schedule_.steps(); }
  int64_t steps_taken() const { return next_step_; }
  int64_t freezing() const { return schedule_.freezing(); }
  /// Queues one, and at the end of a round waits for it.
  void step();
  /// Waits. The PSNR is of the steps since the last call.
  Progress progress();
  /// Of whatever has been reached.
  std::string file();

  /// For timing: queues the kernels of an earlier step again, and never waits.
  void repeat(int64_t step) { backend_->run(schedule_.at(step, price_)); }

 private:
  struct Mark {
    int64_t step = 0;
    Tallies tallies = {};
  };

  double passes_between(const Mark& from, const Mark& to) const;
  double psnr_between(const Mark& from, const Mark& to) const;
  void end_round();

  const Subject& subject_;
  TrainingProblem problem_;
  double step_size_;
  Schedule schedule_;
  Start start_;
  std::unique_ptr<TrainerBackend> backend_;
  std::unique_ptr<RateControl> rate_;
  float price_;
  std::optional<PackedLatents> latents_;
  int64_t next_step_ = 0;
  Mark round_start_;
  Mark last_report_;
};

}  // namespace warpfuse::texture
