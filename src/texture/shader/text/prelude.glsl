// GLSL 4.30 or later. To bind the buffer elsewhere, define this first: for example as `set = 1, binding = 3`.
#ifndef WFT_BINDING
#define WFT_BINDING binding = 0
#endif
layout(std430, WFT_BINDING) restrict readonly buffer wft_Buffer { uvec4 wft_quads[]; };

// Where a set's words start in the buffer, in units of 16 bytes.
#define wft_Set int
#define wft_Ints ivec4
#define wft_Floats vec4
#define WFT_FUNCTION
#define WFT_UNROLL
#define WFT_LOOP

wft_Ints wft_ints(wft_Set set, int quad) { return ivec4(wft_quads[set + quad]); }
wft_Floats wft_floats(wft_Set set, int quad) { return uintBitsToFloat(wft_quads[set + quad]); }
int wft_word(wft_Set set, int word) { return int(wft_quads[set + (word >> 2)][word & 3]); }

// The 32 bits that start at one of a word's. Two shifts, since one by 32 is undefined.
int wft_window(wft_Set set, int word, int bit) {
  return int(uint(wft_word(set, word)) >> bit | uint(wft_word(set, word + 1)) << 1 << (31 - bit));
}
