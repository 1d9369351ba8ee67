"""Taking and giving the arrays of any library that speaks DLPack."""

import sys
from typing import Any, Protocol, TypeVar, cast

import numpy as np

from warpfuse.errors import DtypeError


class Array(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


A = TypeVar("A", bound=Array)

# DLPack's kinds of device for CUDA's own and its managed memory.
ON_GPU = (2, 13)


def require_array(name: str, array: object) -> None:
    if not hasattr(array, "__dlpack__"):
        raise DtypeError(f"{name} is a {type(array).__name__}, but must be an array that supports DLPack")


def to_dlpack(array: Any, stream: int) -> object:  # noqa: ANN401
    """Has `stream`, unless it is 0, wait for whatever is still writing `array`."""
    is_ordered = array.__dlpack_device__()[0] in ON_GPU and stream != 0
    return array.__dlpack__(stream=stream) if is_ordered else array.__dlpack__()


def from_dlpack(like: A, array: object) -> A:
    """`array` in the library of `like`."""
    if hasattr(like, "__array_namespace__"):
        return cast(A, like.__array_namespace__().from_dlpack(array))
    libraries = (sys.modules[kind.__module__.partition(".")[0]] for kind in type(like).__mro__)
    return cast(A, next((each for each in libraries if hasattr(each, "from_dlpack")), np).from_dlpack(array))
