#include "texture/encoder/training_run.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "texture/format/file.h"

namespace warpfuse::texture {
namespace {

/// A quantiser's step over the root of its error, which for fine ones is the root of 12.
constexpr double kStepPerDeviation = 3;

double bound_in_bits(const Material& material, const Options& options) {
  double bytes = std::numeric_limits<double>::infinity();
  if (options.bits_per_texel > 0)
    bytes = std::floor(options.bits_per_texel * material.width() * material.height() / 8);
  if (options.max_bytes > 0) bytes = std::min(bytes, static_cast<double>(options.max_bytes));
  return 8 * bytes;
}

}  // namespace

Subject::Subject(const Device& device, const Material& material, const Options& options)
    : description(describe(material, device.threads())),
      written_description(write_description(description)),
      targets(targets_of(material, description, options.discards_masked_texels, device.threads())),
      spectrum(description.geometry, targets, material.channels(), device.threads()),
      file_bits(bound_in_bits(material, options)),
      design(design_set(spectrum, description, options, file_bits,
                        static_cast<double>(written_description.size()))) {}

int batch_of(const Subject& subject, const Options& options) {
  return std::min(subject.description.geometry.patches,
                  static_cast<int>(ceil_div<int64_t>(options.batch_texels, kPatchTexels)));
}

int64_t steps_of(const Device& device, const Subject& subject, const Options& options) {
  if (options.steps > 0) return options.steps;
  // Passes over the material pay less and less. A set of 1K gets about 2 s on an H100, or a minute on two
  // cores.
  const int64_t pass = ceil_div(subject.description.geometry.patches, batch_of(subject, options));
  return device.is_gpu() ? std::min<int64_t>(4000 * pass, 90'000) : std::clamp<int64_t>(60 * pass, 500, 6000);
}

TrainingRun::TrainingRun(const Stream& stream, const Subject& subject, const Options& options)
    : subject_(subject),
      problem_{subject.description.geometry, subject.description.finish.channels, subject.targets,
               batch_of(subject, options)},
      step_size_(kStepPerDeviation * std::sqrt(subject.design.water_level)),
      schedule_(options, steps_of(stream.device(), subject, options), problem_.geometry.patches,
                problem_.batch, subject.design.is_fixed_rate, step_size_),
      start_(start_from(subject.spectrum, subject.design.shape, options.seed, stream.device().threads())),
      backend_(stream.device().is_gpu() ? make_gpu_trainer(stream, problem_, start_)
                                        : make_cpu_trainer(stream.device(), problem_, start_)),
      rate_((subject.design.is_fixed_rate ? make_fixed_rate : make_variable_rate)(
          {*backend_, problem_.geometry, subject.design, start_, step_size_, stream.device().threads()})),
      price_(rate_->price()) {
  backend_->draw_values(schedule_.at(0, price_).rounding);
}

void TrainingRun::step() {
  if (next_step_ == schedule_.freezing()) latents_ = rate_->finish();
  backend_->run(schedule_.at(next_step_++, price_));
  const bool ends_round =
      next_step_ == schedule_.hardening() || next_step_ - round_start_.step == schedule_.round();
  if (ends_round && next_step_ < schedule_.freezing()) end_round();
}

double TrainingRun::passes_between(const Mark& from, const Mark& to) const {
  return static_cast<double>(to.step - from.step) * problem_.batch / problem_.geometry.patches;
}

double TrainingRun::psnr_between(const Mark& from, const Mark& to) const {
  const Finish& finish = subject_.description.finish;
  double error = 0, rounding = 0, channels = 0;
  for (const TextureInfo& map : subject_.description.textures) {
    for (int i = map.label.first_channel; i < map.label.first_channel + map.channels; ++i, ++channels) {
      const double own =
          (to.tallies.squared_errors[i] - from.tallies.squared_errors[i]) *
          std::pow(finish.channel[i].scale, 2) /
          (passes_between(from, to) * problem_.geometry.mip[0].width * problem_.geometry.mip[0].height);
      error += own;
      // Samples of 8 bits are rounded again, unless their error is far less than that.
      if (map.bit_depth == 8) rounding += std::min(own, 1 / (12.0 * 255 * 255));
    }
  }
  return -10 * std::log10((error + rounding) / channels + 1e-20);
}

void TrainingRun::end_round() {
  const Mark end{next_step_, backend_->tallies()};
  const double passes = passes_between(round_start_, end);
  Round round{
      .settling = std::min(1.0, static_cast<double>(next_step_) / static_cast<double>(schedule_.hardening())),
      .hardness = schedule_.hardness(next_step_),
      .pace = std::min(1.0, passes)};
  const double unit = 1 / (kTallyUnits * passes);
  for (int i = 0; i < kMaxInputs; ++i) {
    round.coarseness[i] =
        unit * static_cast<double>(end.tallies.coarseness[i] - round_start_.tallies.coarseness[i]);
    round.fineness[i] =
        unit * static_cast<double>(end.tallies.fineness[i] - round_start_.tallies.fineness[i]);
  }
  rate_->revise(round);
  price_ = rate_->price();
  round_start_ = end;
}

Progress TrainingRun::progress() {
  const Mark now{next_step_, backend_->tallies()};
  const Design& design = subject_.design;
  const double bits =
      rate_->bits() + static_cast<double>(kFrameBits + subject_.written_description.size() +
                                          network_bits(design.shape, problem_.channels, design.weight_bits));
  const Mip& mip = problem_.geometry.mip[0];
  return {.step = next_step_,
          .steps = schedule_.steps(),
          .psnr = psnr_between(std::exchange(last_report_, now), now),
          .bits_per_texel = bits / mip.width / mip.height};
}

std::string TrainingRun::file() {
  if (!latents_) latents_ = rate_->finish();
  const Design& design = subject_.design;
  Network network{design.shape, backend_->params()};
  for (int input = 0; input < design.shape.inputs(); ++input) {
    for (float& tap : std::span(&network.params[design.shape.first_tap(input)], kInputTaps))
      tap *= rate_->quantiser(design.shape.feature_of(input)).step;
  }
  // What the latents have left of a bound goes to the weights.
  const auto bits_with = [&](int weight_bits) {
    return network_bits(design.shape, problem_.channels, weight_bits);
  };
  const double room = design.bits + static_cast<double>(bits_with(design.weight_bits) - latents_->bits());
  int weight_bits = design.weight_bits;
  while (weight_bits < kMaxWeightBits && static_cast<double>(bits_with(weight_bits + 1)) <= room)
    ++weight_bits;
  return write_file(subject_.written_description, write_network(network, problem_.channels, weight_bits),
                    *latents_);
}

}  // namespace warpfuse::texture
