#include "warpfuse/texture/compress.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/check_range.h"
#include "base/stopwatch.h"
#include "texture/encoder/training_run.h"
#include "texture/format/file.h"
#include "warpfuse/texture/decoder.h"

namespace warpfuse::texture {
namespace {

constexpr int kMaxAttempts = 3;
constexpr double kMaxPsnr = 100;
constexpr double kMaxRateFactor = 100;
constexpr int64_t kMaxSteps = 1'000'000'000;

void notify(const Options& options, const std::string& notice) {
  if (options.on_notice) options.on_notice(notice);
}

/// Constant channels, and a mask of only 0 and 1, are all in the description.
bool needs_no_network(const Subject& subject) {
  return std::ranges::all_of(subject.targets.levels.span(),
                             [](uint16_t level) { return level == kIgnoredTarget; });
}

std::string file_without_network(const Subject& subject) {
  PackedLatents latents;
  latents.tables = fixed_tables(std::vector<int>(kSmallestShape.features()));
  return write_file(subject.written_description, write_network({kSmallestShape, {}}, 0, 0), latents);
}

struct Outcome {
  TextureSet set;
  bool is_complete;
};

Outcome train(const Stream& stream, const Subject& subject, const Options& options, int attempt) {
  TrainingRun run(stream, subject, options);
  const Stopwatch stopwatch;
  while (!run.is_done()) {
    run.step();
    if (!options.on_progress || (run.steps_taken() % options.steps_per_report != 0 && !run.is_done()))
      continue;
    Progress progress = run.progress();
    progress.seconds = stopwatch.seconds();
    progress.attempt = attempt;
    if (!options.on_progress(progress)) return {TextureSet(run.file()), false};
  }
  return {TextureSet(run.file()), true};
}

/// Training lands on a size far better than on a PSNR, which it cannot see until it has rounded the latents.
/// So short rehearsals find the size. The real run is longer, and does at least as well.
TextureSet train_to_psnr(const Device& device, const Material& material, Subject& subject,
                         const Options& options) {
  constexpr double kMargin = 0.1;
  const Stream stream(device);
  Design& design = subject.design;
  const auto shortfall_of = [&](const TextureSet& set) {
    const Material result = Decoder(device, set).decompress();
    return options.target_psnr -
           compare(material, result, device.threads(), options.discards_masked_texels).psnr;
  };
  const auto make_up = [&](double shortfall) {
    // The slope is uncertain, and too many bits are the lesser harm.
    const double change = (shortfall + kMargin) / design.decibels_per_log_bits;
    design.bits =
        std::min(design.most_bits,
                 std::max(design.least_bits,
                          design.bits * std::exp(std::clamp(change > 0 ? 1.1 * change : change, -1.5, 1.5))));
  };

  const int64_t steps = steps_of(device, subject, options);
  for (const int64_t fewer : {std::max(steps / 32, std::min<int64_t>(steps / 4, 100)),
                              std::max(steps / 6, std::min<int64_t>(steps / 2, 400))}) {
    Options rehearsal = options;
    rehearsal.steps = std::max<int64_t>(fewer, 1);
    const auto [set, is_complete] = train(stream, subject, rehearsal, 0);
    if (!is_complete) return set;
    make_up(shortfall_of(set));
  }
  for (int attempt = 1;; ++attempt) {
    const auto [set, is_complete] = train(stream, subject, options, attempt);
    const double shortfall = is_complete ? shortfall_of(set) : 0;
    if (shortfall <= 0) return set;
    const bool is_full = design.bits == design.most_bits;
    if (is_full || attempt == kMaxAttempts) {
      notify(options, fmt::format("the PSNR is {:.2f} dB, short of the target of {:.2f}; allow more {}",
                                  options.target_psnr - shortfall, options.target_psnr,
                                  is_full ? "bits" : "steps or features"));
      return set;
    }
    make_up(shortfall + kMargin);
  }
}

}  // namespace

void check(const Options& options) {
  check_range("the number of bits per texel", options.bits_per_texel, 0, 1e6);
  check_range("the number of bytes", options.max_bytes, 0, INT64_MAX);
  check_range("the target PSNR", options.target_psnr, 0, kMaxPsnr);
  if (options.bits_per_texel == 0 && options.max_bytes == 0 && options.target_psnr == 0)
    throw ConfigError("compression needs a size or a target PSNR");
  check_range("the number of features", options.features, 0, kMaxFeatures);
  check_range("the number of steps", options.steps, 0, kMaxSteps);
  check_range("the number of texels in a batch", options.batch_texels, 1, kMaxBatchTexels);
  check_range("the factor of the latents' learning rate", options.latent_rate_factor, 0, kMaxRateFactor);
  check_range("the factor of the network's learning rate", options.network_rate_factor, 0, kMaxRateFactor);
  check_range("the number of steps between reports", options.steps_per_report, 1, INT64_MAX);
}

TextureSet compress(const Device& device, const Material& material, const Options& options) {
  check(options);
  check(material);
  Subject subject(device, material, options);
  if (subject.design.shape.fine < options.features)
    notify(options,
           fmt::format("the set's size and channels allow only {} features", subject.design.shape.fine));
  TextureSet set = needs_no_network(subject) ? TextureSet(file_without_network(subject))
                   : options.target_psnr > 0 ? train_to_psnr(device, material, subject, options)
                                             : train(Stream(device), subject, options, 1).set;
  if (8 * static_cast<double>(set.bytes().size()) > subject.file_bits) {
    notify(options,
           fmt::format(
               "{:.0f} bytes are too few for a whole set, so they bound the latents alone; the file has {}",
               subject.file_bits / 8, set.bytes().size()));
  }
  return set;
}

}  // namespace warpfuse::texture
