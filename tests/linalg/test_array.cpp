#include "test_array.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "linalg/number_types.h"

namespace warpfuse::linalg {
namespace {

// A multiple of every alignment.
constexpr int64_t kMarginBytes = 4096;
constexpr size_t kMostSuspects = 4096;

Array laid_out(Type type, const std::vector<int64_t>& shape, const Storage& storage) {
  // With leading axes of one element, matrices are images one pixel high.
  Index extent = {1, 1, 1, 1};
  const int rank = static_cast<int>(shape.size());
  const auto bit_of = [&](int axis) { return Axes{1} << (rank - 1 - axis); };
  const auto slot_of = [&](int axis) { return rank == 3 && axis == 0 ? 0 : kMaxRank - rank + axis; };
  Array array{.type = type, .rank = rank};
  for (int axis = 0; axis < rank; ++axis) {
    array.shape[axis] = storage.broadcast & bit_of(axis) ? 1 : shape[axis];
    if (!(storage.repeated & bit_of(axis))) extent[slot_of(axis)] = std::max<int64_t>(array.shape[axis], 1);
  }

  Index stride;
  stride[2] = storage.is_column_major ? storage.step : extent[3] * storage.step + storage.padding;
  stride[1] = extent[2] * stride[2] + storage.line_gap;
  stride[3] = storage.is_column_major ? extent[1] * stride[1] + storage.padding : storage.step;
  stride[0] = (storage.is_column_major ? extent[3] * stride[3] : extent[1] * stride[1]) + storage.gap;
  for (int axis = 0; axis < rank; ++axis) {
    const int sign = storage.repeated & bit_of(axis) ? 0 : storage.reversed & bit_of(axis) ? -1 : 1;
    array.stride[axis] = sign * stride[slot_of(axis)];
  }
  return array;
}

/// Calls `visit(index, offset)` in the order of memory, which large arrays need.
template <class Visit>
void for_each_element(const Array& array, const Visit& visit) {
  Index extent = {1, 1, 1, 1};
  std::copy_n(array.shape.begin(), array.rank, extent.begin());
  std::array<int, kMaxRank> axes = {0, 1, 2, 3};
  std::ranges::sort(axes, {},
                    [&](int axis) { return extent[axis] == 1 ? INT64_MAX : std::abs(array.stride[axis]); });
  const auto [fastest, fast, slow, slowest] = axes;
  Index index = {};
  for (index[slowest] = 0; index[slowest] < extent[slowest]; ++index[slowest]) {
    for (index[slow] = 0; index[slow] < extent[slow]; ++index[slow]) {
      for (index[fast] = 0; index[fast] < extent[fast]; ++index[fast]) {
        index[fastest] = 0;
        int64_t offset = std::inner_product(index.begin(), index.end(), array.stride.begin(), int64_t{0});
        for (; index[fastest] < extent[fastest]; ++index[fastest], offset += array.stride[fastest])
          visit(index, offset);
      }
    }
  }
}

double draw(Type type, Values values, std::mt19937& random) {
  if (values == Values::kWhole) return std::uniform_int_distribution(-3, 3)(random);
  const double unit = std::uniform_real_distribution<double>(values == Values::kPositive ? 0 : -1, 1)(random);
  return is_integer(type) ? std::floor(128 * unit) : unit;
}

}  // namespace

TestArray::TestArray(const Device& device, Type type, const std::vector<int64_t>& shape,
                     const Storage& storage)
    : on_host_(laid_out(type, shape, storage)), on_device_(on_host_) {
  int64_t before = 0;
  int64_t after = 0;
  for (int axis = 0; axis < on_host_.rank; ++axis) {
    const int64_t reach = std::max<int64_t>(on_host_.shape[axis] - 1, 0) * on_host_.stride[axis];
    (reach < 0 ? before : after) += std::abs(reach);
  }
  first_byte_ = kMarginBytes + (storage.misalignment + before) * bytes_of(type);
  memory_.assign(first_byte_ + (after + 1) * bytes_of(type) + kMarginBytes,
                 is_integer(type) ? std::byte{0x71} : std::byte{0xFF});
  buffer_ = RawBuffer(device, std::ssize(memory_), 1, "a test's array");
  on_host_.data = memory_.data() + first_byte_;
  on_device_.data = static_cast<std::byte*>(buffer_.data()) + first_byte_;
}

void TestArray::randomise(Values values, std::mt19937& random) {
  with_format(on_host_.type, [&]<class Format>(Format) {
    // Picking from a stock is many times quicker than drawing and rounding each element.
    std::vector<typename Format::Stored> stock(4096);
    for (auto& code : stock) code = Format::encode(draw(on_host_.type, values, random));
    auto* const elements = static_cast<typename Format::Stored*>(on_host_.data);
    std::linear_congruential_engine<uint64_t, 6364136223846793005U, 1442695040888963407U, 0> picks(random());
    for_each_element(on_host_,
                     [&](const Index&, int64_t offset) { elements[offset] = stock[picks() >> 52]; });
  });
}

void TestArray::upload(const Stream& stream) { buffer_.upload(stream, memory_); }

TestArray::Outcome TestArray::download(const Stream& stream) const {
  Outcome outcome{std::vector<std::byte>(memory_.size())};
  buffer_.download(stream, outcome.memory);
  std::vector<std::byte> restored = outcome.memory;
  with_format(on_host_.type, [&]<class Format>(Format) {
    using Stored = typename Format::Stored;
    const auto* const before = static_cast<const Stored*>(on_host_.data);
    auto* const after = reinterpret_cast<Stored*>(restored.data() + first_byte_);
    for_each_element(on_host_, [&](const Index& index, int64_t offset) {
      const bool is_suspect = after[offset] == before[offset] || std::isnan(Format::decode(after[offset]));
      if (is_suspect && outcome.suspects.size() < kMostSuspects) outcome.suspects.push_back(index);
      std::memcpy(&after[offset], &before[offset], sizeof(Stored));
    });
  });
  const auto difference = std::ranges::mismatch(restored, memory_).in1;
  if (difference != restored.end()) outcome.trespass_bytes = difference - restored.begin() - first_byte_;
  return outcome;
}

double TestArray::element(const Outcome& outcome, const Index& index) const {
  return load_number(on_host_.type, outcome.memory.data() + first_byte_,
                     std::inner_product(index.begin(), index.end(), on_host_.stride.begin(), int64_t{0}));
}

}  // namespace warpfuse::linalg
