// Everything the library throws derives from Error. A message names the operation, the offending value and,
// where there is one, a way forward.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace warpfuse {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A setting that is malformed, unknown or past a limit.
struct ConfigError : Error {
  using Error::Error;
};

/// Arrays whose sizes do not fit each other or the model.
struct ShapeError : Error {
  using Error::Error;
};

/// A file that cannot be read or written, or whose contents are damaged.
struct FileError : Error {
  using Error::Error;
};

/// A missing or failing GPU, driver or kernel compiler.
struct DeviceError : Error {
  using Error::Error;
};

struct OutOfMemoryError : DeviceError {
  using DeviceError::DeviceError;
};

/// Training whose loss is no longer a finite number.
struct DivergenceError : Error {
  using Error::Error;
};

/// Receives a remark about something that did not stop the work. An empty handler drops it.
using WarningHandler = std::function<void(const std::string&)>;

}  // namespace warpfuse
