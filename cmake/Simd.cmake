# warpfuse_use_simd(TARGET) is for code that Highway compiles once for each instruction set.
function(warpfuse_use_simd target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  # SSSE3 is too rare to pay for, and register blocks need vectors of a size known at compile time.
  target_compile_definitions(
    ${target} PRIVATE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
  # These let the compiler vectorise the scalar formulas. NaN and infinity keep their meaning.
  target_compile_options(${target} PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd)
endfunction()
