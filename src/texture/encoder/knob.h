#pragma once
#include <cstdlib>
namespace warpfuse::texture {
inline double knob(const char* name, double usual) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : usual;
}
}  // namespace warpfuse::texture
