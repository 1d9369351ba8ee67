#include "linalg/number_types.h"

namespace warpfuse::linalg {

double load_number(Type type, const void* data, int64_t index) {
  return with_format(type, [&]<class Format>(Format) -> double {
    return Format::decode(static_cast<const typename Format::Stored*>(data)[index]);
  });
}

void store_number(Type type, void* data, int64_t index, double value) {
  with_format(type, [&]<class Format>(Format) {
    static_cast<typename Format::Stored*>(data)[index] = Format::encode(value);
  });
}

double round_to(Type type, double value) {
  return with_format(type,
                     [&]<class Format>(Format) -> double { return Format::decode(Format::encode(value)); });
}

}  // namespace warpfuse::linalg
