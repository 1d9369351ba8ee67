// The choices in a config that kernels are specialised on. NVRTC reads this header too.
#pragma once

namespace warpfuse::field {

enum class Activation { kNone, kReLU, kSigmoid };
enum class Loss { kL2, kRelativeL2 };
enum class GridType { kHash, kDense, kTiled };
enum class Interpolation { kNearest, kLinear, kSmoothstep };

}  // namespace warpfuse::field
