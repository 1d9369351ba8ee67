// The float64 reference's encodings, apart from composites.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "field/bench/float64_tape.h"
#include "warpfuse/field/encoding_config.h"

namespace warpfuse::field {

Traces float64_features(const IdentityConfig& identity, std::span<const Traced> x);
Traces float64_features(const OneBlobConfig& blob, std::span<const Traced> x);
Traces float64_features(const FrequencyConfig& waves, std::span<const Traced> x);
Traces float64_features(const TriangleWaveConfig& waves, std::span<const Traced> x);
Traces float64_features(const SphericalHarmonicsConfig& harmonics, std::span<const Traced> x);
inline Traces float64_features(const EmptyConfig& /*empty*/, std::span<const Traced> /*x*/) { return {}; }

using ReadParam = std::function<Traced(int64_t index)>;

class Float64Grid {
 public:
  Float64Grid(const GridConfig& config, int n_inputs, int64_t first_param);

  int64_t n_params() const { return n_params_; }
  Traces features(std::span<const Traced> x, const ReadParam& param, double max_level) const;

 private:
  struct Level {
    float scale;
    uint32_t resolution;
    int64_t first_param;
    uint32_t n_entries;
    bool hashed;
  };

  void interpolate(const Level& level, std::span<const Traced> x, const ReadParam& param,
                   Traced* features) const;

  GridConfig config_;
  std::vector<Level> levels_;
  int64_t n_params_ = 0;
};

}  // namespace warpfuse::field
