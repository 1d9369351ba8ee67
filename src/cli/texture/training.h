#pragma once

#include "cli/terminal.h"
#include "warpfuse/texture/compress.h"

namespace warpfuse::cli {

struct Trained {
  texture::TextureSet set;
  /// The last that was reported, with the seconds of all attempts.
  texture::Progress progress;
};

/// Compresses with a progress bar and a line every `steps_per_line`. Once there is something to save it fills
/// `guard`, and Ctrl-C then ends the training but not the program.
Trained train(const Device& device, const texture::Material& material, texture::Options options,
              int64_t steps_per_line, std::optional<InterruptGuard>& guard);

}  // namespace warpfuse::cli
