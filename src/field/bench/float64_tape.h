// Automatic differentiation for the float64 reference, so that it need only state what a field computes.
// A tape gives gradients. Its numbers are jets, so each gradient comes with its own derivative.
#pragma once

#include <cstddef>
#include <vector>

namespace warpfuse::field {

/// A number, and its derivative as the input moves in one direction.
struct Jet {
  double value = 0;
  double tangent = 0;

  friend Jet operator+(Jet a, Jet b) { return {a.value + b.value, a.tangent + b.tangent}; }
  friend Jet operator*(Jet a, double b) { return {a.value * b, a.tangent * b}; }
  friend Jet operator*(Jet a, Jet b) {
    return {a.value * b.value, a.tangent * b.value + a.value * b.tangent};
  }
  void operator+=(Jet other) { *this = *this + other; }
};
using Jets = std::vector<Jet>;

/// A function and its two derivatives at one point.
struct Curve {
  Jet value_at(Jet x) const { return {value, slope * x.tangent}; }
  Jet slope_at(Jet x) const { return {slope, curvature * x.tangent}; }

  double value;
  double slope;
  double curvature = 0;
};

/// Each step is a number that was made from at most two earlier ones.
class Tape {
 public:
  static constexpr int kNoStep = -1;
  struct Cause {
    int step = kNoStep;
    Jet slope;
  };

  int record(Cause a, Cause b) {
    steps_.push_back({{a, b}});
    return static_cast<int>(steps_.size()) - 1;
  }

  /// Give the results their gradients, then rewind, then read those of the variables.
  Jet& gradient(int step) { return steps_[step].gradient; }
  void rewind() {
    for (size_t i = steps_.size(); i-- > 0;) {
      for (const Cause& cause : steps_[i].causes) {
        if (cause.step != kNoStep) gradient(cause.step) += steps_[i].gradient * cause.slope;
      }
    }
  }

 private:
  struct Step {
    Cause causes[2];
    Jet gradient;
  };
  std::vector<Step> steps_;
};

/// A number whose arithmetic goes on a tape. Without a tape it is a constant.
struct Traced {
  Traced(double constant = 0) : jet{constant} {}  // NOLINT(google-explicit-constructor)
  Traced(Jet jet, Tape* tape, Tape::Cause a = {}, Tape::Cause b = {})
      : jet(jet), tape(tape), step(tape != nullptr ? tape->record(a, b) : Tape::kNoStep) {}

  /// `curve` is taken at this number.
  Traced through(const Curve& curve) const {
    return {curve.value_at(jet), tape, {step, curve.slope_at(jet)}};
  }

  friend Traced operator+(const Traced& a, const Traced& b) {
    return {a.jet + b.jet, a.tape != nullptr ? a.tape : b.tape, {a.step, {1}}, {b.step, {1}}};
  }
  friend Traced operator*(const Traced& a, const Traced& b) {
    return {a.jet * b.jet, a.tape != nullptr ? a.tape : b.tape, {a.step, b.jet}, {b.step, a.jet}};
  }
  friend Traced operator-(const Traced& a, const Traced& b) { return a + b * -1; }

  Jet jet;
  Tape* tape = nullptr;
  int step = Tape::kNoStep;
};
using Traces = std::vector<Traced>;

}  // namespace warpfuse::field
