#include "field/cuda/working_layout.h"

#include "field/limits.h"

namespace warpfuse::field {
namespace {

// Lets a copy that moves 16 bytes at a time run past the last table's end.
constexpr int64_t kSlack = 8;

}  // namespace

Precision working_precision(const ModelLayout& layout, const cuda::Arch& arch) {
  return layout.precision == Precision::kBf16 && arch.sm < 80 ? Precision::kFp32 : layout.precision;
}

int hidden_neurons(const ModelLayout& layout) {
  return layout.network.n_hidden_layers > 0 ? layout.network.n_neurons : kWidthMultiple;
}

int padded_width(const ModelLayout& layout) { return round_up(hidden_neurons(layout), kWidthMultiple); }

int64_t working_offset(const ModelLayout& layout, int layer) {
  int64_t offset = 0;
  for (const Layer& matrix : std::span(layout.layers).first(layer)) {
    offset += int64_t{round_up(matrix.rows, kWidthMultiple)} * round_up(matrix.cols, kWidthMultiple);
  }
  return offset;
}

int64_t tables_offset(const ModelLayout& layout) {
  return working_offset(layout, static_cast<int>(layout.layers.size()));
}

int64_t working_size(const ModelLayout& layout) {
  return tables_offset(layout) + layout.encoding.n_params + kSlack;
}

WorkingCopy describe_working_copy(const ModelLayout& layout, uint16_t* values) {
  const Layer first = layout.has_network() ? layout.layers.front() : Layer{};
  return {.values = values,
          .n_params = static_cast<uint32_t>(layout.n_params()),
          .n_network_params = static_cast<uint32_t>(layout.n_network_params),
          .n_weights = static_cast<uint32_t>(layout.n_weights),
          .first_matrix_size = static_cast<uint32_t>(first.rows * first.cols),
          .first_matrix_cols = static_cast<uint32_t>(first.cols),
          .n_hidden_layers = static_cast<uint32_t>(layout.network.n_hidden_layers),
          .neurons = static_cast<uint32_t>(hidden_neurons(layout)),
          .second_matrix = static_cast<uint32_t>(round_up(first.rows, kWidthMultiple) * first.cols),
          .tables = static_cast<uint32_t>(tables_offset(layout)),
          .is_bfloat16 = layout.precision == Precision::kBf16};
}

}  // namespace warpfuse::field
