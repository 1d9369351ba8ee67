// Every call of a model or an encoding on one random batch, for tests that compare two runs.
#pragma once

#include <map>
#include <string>

#include "arrays.h"
#include "warpfuse/field/encoding.h"
#include "warpfuse/field/model.h"

namespace warpfuse::field {

class Calls {
 public:
  /// By the array's name.
  using Results = std::map<std::string, Floats>;

  // Whichever is given must outlive this.
  Calls(const Stream& stream, Model& model, const Floats& input);
  Calls(const Stream& stream, Encoding& encoding, const Floats& input);

  /// Queues a forward pass, and a backward pass of each order, on the first `rows` rows or on all. It neither
  /// waits nor allocates.
  void queue(const Stream& stream, int64_t rows = -1) const;
  /// What the calls have left. Then spoils it, and zeroes the parameters' gradients.
  Results take_results();
  Results run() {
    queue(stream_);
    return take_results();
  }

  MatrixView<float> input() const { return input_.view(); }
  /// Random numbers from 0 to 1, one for each output.
  MatrixView<float> target() const { return d_output_.view(); }

 private:
  Calls(const Stream& stream, const Floats& input, int n_inputs, int n_outputs, int64_t n_params,
        int64_t n_table_params, std::mt19937 random = std::mt19937(1));

  Stream stream_;
  Model* model_ = nullptr;
  Encoding* encoding_ = nullptr;
  GuardedMatrix table_;
  GuardedMatrix input_;
  GuardedMatrix d_output_;
  GuardedMatrix dd_input_;
  std::map<std::string, GuardedMatrix> results_;
};

/// `rows` random points of the unit cube.
Floats random_points(int64_t rows, int n_inputs);

/// Each array's relative error must be at most `limit`.
void expect_same(const Calls::Results& actual, const Calls::Results& expected, double limit);

}  // namespace warpfuse::field
