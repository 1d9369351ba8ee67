// For holding our declarations of a library's functions against its header.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace warpfuse::testing {

/// All that the calling convention knows of a type. Handles, being opaque, are all alike.
template <class T>
std::string shape() {
  if constexpr (std::is_pointer_v<T>) {
    return shape<std::remove_cv_t<std::remove_pointer_t<T>>>() + "*";
  } else if constexpr (std::is_floating_point_v<T>) {
    return "f" + std::to_string(sizeof(T));
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return "i" + std::to_string(sizeof(T));
  } else {
    return "opaque";
  }
}

template <class Return, class... Parameters>
std::vector<std::string> signature(Return (* /*function*/)(Parameters...)) {
  return {shape<Return>(), shape<Parameters>()...};
}

}  // namespace warpfuse::testing
