#pragma once

#include <cstdint>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace warpfuse::linalg {

/// While one lives, its thread takes subnormal numbers for zero. Dying gradients and decaying moments pass
/// through that range, where an x86 core may need a hundred times longer for each operation. Arm cores keep
/// their pace.
class FlushDenormals {
#ifdef __SSE__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr uint32_t kFlushResults = 1 << 15;
  static constexpr uint32_t kFlushOperands = 1 << 6;

  uint32_t saved_ = _mm_getcsr();
#endif
};

}  // namespace warpfuse::linalg
