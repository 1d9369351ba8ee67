#include "warpfuse/texture/mips.h"

#include <fmt/core.h>

#include "runtime/cpu.h"
#include "texture/files/pixels.h"

namespace warpfuse::texture {

void generate_mips(Material& material, int count, int threads) {
  cpu::parallel_for(threads, std::ssize(material.textures), [&](int64_t index, int /*worker*/) {
    Texture& texture = material.textures[index];
    if (texture.mips.empty()) return;  // The check below names it.
    io::check(texture.mips.front());
    const auto width = static_cast<int>(texture.mips.front().width);
    const auto height = static_cast<int>(texture.mips.front().height);
    const int most = full_mip_count(width, height);
    if (count < 0 || count > most)
      throw ShapeError(fmt::format("a map of {}x{} has 1 to {} mips, not {}", width, height, most, count));

    texture.mips.resize(count > 0 ? count : most);
    for (int mip = 1; mip < std::ssize(texture.mips); ++mip) {
      io::Image& image = texture.mips[mip];
      if (image.width == 0) {
        image = resampled(texture.mips[mip - 1], mip_side(width, mip), mip_side(height, mip),
                          texture.label.is_srgb);
      }
      io::check(image);
    }
  });
  check(material);
}

}  // namespace warpfuse::texture
