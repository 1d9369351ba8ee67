add_subdirectory(cuda)

warpfuse_add_part(
  spike
  layout.cpp
  network.cpp
  reading.cpp
  saved_state.cpp
  storage.cpp
  variable_names.cpp
  wiring.cpp
  cpu/backend.cpp
  cpu/cycles.cpp
  cuda/model_programs.cpp)
target_link_libraries(warpfuse_spike PUBLIC warpfuse::io warpfuse::runtime warpfuse::spike_model
                      PRIVATE warpfuse::spike_gpu)
warpfuse_use_simd(warpfuse_spike)
# Lanes only pass between functions that are always inlined, so no calling convention applies.
target_compile_options(warpfuse_spike PRIVATE -Wno-psabi)
# Clang refuses to pass them between functions of different instruction sets even so, and gets only the baseline.
target_compile_definitions(warpfuse_spike PRIVATE $<$<CXX_COMPILER_ID:Clang>:HWY_COMPILE_ONLY_STATIC>)
