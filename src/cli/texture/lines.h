// The results of `warpfuse texture`. Scripts written for ntc-cli match these lines from their start, so each
// keeps that tool's wording, with numbers that have neither sign nor exponent.
#pragma once

#include "cli/command.h"
#include "warpfuse/texture/compress.h"
#include "warpfuse/texture/material_files.h"

namespace warpfuse::cli {

// Those that return something give the same facts for --json.

/// The maps get a line each if `lists_maps`.
Results print_shape(const texture::SetInfo& info, bool lists_maps);
texture::SetInfo shape_of(const texture::Material& material);
Results print_size(const texture::TextureSet& set);
Results print_block_quality(const texture::BlockQuality& quality);
void print_attempt(const texture::Progress& progress);
void print_training(const texture::Progress& progress, double step_seconds);
void print_selected_rate(const texture::TextureSet& set, double psnr);
Results print_decoding_time(double seconds, const Device& device);
Results print_quality(const texture::SetInfo& info, const texture::Quality& quality);

}  // namespace warpfuse::cli
