#include "field/bench/float64_adam.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::field {

void Float64Adam::step(const AdamConfig& adam, bool in_matrix, double gradient) {
  if (!in_matrix && gradient == 0 && adam.skip_zero_grad_non_matrix_params) return;
  gradient += (in_matrix ? adam.l2_reg : adam.non_matrix_l2_reg) * param;
  first_moment = std::lerp(gradient, first_moment, adam.beta1);
  second_moment = std::lerp(gradient * gradient, second_moment, adam.beta2);
  ++steps;
  const double rate = adam.learning_rate * (in_matrix ? 1.0 : adam.non_matrix_learning_rate_factor) *
                      std::sqrt(1 - std::pow(adam.beta2, steps)) / (1 - std::pow(adam.beta1, steps));
  param -= rate * (adam.relative_decay * param + std::copysign(adam.absolute_decay, param) +
                   first_moment / (std::sqrt(second_moment) + adam.epsilon));
  if (adam.clipping_magnitude > 0)
    param = std::clamp<double>(param, -adam.clipping_magnitude, adam.clipping_magnitude);
}

}  // namespace warpfuse::field
