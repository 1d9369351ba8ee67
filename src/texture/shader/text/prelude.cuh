// CUDA, for nvcc or NVRTC.

// A set's words: in global memory, aligned to 16 bytes, and unchanged while the kernel runs.
#define wft_Set const unsigned*
#define wft_Ints int4
#define wft_Floats float4
// Static, since another translation unit may have these names with other constants.
#define WFT_FUNCTION [[maybe_unused]] static __device__ __forceinline__
#define WFT_UNROLL _Pragma("unroll")
#define WFT_LOOP _Pragma("unroll 1")

WFT_FUNCTION wft_Ints wft_ints(wft_Set set, int quad) {
  return __ldg(reinterpret_cast<const int4*>(set) + quad);
}
WFT_FUNCTION wft_Floats wft_floats(wft_Set set, int quad) {
  return __ldg(reinterpret_cast<const float4*>(set) + quad);
}
WFT_FUNCTION int wft_word(wft_Set set, int word) { return static_cast<int>(__ldg(set + word)); }

// The 32 bits that start at one of a word's.
WFT_FUNCTION int wft_window(wft_Set set, int word, int bit) {
  return static_cast<int>(__funnelshift_r(__ldg(set + word), __ldg(set + word + 1), bit));
}
