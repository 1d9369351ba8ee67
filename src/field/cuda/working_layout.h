// Sizes and offsets in a model's WorkingCopy.
#pragma once

#include "field/cuda/kernels/working_copy.h"
#include "field/layout.h"
#include "runtime/cuda/arch.h"

namespace warpfuse::field {

/// Of the copy; fp32 if there is none. Turing has no bf16.
Precision working_precision(const ModelLayout& layout, const cuda::Arch& arch);

/// Of the hidden layers, before and after their padding.
int hidden_neurons(const ModelLayout& layout);
int padded_width(const ModelLayout& layout);

/// Where a layer's matrix starts.
int64_t working_offset(const ModelLayout& layout, int layer);
int64_t tables_offset(const ModelLayout& layout);
/// The numbers to allocate.
int64_t working_size(const ModelLayout& layout);

WorkingCopy describe_working_copy(const ModelLayout& layout, uint16_t* values);

}  // namespace warpfuse::field
