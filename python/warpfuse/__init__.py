"""Small neural networks at the hardware's limit. `warpfuse.torch` has the PyTorch modules."""

import importlib
from typing import TYPE_CHECKING

from warpfuse import _nvrtc
from warpfuse.errors import (
    ConfigError,
    DeviceError,
    DivergenceError,
    DtypeError,
    Error,
    FileError,
    OutOfMemoryError,
    ShapeError,
)

if TYPE_CHECKING:
    from warpfuse import measure as measure
    from warpfuse import spike as spike
    from warpfuse import texture as texture
    from warpfuse._native import __version__ as __version__
    from warpfuse.model import Model, SavedModel, Trainer, info, load
    from warpfuse.products import conv2d, gemm

__all__ = [
    "ConfigError",
    "DeviceError",
    "DivergenceError",
    "DtypeError",
    "Error",
    "FileError",
    "Model",
    "OutOfMemoryError",
    "SavedModel",
    "ShapeError",
    "Trainer",
    "conv2d",
    "gemm",
    "info",
    "load",
]

_nvrtc.announce_folders()


def __getattr__(name: str) -> object:
    """If the extension loads after PyTorch, they share one pool of OpenMP threads. Two would fight."""
    if name in ("measure", "spike", "texture"):
        return importlib.import_module(f"warpfuse.{name}")
    if name != "__version__" and name not in __all__:
        raise AttributeError(f"module 'warpfuse' has no attribute '{name}'")
    home = "_native" if name == "__version__" else "products" if name in ("conv2d", "gemm") else "model"
    globals()[name] = getattr(importlib.import_module(f"warpfuse.{home}"), name)
    return globals()[name]
