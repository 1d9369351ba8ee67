// Fields of any function, known by a table of samples in the host's memory. docs/arrays.md has the commands.
#pragma once

#include <optional>

#include "warpfuse/field/fit.h"
#include "warpfuse/field/scaling.h"
#include "warpfuse/io/npy.h"

namespace warpfuse::field {

/// Each table has a row for every sample.
struct SampleSet {
  io::NpyArray input;
  io::NpyArray target;
  /// Divides the loss: one column, or one for each of the target's.
  std::optional<io::NpyArray> pdf = {};
};

/// Throws ShapeError unless the tables fit each other and hold finite values, positive ones in `pdf`.
void check(const SampleSet& samples);

/// Takes each input's range to [0, 1], and each target to a mean of 0 and a standard deviation of 1.
Scaling normalizing_scaling(const SampleSet& samples);

/// Describes the first column, if any, that `scaling` leaves outside [0, 1] although a grid or OneBlob gets
/// it.
std::optional<std::string> input_out_of_range(const io::NpyArray& input, const Config& config,
                                              const Scaling& scaling = {});

/// For normalized samples. Up to 3 inputs get a grid, no finer than the samples are dense.
Config default_sample_config(int n_inputs, int64_t n_samples);

/// Told now and then how many rows are done. It may throw to abandon the work.
using RowProgress = std::function<void(int64_t rows)>;

/// The model's output for each row of `input`. The device needs a few tens of megabytes, whatever the size.
/// Throws ShapeError if the widths differ.
io::NpyArray evaluate(const Stream& stream, Model& model, const io::NpyArray& input,
                      const Scaling& scaling = {}, const RowProgress& progress = {});

/// Trains on rows that the device draws at random, or on all rows if a batch would hold them. A GPU gets a
/// copy of the tables, and the CPU reads them where they are.
class SampleFit : public Fit {
 public:
  /// `seed` decides the draws. Throws ShapeError unless the samples, the scaling and the model fit together.
  SampleFit(const Stream& stream, SampleSet samples, Model model, Scaling scaling, int64_t batch,
            uint32_t seed = Model::kDefaultSeed);
  SampleFit(SampleFit&&) noexcept;
  SampleFit& operator=(SampleFit&&) noexcept;
  ~SampleFit() override;

  const Scaling& scaling() const;
  int64_t n_samples() const;

  /// The root of the mean squared error over all samples, in the target's units. Throws DivergenceError.
  double rms_error(const RowProgress& progress = {});

 private:
  Batch draw(int64_t step) override;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpfuse::field
