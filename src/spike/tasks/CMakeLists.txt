warpfuse_add_part(
  spike_tasks
  basic_task.cpp
  delimited_text.cpp
  go_no_go_task.cpp
  grammar_task.cpp
  layers.cpp
  maze.cpp
  maze_task.cpp
  outlook.cpp
  pattern_file.cpp
  pattern_header.cpp
  patterns_task.cpp
  random_patterns.cpp
  rubicon.cpp
  rubicon_params.cpp)
target_link_libraries(warpfuse_spike_tasks PUBLIC warpfuse::spike PRIVATE nlohmann_json::nlohmann_json)
