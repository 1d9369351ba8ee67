#include "cli/texture/training.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/texture/lines.h"

namespace warpfuse::cli {
namespace {

/// Often enough for the bar and for Ctrl-C, and at the step of every line. A report makes a GPU wait.
int64_t report_interval(const Device& device, int64_t steps_per_line) {
  int64_t steps = std::min<int64_t>(device.is_gpu() ? 1000 : 10, steps_per_line);
  while (steps_per_line % steps != 0) --steps;
  return steps;
}

}  // namespace

Trained train(const Device& device, const texture::Material& material, texture::Options options,
              int64_t steps_per_line, std::optional<InterruptGuard>& guard) {
  std::optional<ProgressBar> bar;
  texture::Progress latest;
  texture::Progress printed;
  double earlier_seconds = 0;
  options.steps_per_report = report_interval(device, steps_per_line);
  options.on_notice = print_warning;
  options.on_progress = [&](const texture::Progress& now) {
    if (!guard) guard.emplace();
    const bool goes_on = caught_signal() == 0;
    const bool is_rehearsal = now.attempt == 0;
    if (now.attempt != latest.attempt || now.steps != latest.steps) {
      bar.reset();
      printed = {};
      earlier_seconds += latest.seconds;
      if (options.target_psnr > 0 && !is_rehearsal) print_attempt(now);
    }
    if (!is_rehearsal && now.step > printed.step &&
        (now.step % steps_per_line == 0 || now.step == now.steps || !goes_on)) {
      print_training(now, (now.seconds - printed.seconds) / static_cast<double>(now.step - printed.step));
      printed = now;
    }
    if (!bar) bar.emplace(now.steps, "steps");
    bar->show(now.step, fmt::format("{:.2f} dB", now.psnr));
    latest = now;
    return goes_on;
  };
  texture::TextureSet set = compress(device, material, options);
  latest.seconds += earlier_seconds;
  return {std::move(set), latest};
}

}  // namespace warpfuse::cli
