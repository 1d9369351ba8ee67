#include "warpfuse/texture/texture_set.h"

#include "io/bytes.h"
#include "texture/format/file.h"

namespace warpfuse::texture {
namespace {

// The largest set at the greatest rate takes half of this.
constexpr int64_t kMaxFileBytes = int64_t{12} << 30;

SetInfo info_of(const Contents& contents) {
  const auto& [description, network, latents] = contents;
  return {.width = description.geometry.mip[0].width,
          .height = description.geometry.mip[0].height,
          .mips = description.geometry.mips,
          .channels = description.finish.channels,
          .textures = description.textures,
          .is_fixed_rate = !latents.model,
          .features = network.shape.fine,
          .multiply_adds = network.shape.multiply_adds(),
          .latent_bytes = latents.payload_bytes};
}

}  // namespace

struct TextureSet::State {
  std::string bytes;
  Contents contents = read_file(bytes);
  SetInfo info = info_of(contents);

  explicit State(std::string file) : bytes(std::move(file)) {}
};

TextureSet::TextureSet(std::string bytes, std::string_view origin)
    : state_(io::naming_file(origin, [&] { return std::make_shared<const State>(std::move(bytes)); })) {}

TextureSet TextureSet::load(const std::filesystem::path& path) {
  return TextureSet(io::read_file(path, kMaxFileBytes), path.string());
}

const std::string& TextureSet::bytes() const { return state_->bytes; }
const SetInfo& TextureSet::info() const { return state_->info; }
const Contents& TextureSet::contents() const { return state_->contents; }

double TextureSet::bits_per_texel() const {
  return 8 * static_cast<double>(bytes().size()) / info().width / info().height;
}

}  // namespace warpfuse::texture
