#include "cli/texture/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "base/stopwatch.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "cli/texture/bricks.h"
#include "cli/texture/lines.h"
#include "cli/texture/training.h"
#include "io/bytes.h"
#include "warpfuse/runtime/buffer.h"
#include "warpfuse/texture/mips.h"
#include "warpfuse/texture/report.h"
#include "warpfuse/texture/shader.h"

namespace warpfuse::cli {
namespace {

namespace fs = std::filesystem;
using Kind = MaterialSource::Kind;
using texture::Material;
using texture::TextureSet;

/// Blocks are exact for flat maps, and no training can aim at an infinite PSNR. This is what 8 bits hold.
constexpr double kMaxMatchedPsnr = 58.9;

texture::Manifest manifest_of(const MaterialSource& source, bool keeps_file_names) {
  if (source.kind == Kind::kStdin) {
    const std::string text(std::istreambuf_iterator<char>(std::cin), {});
    return texture::parse_manifest(text, "standard input", "", print_warning);
  }
  if (source.kind == Kind::kImages) return texture::guess_manifest(source.paths, keeps_file_names);
  const fs::path& path = source.paths.front();
  if (source.kind == Kind::kManifest) return texture::read_manifest(path, print_warning);
  const std::vector<fs::path> images = texture::images_in(path, print_warning);
  if (images.empty())
    throw FileError(
        fmt::format("the folder '{}' holds no PNG, JPEG, EXR, HDR, TGA or BMP images", path.string()));
  return texture::guess_manifest(images, keeps_file_names);
}

/// The median for all of mip 0, to 8 bits and with the set already on the device.
double decoding_seconds(const Device& device, texture::Decoder& decoder, int64_t runs) {
  const texture::SetInfo& info = decoder.set().info();
  const Stream stream(device);
  const Buffer<uint8_t> texels(device, int64_t{info.width} * info.height * info.channels, "decoded texels");
  const auto decode = [&] { decoder.decode(stream, decoder.whole(0), texels.data()); };
  decode();
  std::vector<double> seconds(runs);
  for (double& run : seconds) run = stream.time(decode);
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

fs::path buffer_beside(fs::path shader) { return shader.replace_extension(".bin"); }

}  // namespace

TextureJob::TextureJob(TextureRequest request, std::shared_future<Device> device)
    : request_(std::move(request)), device_(std::move(device)), inputs_(request_.source.paths) {
  if (!request_.compressed.empty()) inputs_.push_back(request_.compressed);
  if (request_.source.kind == Kind::kNone || request_.source.kind == Kind::kBricks) return;
  texture::Manifest manifest = manifest_of(request_.source, flags_.keeps_file_names);
  if (flags_.loads_mips) add_mip_files(manifest);
  if (request_.width > 0)
    std::tie(manifest.width, manifest.height) = std::pair(request_.width, request_.height);
  for (const texture::ManifestEntry& entry : manifest.entries) {
    inputs_.push_back(entry.file);
    if (const fs::path& json = request_.common.json; is_among(json, {&entry.file, 1}))
      throw UsageError(
          fmt::format("--json would overwrite the map '{}'; give it a file of its own", json.string()));
  }
  manifest_ = std::move(manifest);
}

Results TextureJob::run(const fs::path& unfinished) {
  std::optional<TextureSet> set;
  std::optional<Material> source;
  if (!request_.compressed.empty()) set = TextureSet::load(request_.compressed);
  if (request_.source.kind != Kind::kNone) source = load_source();
  if (source && !set) prepare_outputs(*source);

  const bool has_work = flags_.compresses || flags_.decompresses || flags_.timed_decodes ||
                        !flags_.save_images.empty() || (source && set);
  results_ = print_shape(set ? set->info() : shape_of(source.value()), flags_.describes || !has_work);
  if (source && flags_.compresses) set = compress(*source, unfinished);
  if (set) results_.update(print_size(*set));

  std::optional<Material> result;
  if (set && has_work) result = decode(*set);
  if (result && !flags_.compresses) {
    if (flags_.generates_mips && !source) generate_mips(*result, 0, request_.threads);
    prepare_outputs(*result);
  }
  if (set && !flags_.save_shader.empty()) {
    if (!has_work) prepare_outputs({});
    save_shader(*set);
  }
  if (source && set && result) judge(*source, *set, *result);
  if (!flags_.save_images.empty()) {
    save_images(result ? *result : source.value());
  } else if (source && manifest_ && !flags_.save_manifest.empty()) {
    save_manifest(flags_.save_manifest, *manifest_, *source);
  }
  return results_;
}

Material TextureJob::load_source() const {
  const auto side = [](int given) { return given > 0 ? given : kBricksSide; };
  Material source = manifest_ ? load_material(*manifest_, request_.threads, print_warning)
                              : draw_bricks(side(request_.width), side(request_.height), request_.threads);
  if (flags_.loads_mips && source.mips() == 1)
    print_warning("--loadMips found no files like mips/NAME.1.png beside the images");
  if (flags_.generates_mips) generate_mips(source, 0, request_.threads);
  if (const auto format = request_.saving.block_format; format && format != texture::BlockFormat::kNone) {
    for (texture::Texture& map : source.textures) map.label.block_format = *format;
  }
  return source;
}

void TextureJob::prepare_outputs(const Material& shape) const {
  std::vector<fs::path> outputs = {flags_.save_compressed, flags_.report, flags_.save_manifest,
                                   request_.common.json};
  if (!flags_.save_shader.empty())
    outputs.insert(outputs.end(), {flags_.save_shader, buffer_beside(flags_.save_shader)});

  if (!flags_.save_images.empty()) {
    for (const texture::ManifestEntry& entry :
         plan_images(shape, flags_.save_images, request_.saving).entries) {
      io::create_folder(entry.file.parent_path());
      outputs.push_back(entry.file);
    }
  }
  check_outputs(outputs, inputs_);
}

TextureSet TextureJob::compress(const Material& source, const fs::path& unfinished) {
  texture::Options options = request_.options;
  if (flags_.matches_blocks) {
    std::optional<texture::BlockFormat> format = request_.saving.block_format;
    if (format == texture::BlockFormat::kNone) format.reset();
    const texture::BlockQuality blocks = block_quality(source, format, request_.threads);
    results_.update(print_block_quality(blocks));
    options.target_psnr = std::min(blocks.psnr, kMaxMatchedPsnr);
  }

  std::optional<InterruptGuard> guard;
  const auto [set, reached] = train(device_.get(), source, options, flags_.steps_per_line, guard);
  const bool is_cut_short = caught_signal() != 0;
  if (is_cut_short)
    print_warning(fmt::format("interrupted after {} of {} steps", reached.step, reached.steps));
  results_.update({{"device", device_.get().description()},
                   {"steps", reached.step},
                   {"training_seconds", reached.seconds},
                   {"interrupted", is_cut_short}});
  if (const fs::path& output = is_cut_short && !unfinished.empty() ? unfinished : flags_.save_compressed;
      !output.empty()) {
    publish(output, set.bytes());
    print_saved(output);
    results_["output"] = output.string();
  }
  target_psnr_ = options.target_psnr;
  return set;
}

Material TextureJob::decode(const TextureSet& set) {
  const Device& device = device_.get();
  results_["device"] = device.description();
  texture::Decoder decoder(device, set);
  const Stopwatch stopwatch;
  Material result = decoder.decompress();
  double seconds = stopwatch.seconds();
  // On a GPU that was mostly compiling and copying. On the CPU, decoding again would double the wait.
  if (flags_.timed_decodes || (flags_.decompresses && device.is_gpu()))
    seconds = decoding_seconds(device, decoder, flags_.timed_decodes.value_or(1));
  if (flags_.timed_decodes || flags_.decompresses) results_.update(print_decoding_time(seconds, device));
  return result;
}

void TextureJob::judge(Material& source, const TextureSet& set, const Material& result) try {
  if (source.width() == result.width() && source.height() == result.height())
    generate_mips(source, result.mips(), request_.threads);
  const texture::Quality quality = compare(source, result, request_.threads, flags_.discards_masked_texels);
  if (target_psnr_ > 0) print_selected_rate(set, quality.psnr);
  results_.update(print_quality(set.info(), quality));
  if (flags_.report.empty()) return;
  const fs::path& file = flags_.compresses ? flags_.save_compressed : request_.compressed;
  const std::string summary =
      fmt::format("{} bytes, which is {:.3f} bits a texel for {} channels and {} mip(s).", set.bytes().size(),
                  set.bits_per_texel(), result.channels(), result.mips());
  const std::string title = file.empty() ? "Compressed material" : file.filename().string();
  publish(flags_.report, report_page(source, result, title, summary, request_.threads));
} catch (const ShapeError& error) {
  throw FileError(fmt::format("'{}' was not made from this source, or not at its dimensions: {}",
                              request_.compressed.string(), error.what()));
}

void TextureJob::save_images(const Material& material) {
  const InterruptGuard guard;
  const texture::Manifest saved =
      texture::save_images(material, flags_.save_images, request_.saving, request_.threads, print_warning);
  for (const texture::ManifestEntry& entry : saved.entries) results_["images"].push_back(entry.file.string());
  if (!flags_.save_manifest.empty()) save_manifest(flags_.save_manifest, saved, material);
  // Standard output ends with the PSNRs.
  print_note(fmt::format("Saved {} image(s) in {}", saved.entries.size(), flags_.save_images.string()));
}

void TextureJob::save_shader(const TextureSet& set) {
  using texture::ShaderLanguage;
  const fs::path& path = flags_.save_shader;
  const fs::path buffer = buffer_beside(path);
  const std::string source =
      shader_source(set, extension_of(path) == ".glsl" ? ShaderLanguage::kGlsl : ShaderLanguage::kCuda);
  const std::vector<uint32_t> words = shader_buffer(set);
  const InterruptGuard guard;
  io::write_file(buffer, io::bytes_of<uint32_t>(words));
  io::write_file(path, source);
  print_saved(path);
  print_saved(buffer);
  results_.update({{"shader", path.string()}, {"shader_buffer", buffer.string()}});
}

}  // namespace warpfuse::cli
