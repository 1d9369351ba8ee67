#include "field/cpu/elementwise.h"

#include "field/cpu/polynomial_math.h"
#include "field/cpu/specialise.h"
#include "field/formulas/activation.h"
#include "field/formulas/loss.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "field/cpu/elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::field::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

WARPFUSE_FLATTEN void activate_columns(Activation kind, const Columns values, const Columns slopes) {
  specialise<Activation::kTanh>(kind, [&]<Activation Kind>() {
    if (slopes.count == 0) {
      return for_lanes(values.size(),
                       [&](int64_t i) { values.set(i, activate<Kind, SimdMath>(values.get<float>(i))); });
    }
    with_number_type(values.order(), [&]<class T>() {
      for_lanes(values.size(), [&](int64_t i) {
        const Dual<T> result = activate<Kind, SimdMath>(variable(values.get<T>(i)));
        values.set(i, result.value);
        slopes.set(i, result.tangent);
      });
    });
  });
}

WARPFUSE_FLATTEN void multiply_columns(const Columns values, const Columns factors) {
  with_number_type(values.order(), [&]<class T>() {
    for_lanes(values.size(), [&](int64_t i) { values.set(i, values.get<T>(i) * factors.get<T>(i)); });
  });
}

void sum_columns(const Columns columns, int64_t rows, float* sums) {
  const hn::CappedTag<float, linalg::kLineFloats> tag;
  for (int64_t col = 0; col < columns.count; ++col) {
    auto sum = hn::Zero(tag);
    for (int64_t i = 0; i < rows; i += static_cast<int64_t>(hn::Lanes(tag))) {
      const auto lanes = hn::LoadU(tag, columns[col].highest_order() + i);
      sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(tag, rows - i), lanes));
    }
    sums[col] += hn::GetLane(hn::SumOfLanes(tag, sum));
  }
}

WARPFUSE_FLATTEN double judge_columns(Loss kind, const LossTile tile, float scale) {
  const auto n_outputs = static_cast<int>(tile.prediction.count);
  float luminance[kTileRows] = {};
  for (int col = 0; kind == Loss::kRelativeL2Luminance && luminance_weight(col, n_outputs) != 0; ++col) {
    const float weight = luminance_weight(col, n_outputs);
    for_lanes(kTileRows, [&](int64_t i) { luminance[i] += weight * tile.prediction[col].values[i]; });
  }
  float ones[kTileRows];
  std::ranges::fill(ones, 1.0F);
  float losses[kTileRows] = {};
  for (int col = 0; col < n_outputs; ++col) {
    float* prediction = tile.prediction[col].values;
    const float* target = tile.target[col].values;
    const float* pdf = tile.pdf.count > 0 ? tile.pdf[col].values : ones;
    specialise<Loss::kVariance>(kind, [&]<Loss Kind>() {
      for_lanes(kTileRows, [&](int64_t i) {
        const LossTerm<float> term =
            loss_term<Kind, SimdMath>(prediction[i], target[i], pdf[i], luminance[i]);
        losses[i] += term.value;
        prediction[i] = term.gradient * scale;
      });
    });
  }
  float sum = 0;
  sum_columns({losses, nullptr, 1}, tile.rows, &sum);
  return sum;
}

}  // namespace
}  // namespace warpfuse::field::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::field {

HWY_EXPORT(activate_columns);
HWY_EXPORT(multiply_columns);
HWY_EXPORT(sum_columns);
HWY_EXPORT(judge_columns);

void apply_activation(Activation kind, Columns values, Columns slopes) {
  HWY_DYNAMIC_DISPATCH(activate_columns)(kind, values, slopes);
}

void multiply_elements(Columns values, Columns factors) {
  HWY_DYNAMIC_DISPATCH(multiply_columns)(values, factors);
}

void add_column_sums(Columns columns, int64_t rows, float* sums) {
  HWY_DYNAMIC_DISPATCH(sum_columns)(columns, rows, sums);
}

double apply_loss(Loss kind, const LossTile& tile, float scale) {
  return HWY_DYNAMIC_DISPATCH(judge_columns)(kind, tile, scale);
}

}  // namespace warpfuse::field
#endif
