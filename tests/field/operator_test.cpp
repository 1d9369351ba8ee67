// An Operator against a Model or an Encoding, which other tests hold against float64. Its memory starts as
// NaNs.
#include "field/operator.h"

#include "arrays.h"
#include "encodings.h"
#include "fixtures.h"
#include "io/half.h"
#include "subjects.h"
#include "warpfuse/field/encoding.h"

namespace warpfuse::field {
namespace {

Floats rounded_to_fp16(const Floats& values) { return io::decode_halves(io::encode_halves(values)); }

Buffer<std::byte> poisoned(const Stream& stream, int64_t bytes) {
  return {stream, std::vector<std::byte>(bytes, std::byte{0xff})};
}

/// A row-major matrix of fp32 or fp16.
class Array {
 public:
  Array(const Stream& stream, const Floats& values, int64_t cols, Precision type)
      : stream_(stream), shape_{std::ssize(values) / cols, cols}, type_(type) {
    const std::string halves = io::encode_halves(values);
    bytes_ = {stream,
              type == Precision::kFp16 ? std::as_bytes(std::span(halves)) : std::as_bytes(std::span(values))};
  }

  AnyMatrix view() const { return {row_major(bytes_.data(), shape_[0], shape_[1]), type_}; }
  MatrixView<float> floats() const { return view().as<float>(); }

  Floats download() const {
    const std::vector<std::byte> bytes = bytes_.download(stream_);
    if (type_ == Precision::kFp16)
      return io::decode_halves({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    const auto* values = reinterpret_cast<const float*>(bytes.data());
    return {values, values + bytes.size() / 4};
  }

 private:
  const Stream& stream_;
  int64_t shape_[2];
  Precision type_;
  Buffer<std::byte> bytes_;
};

class OperatorTest : public NamedTest {
 protected:
  struct Arrays {
    Array input, d_output, output, d_input;
    Buffer<float> d_params;

    std::span<float> sums() const { return {d_params.data(), static_cast<size_t>(d_params.size())}; }
  };

  /// `expect(arrays)` makes the forward and the backward call in fp32.
  void check(const ModelLayout& layout, std::span<const float> params,
             const std::function<void(const Arrays&)>& expect) {
    Operator function(device(), layout, "Operator");
    const Precision type =
        layout.precision == Precision::kFp16 ? function.narrowest_type() : Precision::kFp32;
    Buffer<std::byte> lent;
    const Lender lend = [&](int64_t bytes, int64_t most_bytes) {
      EXPECT_LE(bytes, most_bytes);
      stream().synchronize();
      return (lent = poisoned(stream(), bytes)).data();
    };
    for (const int64_t rows : {int64_t{77}, device().is_gpu() ? int64_t{30001} : 301}) {
      SCOPED_TRACE(rows);
      const Arrays expected = draw(layout, rows, Precision::kFp32);
      expect(expected);
      for (const bool saves : {false, true}) {
        const Arrays found = draw(layout, rows, type);
        const Buffer<std::byte> saved = poisoned(stream(), saves ? function.saved_size().bytes(rows) : 0);
        const Operator::Arrays arrays{params,
                                      found.input.view(),
                                      found.output.view(),
                                      found.d_output.view(),
                                      found.sums(),
                                      found.d_input.view(),
                                      {},
                                      {saved.data(), static_cast<size_t>(saved.size())}};
        function.forward(stream(), arrays, lend);
        function.backward(stream(), arrays, lend);
        // One rounding of each result, and the fixed point of sums in shared memory.
        const double limit = device().is_gpu() ? 0x1p-11 : 0;
        EXPECT_LE(relative_error(found.output.download(), expected.output.download()), limit);
        EXPECT_LE(relative_error(found.d_input.download(), expected.d_input.download()), limit);
        if (params.empty()) continue;
        EXPECT_LE(relative_error(found.d_params.download(stream()), expected.d_params.download(stream())),
                  limit);
      }
    }
  }

 private:
  Arrays draw(const ModelLayout& layout, int64_t rows, Precision type) const {
    std::mt19937 random(1);
    const auto array = [&](int cols, float low, float high) {
      return Array(stream(), rounded_to_fp16(uniform(random, rows * cols, low, high)), cols, type);
    };
    const int n_inputs = layout.encoding.n_inputs;
    return {array(n_inputs, 0, 1), array(layout.n_outputs, -0.01F, 0.01F), array(layout.n_outputs, 7, 8),
            array(n_inputs, 7, 8), Buffer<float>(stream(), Floats(layout.n_params()))};
  }
};

class ModelOperatorTest : public OperatorTest {};
const std::vector<std::string> kOperatorModels = {"hash_deterministic", "identity20_256x2",
                                                  "grid_and_harmonics", "product_of_planes",
                                                  "fp32_hash",          "hash2d_f1_no_hidden"};
WARPFUSE_FOR_EVERY_NAME(ModelOperatorTest, kOperatorModels);

TEST_P(ModelOperatorTest, EqualsTheModel) {
  const Subject& subject = example_models().at(name()).subject;
  Model model = make_model(stream(), subject);
  check({subject.config, subject.n_inputs, subject.n_outputs}, model.device_params(),
        [&](const Arrays& arrays) {
          model.forward(stream(), arrays.input.floats(), arrays.output.floats());
          model.backward(stream(), arrays.input.floats(), arrays.d_output.floats(), arrays.sums(),
                         arrays.d_input.floats());
        });
}

class EncodingOperatorTest : public OperatorTest {};
const std::vector<std::string> kOperatorEncodings = {"hash2d_f2", "hash6d_f1", "unaligned_grids", "nested",
                                                     "nrc"};
WARPFUSE_FOR_EVERY_NAME(EncodingOperatorTest, kOperatorEncodings);

TEST_P(EncodingOperatorTest, EqualsTheEncoding) {
  const auto& [n_inputs, config] = example_encodings().at(name());
  Encoding encoding(device(), config, n_inputs);
  std::mt19937 random(1);
  const Buffer<float> table(stream(), rounded_to_fp16(uniform(random, encoding.n_params(), -1, 1)));
  const std::span<const float> params(table.data(), table.size());
  check({{config, n_inputs}, Precision::kFp16, false}, params, [&](const Arrays& arrays) {
    encoding.forward(stream(), params, arrays.input.floats(), arrays.output.floats());
    encoding.backward(stream(), params, arrays.input.floats(), arrays.d_output.floats(), arrays.sums(),
                      arrays.d_input.floats());
  });
}

}  // namespace
}  // namespace warpfuse::field
