// Texels count from the top left. Kernels read this too.
#pragma once

namespace warpfuse::texture {

struct Place {
  int x = 0;
  int y = 0;
  int mip = 0;
};

struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  int mip = 0;
};

}  // namespace warpfuse::texture
