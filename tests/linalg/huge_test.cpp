// Arrays of more than 2^31 elements. Filling and checking them whole would take minutes, so a small trial is
// cut into stripes along one axis, and those are set far apart in arrays that are otherwise zero.
#include <deque>

#include "base/os.h"
#include "fixtures.h"

namespace warpfuse::linalg {
namespace {

constexpr int64_t kStripes = 4;

/// Stretches the slowest axis of gapless arrays, or the next, to `extent`. The first stripe goes to its start
/// and the last to its end.
class Stretcher {
 public:
  Stretcher(Stream stream, int64_t extent) : stream_(std::move(stream)), extent_(extent) {}

  Array stretch(const ConstArray& small, int axis) {
    Array huge = {nullptr, small.type, small.rank, small.shape, small.stride};
    huge.shape[axis] = extent_;
    if (axis == 1) huge.stride[0] = extent_ * huge.stride[1];
    const int64_t elements = huge.shape[0] * huge.stride[0];
    EXPECT_GT(elements, int64_t{1} << 31);
    const RawBuffer& buffer =
        buffers_.emplace_back(stream_.device(), elements, bytes_of(huge.type), "a huge array");
    buffer.zero(stream_);
    huge.data = buffer.data();
    copy_stripes(small, huge, axis);
    return huge;
  }

  /// In either direction.
  void copy_stripes(const ConstArray& from, const Array& to, int axis) const {
    const int64_t length = std::min(from.shape[axis], to.shape[axis]) / kStripes;
    std::vector<std::byte> staged(length * to.stride[axis] * bytes_of(to.type));
    for (int64_t outer = 0; outer < (axis == 0 ? 1 : to.shape[0]); ++outer) {
      for (int64_t stripe = 0; stripe < kStripes; ++stripe) {
        const auto stripe_of = [&](const ConstArray& array) {
          const int64_t first = stripe * (array.shape[axis] - length) / (kStripes - 1);
          const int64_t offset =
              (outer * array.stride[0] + first * array.stride[axis]) * bytes_of(array.type);
          return RawBuffer({static_cast<std::byte*>(const_cast<void*>(array.data)) + offset, staged.size()});
        };
        stripe_of(from).download(stream_, staged);
        stripe_of(to).upload(stream_, staged);
      }
    }
  }

 private:
  Stream stream_;
  int64_t extent_;
  std::deque<RawBuffer> buffers_;
};

class HugeTest : public ProductTest {
 protected:
  void SetUp() override {
    ProductTest::SetUp();
    // Two cores would need half a minute.
    if (GetParam() == "cpu" && !os::environment("WARPFUSE_TEST_HUGE_ON_CPU")) GTEST_SKIP();
  }

  /// Stretches the output and `inputs`.
  template <class Case, class Arguments = typename Case::Arguments>
  void check_stretched(const Case& given,
                       std::initializer_list<ConstArray std::type_identity_t<Arguments>::*> inputs,
                       Array Arguments::*output, int axis, int64_t extent) const {
    Context context(device());
    Stretcher stretcher(stream(), extent);
    EXPECT_TRUE(Trial(stream(), given).check([&](const Arguments& small) {
      Arguments huge = small;
      for (const auto input : inputs) huge.*input = stretcher.stretch(small.*input, axis);
      huge.*output = stretcher.stretch(small.*output, axis);
      run(context, stream(), huge);
      stretcher.copy_stripes(huge.*output, small.*output, axis);
    }));
  }
};
WARPFUSE_ON_EVERY_BACKEND(HugeTest);

// Outputs are s8 to save memory, since other processes may run these at the same time. Each needs at most 6
// GiB.
constexpr EpilogueCase kFromF16 = {.alpha = 5};
constexpr EpilogueCase kFromS8 = {.alpha = 1.0F / 1024};

TEST_P(HugeTest, RowsOfAAndD) {
  const GemmCase given = {.m = kStripes * 50, .n = 64, .k = 64, .d_type = Type::kS8, .epilogue = kFromF16};
  check_stretched(given, {&Gemm::a}, &Gemm::d, 0, (1 << 25) + 77);
}

TEST_P(HugeTest, ColumnsOfBAndD) {
  const GemmCase given = {
      .m = 33, .n = kStripes * 48, .k = 33, .type = Type::kS8, .d_type = Type::kS8, .epilogue = kFromS8};
  check_stretched(given, {&Gemm::b}, &Gemm::d, 1, (1 << 26) + 48);
}

TEST_P(HugeTest, MatricesOfABatch) {
  const GemmCase given = {.batch = kStripes,
                          .m = 64,
                          .n = 64,
                          .k = 64,
                          .type = Type::kS8,
                          .d_type = Type::kS8,
                          .b = kColumnMajor,
                          .epilogue = kFromS8};
  check_stretched(given, {&Gemm::a, &Gemm::b}, &Gemm::d, 0, (1 << 19) + 1);
}

TEST_P(HugeTest, Images) {
  const ConvCase given = {.images = kStripes,
                          .height = 8,
                          .width = 8,
                          .channels = 64,
                          .filters = 64,
                          .stepping = {.padding = {1, 1}},
                          .d_type = Type::kS8,
                          .epilogue = kFromF16};
  check_stretched(given, {&Conv2d::input}, &Conv2d::output, 0, (1 << 19) + 1);
}

}  // namespace
}  // namespace warpfuse::linalg
