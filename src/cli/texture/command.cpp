#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "cli/texture/batch.h"
#include "cli/texture/bricks.h"
#include "cli/texture/job.h"

namespace warpfuse::cli {
namespace {

constexpr int64_t kMaxTimedDecodes = 1'000'000;

Results list_gpus() {
  Results gpus = Results::array();
  for (const auto& [name, value] : system_facts()) {
    if (!name.starts_with("cuda:")) continue;
    print_result("Device {}: {}\n", gpus.size(), value);
    gpus.push_back(value);
  }
  if (gpus.empty())
    print_result("There is no CUDA device, so the CPU does the work; 'warpfuse info' says why\n");
  return {{"gpus", gpus}};
}

Results run(const TextureFlags& flags, const CommonOptions& common) {
  if (flags.lists_gpus) return list_gpus();
  const TextureRequest request(flags, common);
  // Starting CUDA and reading large images each take a good part of a second.
  const std::shared_future<Device> device =
      std::async(flags.compresses ? std::launch::async : std::launch::deferred, open_device, request.common);
  if (request.source.kind == MaterialSource::Kind::kMaterials) return compress_materials(request, device);
  return TextureJob(request, device).run();
}

std::vector<Option> options_for(TextureFlags& flags) {
  return {
      suggesting(
          {"INPUT", &flags.bare,
           fmt::format(
               "A manifest, a folder, images or a .wft file, known by its type; or {}, which is built in",
               kBricksName)},
          [] { return Words{kBricksName}; }),
      {"--loadManifest", &flags.load_manifest, "A JSON manifest that lists a material's images"},
      {"--readManifestFromStdin", &flags.reads_stdin, "The same from standard input"},
      folder_option("--loadImages", &flags.load_images, "A folder of images, whose names tell what they are"),
      folder_option("--loadMaterials", &flags.load_materials,
                    "A folder of manifests or material folders, for -c -o FOLDER"),
      {"--loadCompressed", &flags.load_compressed, "A .wft file"},
      {"--loadMips", &flags.loads_mips, "Also read mips/NAME.LEVEL.EXT beside the images"},
      {"--dimensions", &flags.dimensions, "Resample to WxH (default: the largest map's)"},
      {"--keepFileNames", &flags.keeps_file_names, "Keep the words that all the images' names share"},

      {"-c,--compress", &flags.compresses, "Compress, and print the PSNR of the result"},
      {"-D,--decompress", &flags.decompresses, "Decompress, and print the time that it took"},
      {"-g,--generateMips", &flags.generates_mips, "Add the mips that are missing, down to 1x1"},
      {"-d,--describe", &flags.describes, "List the size and the maps"},

      {"-o,--saveCompressed", &flags.save_compressed, "The .wft file, or the folder for several"},
      folder_option("-i,--saveImages", &flags.save_images, "The folder for the images; it is created"),
      {"--saveMips", &flags.saves_mips, "Also save mips/NAME.LEVEL.EXT"},
      {"--saveManifest", &flags.save_manifest, "A manifest of the saved images, or without -i of the source"},
      suggesting({"-F,--imageFormat", &flags.image_format, "auto (PNG, or EXR for floats), png, exr or tga"},
                 [] {
                   return Words{"auto", "png", "exr", "tga"};
                 }),
      suggesting({"-B,--bcFormat", &flags.block_format, "Save DDS: auto, BC1, BC3, BC4, BC5, BC7, or none"},
                 [] { return Words{"auto", "BC1", "BC3", "BC4", "BC5", "BC7", "none"}; }),
      {"--saveShader", &flags.save_shader,
       "A .glsl or .cuh file that decodes a texel, and beside it its .bin"},
      {"--report", &flags.report, "A web page with each map's source, result and error"},

      {"-b,--bitsPerPixel", &flags.bits_per_texel,
       fmt::format("The most for the whole file (default: {}, unless a PSNR is given)",
                   kDefaultBitsPerTexel)},
      {"-p,--targetPsnr", &flags.target_psnr, "Take as few bits as reach this many dB"},
      {"--matchBcPsnr", &flags.matches_blocks, "Aim at the PSNR that the source has in block formats"},
      {"--maxBitsPerPixel", &flags.max_bits_per_texel, "The most that a PSNR may take"},
      {"--fixedRate", &flags.is_fixed_rate, "Make a file that a shader can sample, at some cost in PSNR"},
      {.names = "--features",
       .target = &flags.features,
       .help = "Latents for each 4x4 texels (default: by rate and content)",
       .at_most = texture::kMaxFeatures},
      {"--gridSizeScale", &flags.grid_scale,
       "With --numFeatures, stands for -b 5*features/scale^2 (default: 4)"},
      {"--numFeatures", &flags.grid_features, "See --gridSizeScale (default: 8)"},

      {"--trainingSteps", &flags.steps, "Steps in all (default: by the device and the size)"},
      {"--stepsPerIteration", &flags.steps_per_line,
       fmt::format("Steps between lines of progress (default: {})", flags.steps_per_line)},
      {.names = "--kPixelsPerBatch",
       .target = &flags.batch_kilotexels,
       .help = fmt::format("Texels a step, over 1024 (default: {})", flags.batch_kilotexels),
       .at_most = texture::kMaxBatchTexels / 1024},
      {"--gridLearningRate", &flags.grid_rate,
       fmt::format("Scales the latents' rate (default: {})", kUsualGridRate)},
      {"--networkLearningRate", &flags.network_rate,
       fmt::format("Scales the network's rate (default: {})", kUsualNetworkRate)},
      {.names = "--randomSeed", .target = &flags.seed, .help = "In the place of --seed", .at_least = 0},
      {"--stableTraining", &flags.is_stable, "Always so: training repeats bit for bit"},
      {"--discardMaskedOutPixels", &flags.discards_masked_texels, "Spend nothing on texels whose mask is 0"},

      {.names = "--cudaDevice",
       .target = &flags.gpu,
       .help = "The same as --device cuda:N",
       .at_least = 0,
       .at_most = 999},
      {"--listCudaDevices", &flags.lists_gpus, "List the GPUs, and do nothing else"},
      {.names = "--benchmark",
       .target = &flags.timed_decodes,
       .help = "Print the median time of so many decodings",
       .at_most = kMaxTimedDecodes},
      {"--vk", &flags.asks_for_vulkan, "No effect"},
      {"--dx12", &flags.asks_for_direct3d, "No effect"},
      {"--optimizeBC", &flags.optimizes_blocks, "No effect"},
      {"--no-dithering", &flags.forbids_dithering, "No effect"},
  };
}

}  // namespace

Command texture_command() {
  const auto flags = std::make_shared<TextureFlags>();
  return {.name = "texture",
          .summary = "Compress a material's maps into one neural texture, and back, with ntc-cli's flags",
          .example =
              "warpfuse texture demo-bricks -c -g -b 3 -o bricks.wft --report bricks.html\n"
              "  warpfuse texture bricks.wft -D -i decoded/\n"
              "  warpfuse texture materials/ -c -p 38 -o compressed/",
          .options = options_for(*flags),
          .run = [flags](const CommonOptions& common) { return run(*flags, common); }};
}

}  // namespace warpfuse::cli
