#include "field/bench/float64_adam.h"

#include <algorithm>
#include <cmath>

namespace warpfuse::field {

void Float64Adam::step(const AdamConfig& adam, bool in_matrix, double gradient, int optimizer_step) {
  if (!(in_matrix ? adam.optimize_matrix_params : adam.optimize_non_matrix_params)) return;
  if (!in_matrix && gradient == 0 && adam.skip_zero_grad_non_matrix_params) return;
  gradient += (in_matrix ? adam.l2_reg : adam.non_matrix_l2_reg) * param;
  if (const double limit = adam.gradient_clipping_magnitude; limit > 0)
    gradient = std::clamp(gradient, -limit, limit);
  first_moment = std::lerp(gradient, first_moment, adam.beta1);
  second_moment = std::lerp(gradient * gradient, second_moment, adam.beta2);
  ++steps;
  const double rate = adam.learning_rate * (in_matrix ? 1.0 : adam.non_matrix_learning_rate_factor) *
                      std::sqrt(1 - std::pow(adam.beta2, steps)) / (1 - std::pow(adam.beta1, steps));
  double scale = rate / (std::sqrt(second_moment) + adam.epsilon);
  if (adam.adabound) {
    const double age = (1.0 - adam.beta2) * optimizer_step;
    scale = std::clamp(scale, 0.1 * age / (age + 1), 0.1 * (age + 1) / age);
  }
  param -=
      rate * (adam.relative_decay * param + std::copysign(adam.absolute_decay, param)) + scale * first_moment;
  if (adam.clipping_magnitude > 0)
    param = std::clamp<double>(param, -adam.clipping_magnitude, adam.clipping_magnitude);
}

}  // namespace warpfuse::field
