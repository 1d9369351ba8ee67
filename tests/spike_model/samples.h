#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "warpfuse/spike/model.h"

namespace warpfuse::spike {

inline void fail_on_warning(const std::string& warning) { ADD_FAILURE() << warning; }

inline Model quietly_parsed(std::string_view json) { return parse_model(json, "net.json", fail_on_warning); }

/// Layers A and B, and a pathway from A to B. Each argument holds further members, with a comma in front.
inline std::string two_layers(std::string_view in_b = "", std::string_view in_path = "",
                              std::string_view in_root = "") {
  return fmt::format(R"({{"layers": [{{"name": "A", "type": "Input", "shape": [2, 3]}},
                                     {{"name": "B", "shape": [4, 5]{}}}],
                          "paths": [{{"send": "A", "recv": "B"{}}}]{}}})",
                     in_b, in_path, in_root);
}

template <class Failure>
auto throws_with(const std::string& text) {
  return ::testing::ThrowsMessage<Failure>(::testing::HasSubstr(text));
}

}  // namespace warpfuse::spike
