#include "field/fit/row_scan.h"

#include <fmt/format.h>

#include "field/range.h"

namespace warpfuse::field {

void scan_rows(const Stream& stream, Model& model, const io::NpyArray& input,
               std::span<const ColumnScale> scales, const RowVisitor& visit, const RowProgress& progress) {
  constexpr int64_t kChunkValues = 1 << 21;
  const int64_t n_inputs = model.n_inputs();
  const int64_t n_outputs = model.n_outputs();
  const int64_t chunk_rows = std::clamp<int64_t>(input.rows(), 1, kChunkValues / (n_inputs + n_outputs));
  Buffer<float> inputs(stream.device(), chunk_rows * n_inputs, "evaluating");
  const Buffer<float> outputs(stream.device(), chunk_rows * n_outputs, "evaluating");
  std::vector<float> values;
  for_pieces({0, input.rows()}, chunk_rows, [&](Range rows) {
    values.assign(input.values.begin() + rows.first * n_inputs, input.values.begin() + rows.end() * n_inputs);
    rescale(values, scales, &ColumnScale::to_model);
    inputs.upload(stream, values);
    model.infer(stream, row_major(inputs.data(), rows.count, n_inputs),
                row_major(outputs.data(), rows.count, n_outputs));
    values.resize(rows.count * n_outputs);
    outputs.download(stream, values);
    visit(rows.first, values);
    if (progress) progress(rows.end());
  });
}

io::NpyArray evaluate(const Stream& stream, Model& model, const io::NpyArray& input, const Scaling& scaling,
                      const RowProgress& progress) {
  io::check_table(input);
  check(scaling, model.n_inputs(), model.n_outputs());
  if (input.cols() != model.n_inputs()) {
    throw ShapeError(fmt::format("the input is {}x{}, but the model takes {} columns; give one sample a row",
                                 input.rows(), input.cols(), model.n_inputs()));
  }
  io::NpyArray output{{input.rows(), model.n_outputs()}, {}};
  output.values.reserve(output.rows() * output.cols());
  const auto append = [&](int64_t /*first_row*/, std::span<float> values) {
    rescale(values, scaling.output, &ColumnScale::to_data);
    output.values.insert(output.values.end(), values.begin(), values.end());
  };
  scan_rows(stream, model, input, scaling.input, append, progress);
  return output;
}

}  // namespace warpfuse::field
