"""Where a product runs, and how arrays get there and back, for each library.

Every product passes through here, so this code counts its microseconds.
"""

import functools
import sys
from typing import Any

import numpy as np

from warpfuse import _dlpack, _native
from warpfuse.errors import ConfigError, DeviceError, DtypeError, ShapeError

# Which library an array belongs to is known only at run time.
Array = Any

_NUMPY_DTYPES = frozenset(map(np.dtype, ("float16", "float32", "int8", "int32")))
_LEGACY_DEFAULT_STREAM = 1


def _is_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def _require_array(name: str, array: object) -> None:
    if isinstance(array, list | tuple) and array and hasattr(array[0], "__dlpack__"):
        raise DtypeError(
            f"{name} is a list of arrays, but grouped GEMM is not supported; stack them in a batch"
        )
    _dlpack.require_array(name, array)


def _in_memory(name: str, tensor: Array) -> Array:
    """The tensor, with the values that it stands for at its strides."""
    torch = sys.modules["torch"]
    if tensor.requires_grad and torch.is_grad_enabled():
        raise ConfigError(
            f"{name} requires grad, but backward products and backward convolutions are not supported; "
            "detach it, or use torch.no_grad()"
        )
    if tensor.is_nested:
        raise DtypeError(f"{name} is a nested tensor, but grouped GEMM is not supported; pad it into a batch")
    is_plain = type(tensor) is torch.Tensor
    if tensor.layout != torch.strided or (
        not is_plain and isinstance(tensor, torch.sparse.SparseSemiStructuredTensor)
    ):
        raise DtypeError(
            f"{name} is sparse, but 2:4 sparsity and other kinds are not supported; use to_dense()"
        )
    if not (tensor.is_cuda or tensor.is_cpu):
        raise DeviceError(f"{name} is on {tensor.device}, but products run only on cpu and cuda")
    if tensor.is_neg() or tensor._is_zerotensor():
        if name == "out":
            raise DtypeError("out is a lazy view, with no memory that holds its values")
        return tensor.clone()
    return tensor


class Queue:
    """One stream of one device, with the context that serves it."""

    def __init__(self, device: _native.Device, stream: int) -> None:
        self.native = _native.Products(device, stream)
        self._stream = stream

    def view(self, name: str, array: Array) -> object:
        """What the extension takes."""
        if isinstance(array, np.ndarray):
            if array.dtype not in _NUMPY_DTYPES:
                _native.check_dtype(name, str(array.dtype))
                raise DtypeError(
                    f"{name} is {array.dtype}, which NumPy cannot share; use a PyTorch or JAX array"
                )
            if not array.flags.aligned:
                raise ShapeError(f"{name} is not aligned to its {array.itemsize}-byte elements; pass a copy")
            if name == "out" and not array.flags.writeable:
                raise DtypeError("out is read-only")
            return array
        _require_array(name, array)
        shared = _in_memory(name, array).detach() if _is_tensor(array) else array
        return _dlpack.to_dlpack(shared, self._stream or _LEGACY_DEFAULT_STREAM)

    def empty(self, shape: list[int], dtype: str) -> tuple[Array, object]:
        """A result, and the view of it."""
        result = self.native.empty(shape, dtype)
        return result, result

    def finish(self, first: Array, result: Array, is_new: bool) -> Array:
        """What the caller gets, once the product is queued."""
        return _dlpack.from_dlpack(first, result) if is_new else result


class _NumpyQueue(Queue):
    def empty(self, shape: list[int], dtype: str) -> tuple[Array, object]:
        if dtype.startswith(("bfloat", "float8")):
            raise DtypeError(f"out_dtype is {dtype}, which NumPy cannot share; use a PyTorch or JAX array")
        result = np.empty(shape, dtype)
        return result, result

    def finish(self, first: Array, result: Array, is_new: bool) -> Array:
        return result


class _WaitingQueue(Queue):
    """DLPack does not tell a library's current stream, so this has its own and waits for it."""

    def __init__(self, device: _native.Device) -> None:
        self._own_stream = _native.Stream(device)
        super().__init__(device, self._own_stream.handle)

    def finish(self, first: Array, result: Array, is_new: bool) -> Array:
        self._own_stream.synchronize()
        return super().finish(first, result, is_new)


class _TorchQueue(Queue):
    """All its memory is PyTorch's, which can be had while a CUDA graph is being captured."""

    def __init__(self, place: str, threads: int, stream: int) -> None:
        self._torch = sys.modules["torch"]
        self._to_dlpack = self._torch.utils.dlpack.to_dlpack
        self._device = self._torch.device(place)
        device = _device(place, threads).with_allocator(lambda n_bytes: self.empty([n_bytes], "int8")[1])
        super().__init__(device, stream)

    def view(self, name: str, array: Array) -> object:
        if isinstance(array, self._torch.Tensor):
            return self._to_dlpack(_in_memory(name, array))
        return super().view(name, array)

    def empty(self, shape: list[int], dtype: str) -> tuple[Array, object]:
        result = self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)
        return result, self._to_dlpack(result)

    def finish(self, first: Array, result: Array, is_new: bool) -> Array:
        if not is_new and isinstance(result, self._torch.Tensor):
            self._torch.autograd.graph.increment_version(result)
        return result


@functools.cache
def _device(place: str, threads: int) -> _native.Device:
    """A device's queues share its loaded kernels."""
    return _native.Device(place, threads)


@functools.cache
def _numpy_queue(threads: int) -> Queue:
    return _NumpyQueue(_device("cpu", threads), 0)


@functools.cache
def _waiting_queue(place: str, threads: int) -> Queue:
    return _WaitingQueue(_device(place, threads))


# Queues stay for good, since a CUDA graph may hold their workspaces. So, unlike functools.cache, this keeps
# the one that is in use when two threads make one at once.
_torch_queues: dict[tuple[int, int, int], Queue] = {}


def _torch_queue(ordinal: int, threads: int, stream: int) -> Queue:
    key = ordinal, threads, stream
    place = "cpu" if ordinal < 0 else f"cuda:{ordinal}"
    return _torch_queues.get(key) or _torch_queues.setdefault(key, _TorchQueue(place, threads, stream))


def queue_for(name: str, array: Array, threads: int) -> Queue:
    """For products whose first array this is."""
    if isinstance(array, np.ndarray):
        return _numpy_queue(threads)
    if _is_tensor(array):
        torch = sys.modules["torch"]
        if not array.is_cuda:
            return _torch_queue(-1, threads or torch.get_num_threads(), 0)
        # torch.cuda.current_stream() takes several microseconds.
        return _torch_queue(array.get_device(), 0, torch._C._cuda_getCurrentRawStream(array.get_device()))
    _require_array(name, array)
    kind, ordinal = array.__dlpack_device__()
    if kind in _dlpack.ON_GPU:
        return _waiting_queue(f"cuda:{ordinal}", 0)
    return _waiting_queue("cpu", threads)
