#include <fmt/format.h>

#include "field/fit/jobs.h"
#include "field/fit/row_scan.h"

namespace warpfuse::field {
namespace {

/// A table where the device can read it, and the batch that is drawn from it.
class DeviceTable {
 public:
  /// `table` must outlive this.
  DeviceTable(const Stream& stream, const io::NpyArray& table, int64_t batch)
      : all_(row_major(table.values.data(), table.rows(), table.cols())) {
    if (stream.device().is_gpu()) {
      copy_ = {stream, table.values, fmt::format("{} samples", table.rows())};
      all_.data = copy_.data();
    }
    if (batch < table.rows())
      batch_ = {stream.device(), batch * table.cols(), fmt::format("a batch of {} samples", batch)};
  }

  MatrixView<const float> draw(const Stream& stream, const JobRunner<RandomRows>& run, uint32_t seed,
                               int64_t step) const {
    if (batch_.size() == 0) return all_;
    const MatrixView<float> batch = batch_.matrix(all_.cols());
    run(stream, {.table = all_.data,
                 .table_rows = static_cast<uint64_t>(all_.rows()),
                 .cols = all_.cols(),
                 .seed = seed,
                 .first_draw = static_cast<uint64_t>(step) * batch.rows(),
                 .count = batch.rows(),
                 .batch = batch.data});
    return batch;
  }

 private:
  MatrixView<const float> all_;
  Buffer<float> copy_;
  Buffer<float> batch_;
};

}  // namespace

struct SampleFit::State {
  SampleSet samples;  // in the model's units
  Scaling scaling;
  JobRunner<RandomRows> draw_rows;
  std::optional<DeviceTable> input = {}, target = {}, pdf = {};
};

SampleFit::SampleFit(const Stream& stream, SampleSet samples, Model model, Scaling scaling, int64_t batch,
                     uint32_t seed)
    : Fit(stream, std::move(model), std::min(batch, std::max<int64_t>(samples.input.rows(), 1)), seed) {
  check(samples);
  const int n_inputs = this->model().n_inputs();
  const int n_outputs = this->model().n_outputs();
  if (samples.input.cols() != n_inputs || samples.target.cols() != n_outputs) {
    throw ShapeError(fmt::format("the samples have {} inputs and {} targets, but the model has {} and {}",
                                 samples.input.cols(), samples.target.cols(), n_inputs, n_outputs));
  }
  check(scaling, n_inputs, n_outputs);
  rescale(samples.input.values, scaling.input, &ColumnScale::to_model);
  rescale(samples.target.values, scaling.output, &ColumnScale::to_model);

  state_ = std::make_unique<State>(
      State{std::move(samples), std::move(scaling), make_runner<RandomRows>(stream.device())});
  state_->input.emplace(stream, state_->samples.input, batch);
  state_->target.emplace(stream, state_->samples.target, batch);
  if (state_->samples.pdf) state_->pdf.emplace(stream, *state_->samples.pdf, batch);
}

SampleFit::SampleFit(SampleFit&&) noexcept = default;
SampleFit& SampleFit::operator=(SampleFit&&) noexcept = default;
SampleFit::~SampleFit() = default;

const Scaling& SampleFit::scaling() const { return state_->scaling; }
int64_t SampleFit::n_samples() const { return state_->samples.input.rows(); }

Fit::Batch SampleFit::draw(int64_t step) {
  const auto rows_of = [&](const std::optional<DeviceTable>& table) {
    return table ? table->draw(stream(), state_->draw_rows, schedule().seed, step)
                 : MatrixView<const float>();
  };
  Batch batch{rows_of(state_->input), rows_of(state_->target), rows_of(state_->pdf)};
  if (batch.pdf.cols() == 1) batch.pdf = {batch.pdf.data, {batch.pdf.rows(), batch.target.cols()}, {1, 0}};
  return batch;
}

double SampleFit::rms_error(const RowProgress& progress) {
  const io::NpyArray& target = state_->samples.target;
  const int64_t cols = target.cols();
  std::vector<double> squared_errors(cols);
  double squared_target = 0;
  const auto compare = [&](int64_t first_row, std::span<float> outputs) {
    const float* wanted = &target.values[first_row * cols];
    for (size_t i = 0; i < outputs.size();) {
      for (double& sum : squared_errors) {
        sum += std::pow(double{outputs[i]} - wanted[i], 2);
        squared_target += std::pow(wanted[i++], 2);
      }
    }
  };
  scan_rows(stream(), model(), state_->samples.input, {}, compare, progress);

  double in_model_units = 0;
  double in_data_units = 0;
  for (int64_t col = 0; col < cols; ++col) {
    in_model_units += squared_errors[col];
    in_data_units +=
        squared_errors[col] * (scaling().output.empty() ? 1 : std::pow(scaling().output[col].scale, 2));
  }
  const auto values = static_cast<double>(target.values.size());
  check_converging(in_model_units / values, squared_target / values);
  return std::sqrt(in_data_units / values);
}

}  // namespace warpfuse::field
