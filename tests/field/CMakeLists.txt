# These spend longer in the optimiser than they would save.
set(unoptimised
    any_subject.cpp
    config_test.cpp
    determinism_test.cpp
    encoding_test.cpp
    encodings.cpp
    layout_test.cpp
    model_test.cpp
    operator_test.cpp
    peer_case.cpp
    peer_test.cpp
    property_test.cpp
    queueing_test.cpp
    reference_test.cpp
    safety_test.cpp
    scale_test.cpp
    subjects.cpp
    trainer_test.cpp
    tuning_test.cpp
    workload_test.cpp)
set_source_files_properties(${unoptimised} PROPERTIES COMPILE_OPTIONS -O0)

warpfuse_add_tests(
  field GPU
  SOURCES arrays.cpp calls.cpp cpu_test.cpp trial.cpp ${unoptimised}
  LINK warpfuse::field_bench warpfuse::io nlohmann_json::nlohmann_json)
warpfuse_use_simd(field_tests)

warpfuse_add_tests(kernel SOURCES compile_test.cpp plan_test.cpp LINK warpfuse::field_bench)
target_compile_options(kernel_tests PRIVATE -O0)

warpfuse_add_guide_test(field_guide fields.md warpfuse::field)
