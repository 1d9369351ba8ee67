// The choices in a config that kernels are specialised on. NVRTC reads this header too.
#pragma once

namespace warpfuse::field {

enum class Activation {
  kNone,
  kReLU,
  kSigmoid,
  kLeakyReLU,
  kSiLU,
  kExponential,
  kSine,
  kSquareplus,
  kSoftplus,
  kTanh
};
enum class Loss {
  kL2,
  kRelativeL2,
  kRelativeL2Luminance,
  kL1,
  kRelativeL1,
  kMape,
  kSmape,
  kCrossEntropy,
  kVariance
};
enum class GridType { kHash, kDense, kTiled };
enum class Interpolation { kNearest, kLinear, kSmoothstep };
enum class Reduction { kConcatenation, kSum, kProduct };
/// Of a GPU's weights and activations. Sums are always in fp32, as is everything on the CPU.
enum class Precision { kFp16, kBf16, kFp32 };

}  // namespace warpfuse::field
