warpfuse_add_part(
  go_gtp
  analysis.cpp
  clock.cpp
  displays.cpp
  game_commands.cpp
  game_record.cpp
  handicap.cpp
  outlook.cpp
  passing.cpp
  player.cpp
  referee.cpp
  reply.cpp
  request.cpp
  scoring.cpp
  search_commands.cpp
  session.cpp
  setting_commands.cpp
  settings.cpp
  sgf_reader.cpp
  sgf_writer.cpp)
target_link_libraries(warpfuse_go_gtp PUBLIC warpfuse::go_config warpfuse::go_search PRIVATE warpfuse::io)
# The search does the work, so optimising this would only lengthen the build.
target_compile_options(warpfuse_go_gtp PRIVATE -O0)
