// The texture codec. Arrays are the host's, and python/warpfuse/texture.py has made them contiguous.
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "python/arrays.h"
#include "warpfuse/io/file.h"
#include "warpfuse/runtime/buffer.h"
#include "warpfuse/texture/blocks.h"
#include "warpfuse/texture/compress.h"
#include "warpfuse/texture/decoder.h"
#include "warpfuse/texture/mips.h"

namespace warpfuse::python {
namespace {

using texture::Material;
using texture::TextureSet;

template <class... Traits>
using HostArray = nb::ndarray<nb::c_contig, nb::device::cpu, Traits...>;
using Picture = HostArray<nb::ro, nb::ndim<3>>;

/// Calls `visit` with a value of the type.
template <class Visit>
void with_sample_type(nb::dlpack::dtype type, const Visit& visit) {
  if (type == nb::dtype<uint8_t>()) return visit(uint8_t{});
  if (type == nb::dtype<uint16_t>()) return visit(uint16_t{});
  if (type == nb::dtype<float>()) return visit(float{});
  throw ElementError("texels cannot be " + type_name(type));
}

io::Image image_of(const Picture& picture) {
  const int64_t* const shape = picture.shape_ptr();
  io::Image image{shape[1], shape[0], static_cast<int>(shape[2])};
  with_sample_type(picture.dtype(), [&]<class Sample>(Sample /*type*/) {
    const auto* const samples = static_cast<const Sample*>(picture.data());
    image.samples.emplace<std::vector<Sample>>(samples, samples + picture.size());
  });
  return image;
}

void add_map(Material& material, const nb::bytes& name, const std::vector<Picture>& mips, int first_channel,
             bool is_srgb, const std::string& block_format, const std::array<float, 4>& loss_scale,
             std::optional<int> mask_channel) {
  texture::Texture map{.label = {std::string(name.c_str(), name.size()), first_channel, is_srgb,
                                 texture::parse_block_format(block_format)},
                       .loss_scale = loss_scale,
                       .mask_channel = mask_channel};
  without_gil([&] {
    for (const Picture& mip : mips) map.mips.push_back(image_of(mip));
  });
  material.textures.push_back(std::move(map));
}

/// Returns the notices too.
std::pair<TextureSet, std::vector<std::string>> compress(const Device& device, const Material& material,
                                                         texture::Options options,
                                                         const nb::callable& on_progress) {
  std::vector<std::string> notices;
  options.on_notice = [&](const std::string& notice) { notices.push_back(notice); };
  // Often enough for Ctrl-C, which Python notices on entering the callable. A report makes a GPU wait.
  options.steps_per_report = device.is_gpu() ? 1000 : 10;
  options.on_progress = [&](const texture::Progress& now) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<bool>(
        on_progress(now.step, now.steps, now.seconds, now.psnr, now.bits_per_texel, now.attempt));
  };
  TextureSet set = without_gil([&] { return texture::compress(device, material, options); });
  return {std::move(set), std::move(notices)};
}

nb::tuple info_of(const TextureSet& set) {
  const texture::SetInfo& info = set.info();
  nb::list maps;
  for (const auto& [label, channels, bit_depth] : info.textures) {
    maps.append(nb::make_tuple(nb::bytes(label.name.data(), label.name.size()), bit_depth,
                               label.first_channel, channels, label.is_srgb,
                               texture::block_format_name(label.block_format)));
  }
  return nb::make_tuple(maps, info.width, info.height, info.mips, info.channels, info.is_fixed_rate,
                        info.features, info.multiply_adds, info.latent_bytes, set.bits_per_texel());
}

/// Decodes into the host's memory, whatever its device.
class HostDecoder {
 public:
  HostDecoder(const Device& device, const TextureSet& set) : stream_(device), decoder_(device, set) {}

  void decode(int x, int y, int mip, const HostArray<nb::ndim<3>>& texels) {
    const texture::Region region{x, y, static_cast<int>(texels.shape(1)), static_cast<int>(texels.shape(0)),
                                 mip};
    with_sample_type(texels.dtype(), [&]<class Sample>(Sample /*type*/) {
      fill(std::span(static_cast<Sample*>(texels.data()), texels.size()),
           [&](Sample* samples) { decoder_.decode(stream_, region, samples); });
    });
  }

  void sample(const HostArray<const int32_t, nb::shape<-1, 3>>& places, const HostArray<float>& texels) {
    const Buffer<texture::Place> on_device(
        stream_, {reinterpret_cast<const texture::Place*>(places.data()), places.shape(0)}, "places");
    fill(std::span(texels.data(), texels.size()),
         [&](float* samples) { decoder_.sample(stream_, on_device.data(), on_device.size(), samples); });
  }

  Material decompress() { return decoder_.decompress(); }

 private:
  template <class Sample, class Write>
  void fill(std::span<Sample> samples, const Write& write) {
    if (!stream_.device().is_gpu()) return write(samples.data());
    const Buffer<Sample> buffer(stream_.device(), std::ssize(samples), "decoded texels");
    write(buffer.data());
    buffer.download(stream_, samples);
  }

  Stream stream_;
  texture::Decoder decoder_;
};

}  // namespace

void bind_texture(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> no_gil;

  nb::class_<Material>(module, "Material")
      .def(nb::init())
      .def("add", &add_map, "name"_a, "mips"_a, "first_channel"_a, "is_srgb"_a, "block_format"_a,
           "loss_scale"_a, "mask_channel"_a.none())
      .def(
          "generate_mips",
          [](Material& self, const Device& device, int count) {
            generate_mips(self, count, device.threads());
          },
          no_gil)
      .def(
          "compare",
          [](const Material& self, const Device& device, const Material& result) {
            const texture::Quality quality = compare(self, result, device.threads());
            return std::tuple(quality.psnr, quality.texture_psnr, quality.mip_psnr);
          },
          no_gil);

  nb::class_<texture::Options>(module, "TextureOptions")
      .def(nb::init())
      .def_rw("bits_per_texel", &texture::Options::bits_per_texel)
      .def_rw("max_bytes", &texture::Options::max_bytes)
      .def_rw("target_psnr", &texture::Options::target_psnr)
      .def_rw("is_fixed_rate", &texture::Options::is_fixed_rate)
      .def_rw("discards_masked_texels", &texture::Options::discards_masked_texels)
      .def_rw("features", &texture::Options::features)
      .def_rw("steps", &texture::Options::steps)
      .def_rw("batch_texels", &texture::Options::batch_texels)
      .def_rw("seed", &texture::Options::seed);
  module.def("compress", &compress);

  nb::class_<TextureSet>(module, "TextureSet")
      .def("__init__",
           [](TextureSet* self, const nb::bytes& file) {
             const std::string_view bytes(file.c_str(), file.size());
             without_gil([&] { new (self) TextureSet(std::string(bytes)); });
           })
      .def_static("load", &TextureSet::load, no_gil)
      .def(
          "save",
          [](const TextureSet& self, const std::filesystem::path& path) {
            io::write_file(path, self.bytes());
          },
          no_gil)
      .def("to_bytes",
           [](const TextureSet& self) { return nb::bytes(self.bytes().data(), self.bytes().size()); })
      .def("info", &info_of);

  nb::class_<HostDecoder>(module, "TextureDecoder")
      .def(nb::init<const Device&, const TextureSet&>(), no_gil)
      .def("decode", &HostDecoder::decode, no_gil)
      .def("sample", &HostDecoder::sample, no_gil)
      .def("decompress", &HostDecoder::decompress, no_gil);
}

}  // namespace warpfuse::python
