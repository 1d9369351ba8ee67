warpfuse_add_part(go_analysis fields.cpp options.cpp query_parser.cpp replies.cpp scheduler.cpp server.cpp)
target_link_libraries(warpfuse_go_analysis PUBLIC warpfuse::go_config warpfuse::go_search
                      PRIVATE nlohmann_json::nlohmann_json)
# The time goes to parsing text and writing results, and neither is done here.
set_source_files_properties(fields.cpp options.cpp query_parser.cpp server.cpp PROPERTIES COMPILE_OPTIONS -O0)
