#include <algorithm>
#include <array>

#include "runtime/cuda/gpu.h"
#include "texture/cuda/programs.h"
#include "texture/cuda/working_copy.h"
#include "texture/decoder_backend.h"

#include "warpfuse/runtime/buffer.h"

namespace warpfuse::texture {
namespace {

constexpr std::string_view kForDecoding = "a texture set";

/// Along one axis: the first and the number of the tiles that hold the cells round some texels.
std::pair<int, int> tiles_round(Grid grid, int first_texel, int texels, int cells, int tile_side) {
  // Kernels take runs of blocks, which stay within a patch.
  const int per_patch = grid == kFine ? kBlocksAcross : 1, tiles = ceil_div(cells, tile_side);
  const int first = (block_of(first_texel) >> 2) * per_patch,
            last = ((block_of(first_texel + texels - 1) >> 2) + 1) * per_patch;
  const int first_tile = first < 0 ? -1 : first / tile_side,
            last_tile = last >= cells ? tiles : last / tile_side;
  return {first_tile, std::min(tiles, last_tile - first_tile + 1)};
}

class GpuDecoder final : public DecoderBackend {
 public:
  GpuDecoder(const Stream& stream, const Contents& contents)
      : device_(stream.device()),
        geometry_(contents.description.geometry),
        shape_(contents.network.shape),
        words_(stream, contents.latents.words, kForDecoding),
        mask_(stream, contents.description.mask, kForDecoding),
        working_copy_(stream, working_copy(shape_, contents.network.params), kForDecoding),
        biases_(stream,
                std::span(contents.network.params).first(shape_.first_tap()).subspan(shape_.first_bias(0)),
                kForDecoding),
        network_{working_copy_.data(), biases_.data(), contents.description.finish_with(mask_.data())},
        codes_{.shape = shape_, .words = words_.data(), .fixed = contents.latents.fixed} {
    if (const auto& model = contents.latents.model) {
      codes_.tile_starts =
          (tile_starts_ = Buffer<uint64_t>(stream, contents.latents.tile_starts, kForDecoding)).data();
      codes_.transitions =
          (transitions_ = Buffer<uint16_t>(stream, model->transitions(), kForDecoding)).data();
      codes_.choices = (choices_ = Buffer<unsigned char>(stream, model->choices, kForDecoding)).data();
    }
  }

  void decode(const Stream& stream, const Region& region, AnyTexels texels) override {
    const BlockPlan plan = usual_plan(gpu().arch(), kDecoding, shape_);
    cuda::Kernel& kernel = decode_[texels.index()];
    if (!kernel) {
      const auto kernels = gpu().load(
          std::array{network_program(plan, texel_format(kSampleTypes[texels.index()])), unpack_program()});
      kernel = kernels[0];
      unpack_ = kernels[1];
    }
    const Mip& mip = geometry_.mip[region.mip];
    unpack(stream, mip, region);

    const int first_x = block_of(region.x) & -plan.tiles, first_y = block_of(region.y);
    const int across = (block_of(region.x + region.width - 1) - first_x) / plan.tiles + 1;
    const int runs = across * (block_of(region.y + region.height - 1) - first_y + 1);
    void* memory = std::visit([](void* any) { return any; }, texels);
    launch(kernel, stream, plan, runs,
           DecodeArguments{network_, mip, values_.data(), region, first_x, first_y, across, runs, memory});
  }

  void sample(const Stream& stream, const Place* places, int64_t count, float* texels) override {
    if (codes_.tile_starts != nullptr)
      throw ConfigError(
          "a GPU samples only sets of a fixed rate; decode this one, or compress it again with that");
    const BlockPlan plan = usual_plan(gpu().arch(), kSampling, shape_);
    if (!sample_) sample_ = gpu().load(network_program(plan, texel_format("float")));
    constexpr int64_t kMostAtOnce = 1 << 30;
    for (int64_t first = 0; first < count; first += kMostAtOnce) {
      const auto some = static_cast<int>(std::min(kMostAtOnce, count - first));
      launch(sample_, stream, plan, ceil_div(some, plan.tiles * kBlockTexels),
             SampleArguments{network_, geometry_, codes_.fixed, words_.data(), places + first, some,
                             texels + first * network_.finish.channels});
    }
  }

 private:
  cuda::Gpu& gpu() const { return device_.gpu(); }
  TexelFormat texel_format(std::string_view sample) const {
    return {sample, network_.finish.channels, network_.finish.mask_channel};
  }

  void unpack(const Stream& stream, const Mip& mip, const Region& region) {
    const int64_t latents = int64_t{mip.across} * mip.down * shape_.patch_latents();
    if (values_.size() < latents) values_ = Buffer<uint16_t>(device_, latents, "a mip's latents");
    UnpackArguments arguments{.codes = codes_, .mip = mip, .values = values_.data()};
    for (const Grid grid : {kCoarse, kFine}) {
      const auto [x, cols] = tiles_round(grid, region.x, region.width, mip.cols(grid), kTileCols);
      const auto [y, rows] = tiles_round(grid, region.y, region.height, mip.rows(grid), kTileRows);
      arguments.windows[grid] = {x, y, cols, rows};
    }
    // Warps that share an SM wait for each other's lookups.
    const int threads =
        std::clamp(round_up(ceil_div(arguments.threads(), gpu().info().sm_count), 32), 64, kMaxUnpackThreads);
    unpack_.launch(stream, ceil_div(arguments.threads(), threads), threads, arguments);
  }

  /// `runs` are what a warp takes at once.
  template <class Arguments>
  void launch(const cuda::Kernel& kernel, const Stream& stream, const BlockPlan& plan, int runs,
              const Arguments& arguments) const {
    kernel
        .doing([&] {
          return cuda::KernelWork{.flops = 2.0 * shape_.weights() * runs * plan.tiles * kBlockTexels,
                                  .pieces = ceil_div(runs, plan.warps)};
        })
        .launch(stream,
                std::min(ceil_div(runs, field::kWarpgroupWarps), gpu().info().sm_count * plan.blocks_per_sm),
                plan.threads(), arguments);
  }

  Device device_;
  Geometry geometry_;
  Shape shape_;
  Buffer<uint32_t> words_;
  Buffer<uint32_t> mask_;
  Buffer<uint16_t> working_copy_;
  Buffer<float> biases_;
  Buffer<uint64_t> tile_starts_;
  Buffer<uint16_t> transitions_;
  Buffer<unsigned char> choices_;
  Buffer<uint16_t> values_;
  DecodingNetwork network_;
  Codes codes_;

  cuda::Kernel unpack_;
  std::array<cuda::Kernel, std::variant_size_v<AnyTexels>> decode_;
  cuda::Kernel sample_;
};

}  // namespace

std::unique_ptr<DecoderBackend> make_gpu_decoder(const Stream& stream, const Contents& contents) {
  return std::make_unique<GpuDecoder>(stream, contents);
}

}  // namespace warpfuse::texture
