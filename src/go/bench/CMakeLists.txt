warpfuse_add_part(go_bench logit_checks.cpp network_benchmarks.cpp reference.cpp rules_benchmarks.cpp search_benchmarks.cpp)
target_link_libraries(warpfuse_go_bench PUBLIC warpfuse::go_search warpfuse::measure)
