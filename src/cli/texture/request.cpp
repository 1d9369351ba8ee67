#include "cli/texture/request.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/letter_case.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/texture/bricks.h"
#include "warpfuse/texture/blocks.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;
using Kind = MaterialSource::Kind;

void refuse_if(bool is_wrong, const std::string& problem) {
  if (is_wrong) throw UsageError(problem);
}

/// Looks no further than its name, so that what is missing is named by whoever reads it.
bool is_compressed(const fs::path& path) {
  return extension_of(path) == ".wft" || extension_of(path) == ".ntc";
}

MaterialSource source_in_folder(const fs::path& folder, const TextureFlags& flags) {
  MaterialSource source = MaterialSource::at(folder);
  if (source.kind == Kind::kManifest) {
    print_note("Loading " + source.paths.front().string());
    return source;
  }
  const fs::path& output = flags.save_compressed;
  const bool saves_to_folder = !output.empty() && (!output.has_filename() || is_directory(output));
  if ((saves_to_folder || texture::images_in(folder).empty()) && !texture::materials_in(folder).empty())
    source.kind = Kind::kMaterials;
  return source;
}

void find_inputs(TextureRequest& request) {
  const TextureFlags& flags = request.flags;
  std::vector<MaterialSource> sources;
  std::vector<fs::path> compressed;
  std::vector<fs::path> images;
  if (flags.reads_stdin) sources.push_back({Kind::kStdin});
  if (!flags.load_manifest.empty()) sources.push_back({Kind::kManifest, {flags.load_manifest}});
  if (!flags.load_images.empty()) sources.push_back({Kind::kFolder, {flags.load_images}});
  if (!flags.load_materials.empty()) sources.push_back({Kind::kMaterials, {flags.load_materials}});
  if (!flags.load_compressed.empty()) compressed.push_back(flags.load_compressed);
  for (const fs::path& path : flags.bare) {
    if (is_directory(path)) {
      sources.push_back(source_in_folder(path, flags));
    } else if (extension_of(path) == ".json") {
      sources.push_back({Kind::kManifest, {path}});
    } else if (is_compressed(path)) {
      compressed.push_back(path);
    } else if (texture::has_image_extension(path) || exists(path)) {
      images.push_back(path);
    } else if (path == kBricksName) {
      sources.push_back({Kind::kBricks});
    } else {
      throw FileError(fmt::format("there is no file or folder '{}'", path.string()));
    }
  }
  if (!images.empty()) sources.push_back({Kind::kImages, images});

  refuse_if(
      sources.empty() && compressed.empty(),
      fmt::format("give a manifest, a folder, images or a .wft file; or {} for a first try", kBricksName));
  refuse_if(
      sources.size() > 1,
      "give one manifest, one folder or one list of images; for several materials, give the folder that "
      "holds them");
  refuse_if(compressed.size() > 1, "give one .wft file at a time");
  if (!sources.empty()) request.source = sources.front();
  if (!compressed.empty()) request.compressed = compressed.front();
  if (extension_of(request.compressed) == ".ntc") {
    throw FileError(
        fmt::format("cannot read '{}': .ntc is RTXNTC's format, whose texels are undocumented; decompress it "
                    "with ntc-cli, "
                    "and compress the images to a .wft file",
                    request.compressed.string()));
  }
}

void check_actions(const TextureRequest& request) {
  const TextureFlags& flags = request.flags;
  const bool has_source = request.source.kind != Kind::kNone;
  const bool has_set = flags.compresses || !request.compressed.empty();
  refuse_if(flags.compresses && !request.compressed.empty(),
            fmt::format("-c compresses images, not '{}'; to save to that file, put -o before it",
                        request.compressed.string()));
  refuse_if(!flags.save_compressed.empty() && !flags.compresses,
            "-o saves what -c compresses; add -c, or save images with -i FOLDER");
  refuse_if(extension_of(flags.save_compressed) == ".ntc",
            fmt::format("'{}' would not be a file that RTXNTC can read; end the name in .wft, not .ntc",
                        flags.save_compressed.string()));
  refuse_if((flags.decompresses || flags.timed_decodes) && !has_set,
            "-D and --benchmark need a .wft file, or -c");
  refuse_if(!flags.report.empty() && !(has_source && has_set),
            "--report compares a source with its result; give the source, and -c or a .wft file");
  refuse_if(!flags.dimensions.empty() && !has_source, "--dimensions resamples images, not a .wft file");
  if (!flags.save_manifest.empty()) {
    refuse_if(flags.save_images.empty() && (!has_source || request.source.kind == Kind::kBricks),
              "--saveManifest lists images; save them with -i FOLDER");
    refuse_if(!flags.save_images.empty() && request.saving.block_format != texture::BlockFormat::kNone,
              "a manifest cannot list DDS files; leave out --saveManifest or -B");
  }
  if (!flags.save_shader.empty()) {
    extension_among(flags.save_shader, {".glsl", ".cuh"}, "--saveShader");
    refuse_if(!has_set, "--saveShader needs a .wft file, or -c");
    refuse_if(flags.compresses && !flags.is_fixed_rate,
              "a shader can only sample a set made with --fixedRate; add that");
  }
  if (request.source.kind == Kind::kMaterials) {
    const std::string folder = request.source.paths.front().string();
    refuse_if(
        flags.save_compressed.empty() || is_compressed(flags.save_compressed),
        fmt::format("'{}' holds several materials; compress them with -c -o FOLDER, or name one", folder));
    refuse_if(
        !flags.save_images.empty() || !flags.save_manifest.empty() || !flags.report.empty() ||
            !flags.save_shader.empty(),
        fmt::format(
            "-i, --saveManifest, --saveShader and --report are for one material, and '{}' holds several",
            folder));
  }
}

std::pair<int, int> dimensions_of(const std::string& text) {
  if (text.empty()) return {};
  const std::vector<std::string> sides = split(lower_case(text), 'x');
  const auto side = [&](size_t index) {
    const int64_t length = sides.size() == 2 ? whole_number(sides[index]).value_or(0) : 0;
    refuse_if(
        length < 1 || length > texture::kMaxSide,
        fmt::format("--dimensions takes WxH with sides from 1 to {}, not '{}'", texture::kMaxSide, text));
    return static_cast<int>(length);
  };
  return {side(0), side(1)};
}

texture::SaveOptions saving_of(const TextureFlags& flags) try {
  constexpr std::string_view kImageFormats[] = {"auto", "png", "exr", "tga"};
  const auto* format = std::ranges::find(kImageFormats, lower_case(flags.image_format));
  refuse_if(
      format == std::end(kImageFormats),
      fmt::format("--imageFormat takes auto, png, exr or tga, not '{}'; -B gives DDS", flags.image_format));
  texture::SaveOptions saving{.image_format = static_cast<texture::ImageFormat>(format - kImageFormats),
                              .saves_mips = flags.saves_mips};
  if (lower_case(flags.block_format) == "auto") {
    saving.block_format.reset();
  } else if (!flags.block_format.empty()) {
    saving.block_format = texture::parse_block_format(flags.block_format);
    if (saving.block_format != texture::BlockFormat::kNone) texture::check_encodable(*saving.block_format);
  }
  return saving;
} catch (const ConfigError& error) {
  throw UsageError(fmt::format("--bcFormat: {}", error.what()));
}

/// 0 if it is not given.
double positive(std::string_view flag, double value) {
  if (value == kNotGiven) return 0;
  refuse_if(!(value > 0 && std::isfinite(value)),
            fmt::format("{} takes a number above 0, not {}", flag, value));
  return value;
}

/// The bound on the file's size, or 0 for none.
double rate_of(const TextureFlags& flags) {
  double rate = positive("--bitsPerPixel", flags.bits_per_texel);
  const double most = positive("--maxBitsPerPixel", flags.max_bits_per_texel);
  const bool has_target = flags.target_psnr != kNotGiven || flags.matches_blocks;
  if (flags.grid_scale || flags.grid_features) {
    const auto scale = static_cast<double>(flags.grid_scale.value_or(4));
    const double nominal = 5 * static_cast<double>(flags.grid_features.value_or(8)) / (scale * scale);
    const bool counts = rate == 0 && !has_target;
    print_warning("--gridSizeScale and --numFeatures shape ntc-cli's latents, not ours; " +
                  (counts ? fmt::format("they stand for their rate, -b {:.3g}", nominal)
                          : "beside a rate or a PSNR they have no effect"));
    if (counts) rate = nominal;
  }
  if (rate == 0 && !has_target) rate = kDefaultBitsPerTexel;
  return most > 0 && (rate == 0 || most < rate) ? most : rate;
}

texture::Options options_of(const TextureFlags& flags, const CommonOptions& common) try {
  refuse_if(flags.target_psnr != kNotGiven && flags.matches_blocks,
            "give --targetPsnr or --matchBcPsnr, not both");
  texture::Options options{
      .bits_per_texel = rate_of(flags),
      .target_psnr = positive("--targetPsnr", flags.target_psnr),
      .is_fixed_rate = flags.is_fixed_rate,
      .discards_masked_texels = flags.discards_masked_texels,
      .features = static_cast<int>(flags.features),
      .steps = flags.steps,
      .batch_texels = flags.batch_kilotexels * 1024,
      .latent_rate_factor =
          static_cast<float>(positive("--gridLearningRate", flags.grid_rate) / kUsualGridRate),
      .network_rate_factor =
          static_cast<float>(positive("--networkLearningRate", flags.network_rate) / kUsualNetworkRate),
      .seed = static_cast<uint64_t>(flags.seed.value_or(common.seed))};
  if (!flags.matches_blocks) check(options);  // That target is known only with the material.
  return options;
} catch (const ConfigError& error) {
  throw UsageError(error.what());
}

void tell_of_idle_flags(const TextureFlags& flags) {
  const auto tell = [](bool is_given, std::string_view flag, std::string_view reason) {
    if (is_given) print_warning(fmt::format("{} has no effect: {}", flag, reason));
  };
  tell(flags.asks_for_vulkan, "--vk", "nothing here needs a graphics API");
  tell(flags.asks_for_direct3d, "--dx12", "nothing here needs a graphics API");
  tell(flags.optimizes_blocks, "--optimizeBC", "a .wft file holds no hints for BC7");
  tell(flags.forbids_dithering, "--no-dithering", "images are never dithered");
  tell(flags.saves_mips && flags.save_images.empty(), "--saveMips", "images are saved only with -i FOLDER");
  tell(!flags.compresses && (flags.bits_per_texel != kNotGiven || flags.target_psnr != kNotGiven),
       "a rate or a PSNR", "nothing is compressed without -c");
  if (flags.compresses && flags.save_compressed.empty())
    print_warning("the compressed set is not saved without -o FILE.wft");
}

}  // namespace

MaterialSource MaterialSource::at(const fs::path& path) {
  const std::optional<fs::path> manifest = is_directory(path) ? texture::manifest_in(path) : path;
  return {manifest ? Kind::kManifest : Kind::kFolder, {manifest.value_or(path)}};
}

TextureRequest::TextureRequest(const TextureFlags& given, const CommonOptions& given_common)
    : flags(given),
      common(given_common),
      options(options_of(given, given_common)),
      saving(saving_of(given)),
      threads(common.threads()) {
  std::tie(width, height) = dimensions_of(flags.dimensions);
  if (flags.gpu) {
    std::string& device = common.device.device;
    const std::string gpu = fmt::format("cuda:{}", *flags.gpu);
    refuse_if(device != "auto" && device != "cuda" && device != gpu,
              fmt::format("--cudaDevice {} contradicts --device {}; keep one", *flags.gpu, device));
    device = gpu;
  }
  find_inputs(*this);
  check_actions(*this);
  tell_of_idle_flags(flags);
}

}  // namespace warpfuse::cli
