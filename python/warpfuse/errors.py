"""What warpfuse raises. A message names the offending value and, where there is one, a way forward."""


class Error(RuntimeError):
    pass


class ConfigError(Error, ValueError):
    """A setting that is malformed, unknown or past a limit."""


class ShapeError(Error, ValueError):
    """Arrays whose sizes do not fit each other or the model."""


class DtypeError(Error, TypeError):
    """An array of the wrong type of element, or no array at all."""


class FileError(Error, OSError):
    """A file that cannot be read or written, or whose contents are damaged."""


class DeviceError(Error):
    """An array on another device than its model, or a missing or failing GPU, driver or kernel compiler."""


class OutOfMemoryError(DeviceError):
    pass


class DivergenceError(Error):
    """Training whose loss is no longer a finite number."""
