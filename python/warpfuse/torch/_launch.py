"""Hands tensors to the library, on the current stream and with memory from PyTorch's allocator.

Every call of a module passes through here, so this code counts its microseconds.
"""

import functools

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from warpfuse import _native
from warpfuse.errors import DeviceError
from warpfuse.torch._spec import Spec

PRECISIONS = {torch.float16: "fp16", torch.bfloat16: "bf16", torch.float32: "fp32"}
_DTYPES = {name: dtype for dtype, name in PRECISIONS.items()}


@functools.cache
def native_device(device: torch.device, threads: int) -> _native.Device:
    if device.type not in ("cpu", "cuda"):
        raise DeviceError(f"the module is on {device}, but runs only on cpu and cuda")
    return _native.Device("cpu" if device.type == "cpu" else str(device), threads)


def current_stream(tensor: Tensor) -> int:
    # torch.cuda.current_stream() takes several microseconds.
    return torch._C._cuda_getCurrentRawStream(tensor.get_device()) if tensor.is_cuda else 0


def view(tensor: Tensor | None) -> object:
    return None if tensor is None else to_dlpack(tensor)


def in_memory(tensor: Tensor) -> Tensor:
    """Autograd's zeros have no memory, and a lazy negation has not reached it. DLPack knows of neither."""
    return tensor.clone() if tensor._is_zerotensor() or tensor.is_neg() else tensor


def _view_params(params: Tensor) -> object:
    """They may be a slice of a flat buffer, and kernels read 16 bytes at a time."""
    is_fit = params.data_ptr() % 16 == 0 and params.is_contiguous() and not params.is_neg()
    return to_dlpack(params if is_fit else params.clone(memory_format=torch.contiguous_format))


class Launcher:
    """One spec on one device. It holds no parameters, so all modules of that spec share it."""

    def __init__(self, spec: Spec, device: torch.device, threads: int) -> None:
        layout = spec.layout()
        self._operator = _native.Operator(native_device(device, threads), layout, "Module")
        self._device = device
        self._fixed_bytes, self._row_bytes, self._row_multiple = self._operator.saved_size
        half = _DTYPES[spec.config["precision"]] if self._operator.has_half_arrays else torch.float32
        self._native_dtypes = (torch.float32, half)
        self.n_outputs = layout.n_outputs

    def empty_saved(self, x: Tensor) -> Tensor:
        rows = (x.shape[0] + self._row_multiple - 1) // self._row_multiple * self._row_multiple
        return torch.empty(self._fixed_bytes + self._row_bytes * rows, dtype=torch.uint8, device=self._device)

    def forward(self, x: Tensor, params: Tensor, saved: Tensor | None, dtype: torch.dtype) -> Tensor:
        is_native = dtype in self._native_dtypes
        y = torch.empty(
            x.shape[0], self.n_outputs, dtype=dtype if is_native else torch.float32, device=self._device
        )
        self._operator.forward(
            current_stream(x),
            self._allocate,
            _view_params(params),
            to_dlpack(self._readable(x)),
            view(saved),
            to_dlpack(y),
        )
        return y if is_native else y.to(dtype)

    def backward(
        self,
        x: Tensor,
        params: Tensor,
        saved: Tensor | None,
        d_y: Tensor,
        dd_x: Tensor | None,
        wanted: list[bool],
    ) -> list[Tensor | None]:
        """The gradients by x, params and d_y, where `wanted`.

        They are those of sum(y * d_y) or, given `dd_x`, of sum(d_x * dd_x), where d_x is the former's by x.
        """
        input, d_output = self._readable(x), self._readable(d_y)
        d_input = torch.empty_like(input, memory_format=torch.contiguous_format) if wanted[0] else None
        d_params = torch.zeros_like(params, memory_format=torch.contiguous_format) if wanted[1] else None
        dd_output = d_output.new_empty(d_output.shape) if wanted[2] else None
        self._operator.backward(
            current_stream(x),
            self._allocate,
            _view_params(params),
            to_dlpack(input),
            view(saved),
            to_dlpack(d_output),
            view(d_params),
            view(d_input),
            None if dd_x is None else to_dlpack(in_memory(dd_x).to(input.dtype)),
            view(dd_output),
        )
        if d_input is not None and input is not x:
            d_input = d_input.to(x.dtype)
        if dd_output is not None and d_output is not d_y:
            dd_output = dd_output.to(d_y.dtype)
        return [d_input, d_params, dd_output]

    def _readable(self, tensor: Tensor) -> Tensor:
        tensor = in_memory(tensor)
        return tensor if tensor.dtype in self._native_dtypes else tensor.float()

    def _allocate(self, n_bytes: int) -> object:
        return to_dlpack(torch.empty(n_bytes, dtype=torch.uint8, device=self._device))


# Those of GPUs stay for good, since a CUDA graph may hold their kernels. They own no memory to speak of.
_launchers: dict[tuple[str, torch.device, int, bool], Launcher] = {}


def launcher(spec: str, x: Tensor) -> Launcher:
    key = (
        spec,
        x.device,
        0 if x.is_cuda else torch.get_num_threads(),
        torch.are_deterministic_algorithms_enabled(),
    )
    found = _launchers.get(key)
    if found is None:
        _, device, threads, is_deterministic = key
        made = Launcher(Spec.parse(spec).with_settings(deterministic=is_deterministic), device, threads)
        found = _launchers.setdefault(key, made)
    return found


def release_cpu_launchers() -> None:
    for key in list(_launchers):
        if key[1].type == "cpu":
            _launchers.pop(key, None)
