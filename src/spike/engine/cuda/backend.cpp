#include "spike/engine/backend.h"

namespace warpfuse::spike {

std::unique_ptr<Backend> make_gpu_backend(const Stream& /*stream*/, const Layout& /*layout*/,
                                          const View& /*view*/) {
  throw DeviceError("spiking networks have no GPU back end; use --device cpu");
}

}  // namespace warpfuse::spike
