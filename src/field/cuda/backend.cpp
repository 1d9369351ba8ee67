#include "field/backend.h"

namespace warpfuse::field {

std::unique_ptr<ModelBackend> make_cuda_model(const Device&, const ModelLayout&, float*) {
  throw DeviceError("fields have no GPU back end in this build; use --device cpu");
}

std::unique_ptr<EncodingBackend> make_cuda_encoding(const Device&, const EncodingLayout&) {
  throw DeviceError("encodings have no GPU back end in this build; use --device cpu");
}

}  // namespace warpfuse::field
