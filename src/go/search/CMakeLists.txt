warpfuse_add_part(
  go_search
  engine.cpp
  explorer.cpp
  graph.cpp
  net_output.cpp
  play_weights.cpp
  report.cpp
  root.cpp
  run.cpp
  search.cpp
  selection.cpp
  utility.cpp
  valuation.cpp
  workers.cpp)
target_link_libraries(warpfuse_go_search PUBLIC warpfuse::go)
