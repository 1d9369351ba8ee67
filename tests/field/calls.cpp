#include "calls.h"

#include <gtest/gtest.h>

namespace warpfuse::field {

Calls::Calls(const Stream& stream, const Floats& input, int n_inputs, int n_outputs, int64_t n_params,
             int64_t n_table_params, std::mt19937 random)
    : stream_(stream),
      table_(stream, uniform(random, n_table_params, -1, 1)),
      input_(stream, input, n_inputs),
      d_output_(stream, uniform(random, input_.view().rows() * n_outputs, 0, 1), n_outputs),
      dd_input_(stream, uniform(random, std::ssize(input), -1, 1), n_inputs) {
  const int64_t rows = input_.view().rows();
  for (const char* name : {"output", "dd_output"}) results_.try_emplace(name, stream, rows, n_outputs);
  for (const char* name : {"d_input", "second d_input"}) results_.try_emplace(name, stream, rows, n_inputs);
  for (const char* name : {"d_params", "second d_params"})
    results_.try_emplace(name, stream, Floats(n_params));
}

Calls::Calls(const Stream& stream, Model& model, const Floats& input)
    : Calls(stream, input, model.n_inputs(), model.n_outputs(), model.n_params(), 0) {
  model_ = &model;
}

Calls::Calls(const Stream& stream, Encoding& encoding, const Floats& input)
    : Calls(stream, input, encoding.n_inputs(), encoding.n_outputs(), encoding.n_params(),
            encoding.n_params()) {
  encoding_ = &encoding;
}

void Calls::queue(const Stream& stream, int64_t rows) const {
  const auto view = [&](const GuardedMatrix& all) {
    return rows < 0 ? all.view() : all.view().slice(0, 0, rows);
  };
  const auto result = [&](const char* name) { return view(results_.at(name)); };
  const auto calls = [&](auto& field, auto... table) {
    field.forward(stream, table..., view(input_), result("output"));
    field.backward(stream, table..., view(input_), view(d_output_), results_.at("d_params").span(),
                   result("d_input"));
    field.double_backward(stream, table..., view(input_), view(d_output_), view(dd_input_),
                          results_.at("second d_params").span(), result("second d_input"),
                          result("dd_output"));
  };
  if (model_ != nullptr) return calls(*model_);
  calls(*encoding_, table_.span());
}

auto Calls::take_results() -> Results {
  Results results;
  for (auto& [name, matrix] : results_) {
    const Floats& values = results[name] = matrix.download();
    matrix.upload(Floats(values.size(), name.ends_with("d_params") ? 0 : NAN));
  }
  return results;
}

Floats random_points(int64_t rows, int n_inputs) {
  std::mt19937 random(2);
  return uniform(random, rows * n_inputs, 0, 1);
}

void expect_same(const Calls::Results& actual, const Calls::Results& expected, double limit) {
  for (const auto& [name, values] : expected)
    EXPECT_LE(relative_error(actual.at(name), values), limit) << name;
}

}  // namespace warpfuse::field
