#include "field/cuda/pass_table.h"

#include "field/cuda/encoding_pass.h"
#include "field/cuda/fused_pass.h"
#include "field/cuda/fused_plan.h"
#include "field/cuda/layered_pass.h"
#include "field/cuda/programs.h"
#include "field/cuda/working_layout.h"
#include "runtime/cuda/gpu.h"

namespace warpfuse::field {

PassTable::PassTable(const Device& device, const ModelLayout& layout)
    : device_(device), layout_(layout), levels_(device, layout.encoding) {
  if (layout.n_params() == 0 || working_precision(layout, device.gpu().arch()) == Precision::kFp32) return;
  refresh_ = device.gpu().load(refresh_program());
}

const Pass& PassTable::find(const PassKind& kind, Method method) {
  std::unique_ptr<Pass>& pass = passes_[{kind, method}];
  if (!pass) pass = make_pass(kind, method);
  return *pass;
}

std::unique_ptr<Pass> PassTable::make_pass(const PassKind& kind, Method method) const {
  if (!layout_.has_network()) return make_encoding_pass(device_, layout_, kind);
  const cuda::Arch& arch = device_.gpu().arch();
  if (is_fused(layout_, arch, kind, method)) return make_fused_pass(device_, layout_, kind);
  return make_layered_pass(device_, LayeredPlan(layout_, arch, kind));
}

int64_t PassTable::working_size() const { return refresh_ ? field::working_size(layout_) : 0; }

void PassTable::clear_padding(const Stream& stream, uint16_t* working) const {
  if (!refresh_ || padded_width(layout_) == hidden_neurons(layout_)) return;
  zero_memory(stream, working, 2 * tables_offset(layout_));
}

void PassTable::refresh(const Stream& stream, const float* master, uint16_t* working) const {
  if (!refresh_) return;
  refresh_.launch(stream, ceil_div(layout_.n_params(), kParamsPerBlock), kParamThreads, master,
                  describe_working_copy(layout_, working));
}

Parameters PassTable::parameters(const float* master, const uint16_t* working) const {
  if (!refresh_) return {master, nullptr, master + layout_.n_network_params, levels_.data()};
  return {master, working, working + tables_offset(layout_), levels_.data()};
}

}  // namespace warpfuse::field
