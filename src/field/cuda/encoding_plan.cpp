#include "field/cuda/encoding_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"

namespace warpfuse::field {
namespace {

constexpr int64_t kMinEncodingChunk = 128;

/// Tiles lose nothing that the caller's 16 bits would hold, unless they had to hold operands too.
FeatureType feature_type(const EncodingLayout& encoding, const PassKind& kind) {
  if (kind.is_second_order) return FeatureType::kDuals;
  return kind.halves.output && encoding.reductions.empty() ? FeatureType::kTiles : FeatureType::kFloats;
}

}  // namespace

EncodingPlan::EncodingPlan(const ModelLayout& layout, const cuda::Arch& arch, const PassKind& kind)
    : format{feature_type(layout.encoding, kind), working_precision(layout, arch), 0, layout.deterministic,
             kind.halves},
      encoder(layout.encoding, format, arch,
              {.features = !kind.is_training || kind.is_second_order || !layout.encoding.reductions.empty(),
               .table_gradient = kind.param_gradient(),
               .input_gradient = kind.input_gradient}),
      sample_bytes(int64_t{tile_cols(layout.encoding)} * feature_bytes(format.features)),
      chunk_samples(std::clamp<int64_t>(std::bit_floor<uint64_t>(kWorkspaceBytes / sample_bytes),
                                        kMinEncodingChunk, EncoderPlan::kMaxChunk)) {
  const std::string preamble = encoding_preamble(
      layout.encoding, format, fmt::format("constexpr int kCols = {};\n", layout.n_outputs));
  for (const char* kernel : {"write_features", "read_gradients"}) {
    programs.push_back(make_program(kernel, "feature_rows.cu", preamble));
  }
}

std::vector<cuda::Program> EncodingPlan::all_programs() const {
  std::vector<cuda::Program> all = programs;
  std::ranges::copy(encoder.all_programs(), std::back_inserter(all));
  return all;
}

}  // namespace warpfuse::field
