#include "warpfuse/field/optimizer_config.h"

namespace warpfuse::field {
namespace {

template <class Core>
auto& rate_in(Core& core) {
  if constexpr (requires { core.learning_rate; }) {
    return core.learning_rate;
  } else {
    return core.learning_rate_factor;
  }
}

}  // namespace

float OptimizerConfig::learning_rate() const {
  return std::visit([](const auto& kind) { return rate_in(kind); }, core);
}

void OptimizerConfig::set_learning_rate(float rate) {
  std::visit([rate](auto& kind) { rate_in(kind) = rate; }, core);
}

}  // namespace warpfuse::field
