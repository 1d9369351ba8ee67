// The passes over parameters that all optimizers but Adam are made of.
//
// A rule names its arrays, each with an element for every parameter of the sweep, and gives the function that
// a step applies to one element of each. The first kWritten of them are written back, and the very first is
// the sweep's result. A rule that reads a gradient leaves zeros in its place.
#pragma once

#include "field/formulas/schedule.h"

namespace warpfuse::field::optim {

/// Which of a model's parameters a pass covers, and when.
struct Sweep {
  uint32_t first;
  uint32_t count;
  Schedule schedule;
  float* mirror;  ///< gets a copy of the result, unless it is null
};

template <int N>
struct Arrays {
  static constexpr int kCount = N;
  float* at[N];
};

struct WeightDecay {
  float relative, absolute;

  WARPFUSE_INLINE float of(float param, float rate) const {
    return (1 - relative * rate) * param - copysign(absolute * rate, param);
  }
};

struct Sgd {
  static constexpr int kWritten = 2;
  float* params;
  float* gradients;
  float l2_reg;

  WARPFUSE_INLINE Arrays<2> arrays(Step /*step*/) const { return {{params, gradients}}; }
  WARPFUSE_INLINE auto function(Step step) const {
    return [rate = step.rate, l2 = l2_reg](float(&values)[2]) {
      auto& [param, gradient] = values;
      param -= rate * (gradient + l2 * param);
      gradient = 0;
    };
  }
};

/// Novograd (Ginsburg et al., 2019) for one tensor, whose second moment is up to date.
struct Novograd {
  static constexpr int kWritten = 3;
  float* params;
  float* gradients;
  float* first_moments;
  const float* second_moment;
  float beta1;
  float epsilon;
  WeightDecay decay;

  WARPFUSE_INLINE Arrays<3> arrays(Step /*step*/) const { return {{params, gradients, first_moments}}; }
  WARPFUSE_INLINE auto function(Step step) const {
    const float kept = step.index == 0 ? 0 : beta1;
    const float scale = (1 - kept) / (sqrt(*second_moment) + epsilon);
    return [kept, scale, rate = step.rate, decayed = decay](float(&values)[3]) {
      auto& [param, gradient, moment] = values;
      moment = kept * moment + scale * gradient;
      param = decayed.of(param, rate) - rate * moment;
      gradient = 0;
    };
  }
};

/// Batched: adds the gradient to a mean, which the nested optimizer takes for its gradient.
struct Pool {
  static constexpr int kWritten = 2;
  float* means;
  float* gradients;
  float share;

  WARPFUSE_INLINE Arrays<2> arrays(Step /*step*/) const { return {{means, gradients}}; }
  WARPFUSE_INLINE auto function(Step /*step*/) const {
    return [weight = share](float(&values)[2]) {
      auto& [mean, gradient] = values;
      mean += weight * gradient;
      gradient = 0;
    };
  }
};

/// Moves the first value by `share` of the way to the second.
WARPFUSE_INLINE auto blend(float share) {
  return [share](float(&values)[2]) {
    auto& [average, latest] = values;
    average = share == 1 ? latest : average + share * (latest - average);
  };
}

/// An exponential moving average, corrected for the shortness of its past.
struct Ema {
  static constexpr int kWritten = 1;
  float* averages;
  float* sources;
  float log_decay;

  WARPFUSE_INLINE Arrays<2> arrays(Step /*step*/) const { return {{averages, sources}}; }
  WARPFUSE_INLINE auto function(Step step) const {
    return blend(step.index == 0 ? 1
                                 : expm1(log_decay) / expm1(static_cast<float>(step.index + 1) * log_decay));
  }
};

/// The slow weights of Lookahead (Zhang et al., 2019).
struct Lookahead {
  static constexpr int kWritten = 1;
  float* slow;
  float* fast;
  float alpha;

  WARPFUSE_INLINE Arrays<2> arrays(Step /*step*/) const { return {{slow, fast}}; }
  WARPFUSE_INLINE auto function(Step step) const { return blend(step.index == 0 ? 1 : alpha); }
};

/// The mean over the last `n_samples` steps, which are kept in a ring, or over as many as there have been.
struct Average {
  static constexpr int kWritten = 2;
  float* means;
  float* ring;
  float* params;
  uint32_t n_samples;
  int64_t sample_size;

  WARPFUSE_INLINE Arrays<3> arrays(Step step) const {
    return {{means, ring + (step.index + 1) % n_samples * sample_size, params}};
  }
  WARPFUSE_INLINE auto function(Step step) const {
    const bool is_full = step.index >= n_samples;
    return
        [is_full, share = 1 / static_cast<float>(is_full ? n_samples : step.index + 1)](float(&values)[3]) {
          auto& [mean, oldest, param] = values;
          mean += share * (param - (is_full ? oldest : mean));
          oldest = param;
        };
  }
};

/// Leaves the work to the sweep's mirror.
struct Copy {
  static constexpr int kWritten = 0;
  float* sources;

  WARPFUSE_INLINE Arrays<1> arrays(Step /*step*/) const { return {{sources}}; }
  WARPFUSE_INLINE auto function(Step /*step*/) const {
    return [](float(&/*values*/)[1]) {};
  }
};

/// For parameters that nothing optimizes.
struct Discard {
  static constexpr int kWritten = 1;
  float* gradients;

  WARPFUSE_INLINE Arrays<1> arrays(Step /*step*/) const { return {{gradients}}; }
  WARPFUSE_INLINE auto function(Step /*step*/) const {
    return [](float(&values)[1]) { values[0] = 0; };
  }
};

// The two rules that lead up to Novograd's are of other kinds.

/// Its sweep counts segments. Segment `i` is the values from `bounds[i]` up to `bounds[i + 1]`.
struct SegmentSums {
  const float* values;
  const uint32_t* bounds;
  float* sums;
  bool of_squares;

  WARPFUSE_INLINE float term(int64_t index) const { return values[index] * (of_squares ? values[index] : 1); }
};

/// Its sweep counts one, since a single thread does it all.
struct SecondMoments {
  const float* squared_norms;
  float* moments;
  float* running_total;
  int n_tensors;
  float beta2;
  bool cumulative;

  WARPFUSE_INLINE void update() const {
    float norm = *running_total;
    for (int i = 0; i < n_tensors; ++i) {
      norm = (cumulative ? norm : 0) + squared_norms[i];
      // A tensor starts from its first norm that is not zero, which for a grid's finer levels may come late.
      moments[i] = moments[i] == 0 ? norm : beta2 * moments[i] + (1 - beta2) * norm;
    }
    *running_total = cumulative ? norm : 0;
  }
};

}  // namespace warpfuse::field::optim
