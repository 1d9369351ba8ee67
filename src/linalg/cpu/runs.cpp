#include "linalg/cpu/runs.h"

#include <algorithm>

#include "linalg/number_types.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/runs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpfuse::linalg::HWY_NAMESPACE {
namespace {

template <class Real>
HWY_INLINE void widen_to(const Runs<const std::byte>& from, const MatrixView<Real>& to) {
  with_format(from.type, [&]<class Format>(Format) HWY_ATTR {
    const auto* HWY_RESTRICT codes = reinterpret_cast<const typename Format::Stored*>(from.first);
    Real* HWY_RESTRICT values = to.data;
    const int64_t count = to.cols();
    const int64_t stride = from.stride;
    for (int64_t left = to.rows(); left > 0; --left, codes += from.run_stride, values += to.stride[0]) {
      if (stride == 1) {
        for (int64_t i = 0; i < count; ++i) values[i] = Format::decode(codes[i]);
      } else if (stride == 0) {
        std::fill_n(values, count, Format::decode(*codes));
      } else {
        for (int64_t i = 0; i < count; ++i) values[i] = Format::decode(codes[i * stride]);
      }
    }
  });
}

template <class Real>
HWY_INLINE void narrow_from(const MatrixView<const Real>& from, const Runs<std::byte>& to) {
  with_format(to.type, [&]<class Format>(Format) HWY_ATTR {
    auto* HWY_RESTRICT codes = reinterpret_cast<typename Format::Stored*>(to.first);
    const Real* HWY_RESTRICT values = from.data;
    const int64_t count = from.cols();
    const int64_t stride = to.stride;
    for (int64_t left = from.rows(); left > 0; --left, codes += to.run_stride, values += from.stride[0]) {
      if (stride == 1) {
        for (int64_t i = 0; i < count; ++i) codes[i] = Format::encode(values[i]);
      } else {
        for (int64_t i = 0; i < count; ++i) codes[i * stride] = Format::encode(values[i]);
      }
    }
  });
}

// Highway dispatches neither templates nor overloads.
void widen_to_floats(const Runs<const std::byte>& from, const MatrixView<float>& to) { widen_to(from, to); }
void widen_to_doubles(const Runs<const std::byte>& from, const MatrixView<double>& to) { widen_to(from, to); }
void narrow_floats(const MatrixView<const float>& from, const Runs<std::byte>& to) { narrow_from(from, to); }
void narrow_doubles(const MatrixView<const double>& from, const Runs<std::byte>& to) {
  narrow_from(from, to);
}

}  // namespace
}  // namespace warpfuse::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpfuse::linalg {

HWY_EXPORT(widen_to_floats);
HWY_EXPORT(widen_to_doubles);
HWY_EXPORT(narrow_floats);
HWY_EXPORT(narrow_doubles);

void widen(const Runs<const std::byte>& from, const MatrixView<float>& to) {
  HWY_DYNAMIC_DISPATCH(widen_to_floats)(from, to);
}
void widen(const Runs<const std::byte>& from, const MatrixView<double>& to) {
  HWY_DYNAMIC_DISPATCH(widen_to_doubles)(from, to);
}
void narrow(const MatrixView<const float>& from, const Runs<std::byte>& to) {
  HWY_DYNAMIC_DISPATCH(narrow_floats)(from, to);
}
void narrow(const MatrixView<const double>& from, const Runs<std::byte>& to) {
  HWY_DYNAMIC_DISPATCH(narrow_doubles)(from, to);
}

}  // namespace warpfuse::linalg
#endif
