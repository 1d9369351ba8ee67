#include "field/cpu/columns.h"

#include <algorithm>

#include "linalg/cpu/copy_matrix.h"

namespace warpfuse::field {

void Columns::fill(float constant) const {
  if (constant == 0) {
    std::fill_n(values, size(), 0.0F);  // becomes memset, which has the widest stores
  } else {
    std::fill_n(values, size(), constant);
  }
  if (tangents != nullptr) std::fill_n(tangents, size(), 0.0F);
}

void Columns::copy_from(Columns other) const {
  std::copy_n(other.values, size(), values);
  if (tangents != nullptr) std::copy_n(other.tangents, size(), tangents);
}

void Columns::load(MatrixView<const float> from, MatrixView<const float> from_tangents) const {
  linalg::copy_matrix(from, matrix(values, from.rows()));
  if (from_tangents.data != nullptr) {
    linalg::copy_matrix(from_tangents, matrix(tangents, from.rows()));
  } else if (tangents != nullptr) {
    std::fill_n(tangents, size(), 0.0F);
  }
}

void Columns::store(MatrixView<float> to) const {
  if (to.data != nullptr) linalg::copy_matrix(matrix(highest_order(), to.rows()), to);
}

Columns ColumnBuffer::reserve(int64_t count, Order order) {
  const int64_t plane = count * kTileRows;
  const int64_t size = order == Order::kSecond ? 2 * plane : plane;
  if (memory_.size() < size) {
    memory_ = Buffer<float>(device_, size, purpose_);
    memory_.zero(Stream(device_));
  }
  return {memory_.data(), order == Order::kSecond ? memory_.data() + plane : nullptr, count};
}

}  // namespace warpfuse::field
