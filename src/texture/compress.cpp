#include "warpfuse/texture/compress.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "texture/encoder/training_run.h"
#include "texture/format/file.h"
#include "warpfuse/texture/decoder.h"

namespace warpfuse::texture {
namespace {

constexpr int kMaxAttempts = 4;
constexpr double kMaxPsnr = 100;
constexpr double kMaxRateFactor = 100;
constexpr int64_t kMaxSteps = 1'000'000'000;

template <class Number>
void check_range(std::string_view what, Number value, std::type_identity_t<Number> least,
                 std::type_identity_t<Number> most) {
  if (!(value >= least && value <= most))
    throw ConfigError(fmt::format("{} is {}, but must be from {} to {}", what, value, least, most));
}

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

/// Returns whether it came to its end.
bool train(TrainingRun& run, const Options& options, int attempt) {
  const auto start = std::chrono::steady_clock::now();
  while (!run.is_done()) {
    run.step();
    if (!options.on_progress || (run.steps_taken() % options.steps_per_report != 0 && !run.is_done()))
      continue;
    Progress progress = run.progress();
    progress.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    progress.attempt = attempt;
    if (!options.on_progress(progress)) return false;
  }
  return true;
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
  check_range<double>("the factor of the latents' learning rate", options.latent_rate_factor, 0,
                      kMaxRateFactor);
  check_range<double>("the factor of the network's learning rate", options.network_rate_factor, 0,
                      kMaxRateFactor);
  check_range("the number of steps between reports", options.steps_per_report, 1, INT64_MAX);
}

TextureSet compress(const Device& device, const Material& material, const Options& options) {
  check(options);
  check(material);
  Subject subject(device, material, options);
  if (needs_no_network(subject)) {
    TextureSet set(file_without_network(subject));
    if (8 * static_cast<double>(set.bytes().size()) > subject.file_bits)
      notify(options, fmt::format("the set is so small that its description alone takes {} bytes",
                                  set.bytes().size()));
    return set;
  }
  if (subject.design.bounds_latents_alone) {
    notify(options,
           fmt::format("the network would take most of {:.0f} bytes, so that bounds the latents alone",
                       subject.file_bits / 8));
  }

  const Stream stream(device);
  double best_psnr = 0;
  for (int attempt = 1;; ++attempt) {
    bool is_complete = false;
    TextureSet set([&] {
      TrainingRun run(stream, subject, options);
      is_complete = train(run, options, attempt);
      return run.file();
    }());
    if (!is_complete || options.target_psnr == 0) return set;

    const double psnr = compare(material, Decoder(device, set).decompress(), device.threads()).psnr;
    if (psnr >= options.target_psnr) return set;
    const bool is_full = 8 * static_cast<double>(set.bytes().size()) > 0.97 * subject.file_bits;
    if (is_full || attempt == kMaxAttempts || psnr < best_psnr + 0.01) {
      notify(options, fmt::format("the PSNR is {:.2f} dB, short of the target of {:.2f}; allow more {}", psnr,
                                  options.target_psnr, is_full ? "bits" : "steps or features"));
      return set;
    }
    best_psnr = psnr;
    subject.design.goal.psnr += 0.1 + 1.5 * (options.target_psnr - psnr);
  }
}

}  // namespace warpfuse::texture
