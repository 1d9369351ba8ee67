"""The modules and functions of `tinycudann.modules`."""

import gc
import json
import os
from pathlib import Path

import torch
from torch import Tensor

from warpfuse._config import Settings, read_config, whole_number
from warpfuse.errors import ConfigError, DeviceError, DtypeError, FileError, ShapeError
from warpfuse.torch._autograd import evaluate
from warpfuse.torch._launch import PRECISIONS, release_cpu_launchers
from warpfuse.torch._spec import Spec

Device = torch.device | str | int | None


def supports_jit_fusion() -> bool:
    """Kernels are always compiled for the model at hand, and fused."""
    return True


def free_temporary_memory() -> None:
    gc.collect()
    release_cpu_launchers()
    torch.cuda.empty_cache()


def rtc_set_cache_dir(dir: str | os.PathLike[str] | None) -> None:
    """Where compiled kernels are kept from now on; with no folder, nowhere."""
    if dir and not (Path(dir).is_dir() and os.access(dir, os.W_OK)):
        raise FileError(f"{dir} is not a folder that can be written")
    os.environ["WARPFUSE_CACHE_DIR"] = str(Path(dir).absolute()) if dir else os.devnull


def _check_dtype(name: str, dtype: torch.dtype | None) -> None:
    if dtype is not None and dtype not in PRECISIONS:
        raise ConfigError(f"{name} is {dtype!r}, but must be torch.float16, torch.bfloat16 or torch.float32")


def as_rows(name: str, tensor: object, cols: int, device: torch.device) -> Tensor:
    """Checks a tensor of shape (..., cols), and makes a matrix of it."""
    if not isinstance(tensor, Tensor):
        raise DtypeError(f"{name} is a {type(tensor).__name__}, but must be a torch.Tensor")
    if not tensor.is_floating_point():
        raise DtypeError(f"{name} is {tensor.dtype}, but must have a floating-point type")
    if tensor.layout is not torch.strided:
        raise DtypeError(f"{name} is {tensor.layout}, but must be dense")
    if tensor.device != device:
        raise DeviceError(f"{name} is on {tensor.device}, but the module is on {device}; move one with .to()")
    shape = tensor.shape
    if not shape or shape[-1] != cols:
        raise ShapeError(f"{name} has shape {tuple(shape)}, but its last dimension must be {cols}")
    return tensor if len(shape) == 2 else tensor.reshape(-1, cols)


class Module(torch.nn.Module):
    """Maps a tensor of shape (..., n_input_dims) to one of shape (..., n_output_dims) and of type `dtype`.

    `params` is one flat float32 tensor in tiny-cuda-nn's order. Beyond its arguments, every module takes:

    dtype: the precision of a GPU's weights and activations, and the type of the output. By default both are
        float16 on a GPU. The CPU always computes in float32, and by default gives that.
    output_dtype: the type of the output, if it is to differ from that.
    device: by default the current GPU, or the CPU if there is none.
    """

    def __init__(
        self,
        sections: Settings,
        n_inputs: int,
        n_outputs: int | None,
        seed: int,
        dtype: torch.dtype | None,
        output_dtype: torch.dtype | None,
        device: Device,
    ) -> None:
        super().__init__()
        _check_dtype("dtype", dtype)
        _check_dtype("output_dtype", output_dtype)
        config = json.loads(read_config({**sections, "precision": PRECISIONS[dtype or torch.float16]}))
        spec = Spec(
            {key: config[key] for key in (*sections, "precision")},
            whole_number("n_input_dims", n_inputs),
            whole_number("n_output_dims", n_outputs) if "network" in sections else None,
        )
        layout = spec.layout()
        if device is None:
            device = "cuda" if torch.version.cuda and torch.cuda.is_available() else "cpu"

        self._spec = spec.text()
        self._dtype = output_dtype or dtype
        self.n_input_dims = spec.n_inputs
        self.n_output_dims = layout.n_outputs
        self.seed = seed
        initial = torch.from_dlpack(layout.initial_params(whole_number("seed", seed, 64)))
        self.params = torch.nn.Parameter(initial.to(device, copy=True))
        # Programs may read and set these two, but kernels are always fused and choose their own scale.
        self.loss_scale = 128.0 if self.dtype == torch.float16 else 1.0
        self.jit_fusion = False

    @property
    def dtype(self) -> torch.dtype:
        """Of the output. Setting it leaves the precision inside as it is."""
        return self._dtype_beside(self.params)

    @dtype.setter
    def dtype(self, dtype: torch.dtype) -> None:
        _check_dtype("dtype", dtype)
        self._dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        params: Tensor = self.params
        rows = as_rows("the input", x, self.n_input_dims, params.device)
        if params.dtype != torch.float32:
            params = params.float()
        y = evaluate(rows, params, self._spec, self._dtype_beside(params))
        return y if x.dim() == 2 else y.view(*x.shape[:-1], self.n_output_dims)

    def weights(self) -> dict[str, Tensor]:
        """Views of `params`: "layers.N.weight", "layers.N.bias" and "grids.N.levels.M"."""
        return {
            name: self.params[first : first + rows * cols].view(rows, cols)
            for name, first, rows, cols in Spec.parse(self._spec).layout().named_params()
        }

    def extra_repr(self) -> str:
        return (
            f"n_input_dims={self.n_input_dims}, n_output_dims={self.n_output_dims}, seed={self.seed}, "
            f"dtype={self.dtype}, hyperparams={Spec.parse(self._spec).config}"
        )

    def _dtype_beside(self, params: Tensor) -> torch.dtype:
        if self._dtype is not None:
            return self._dtype
        return torch.float16 if params.is_cuda else torch.float32


class NetworkWithInputEncoding(Module):
    """An input encoding and a multilayer perceptron, fused."""

    def __init__(
        self,
        n_input_dims: int,
        n_output_dims: int,
        encoding_config: Settings,
        network_config: Settings,
        seed: int = 1337,
        *,
        dtype: torch.dtype | None = None,
        output_dtype: torch.dtype | None = None,
        device: Device = None,
    ) -> None:
        sections = {"encoding": encoding_config, "network": network_config}
        super().__init__(sections, n_input_dims, n_output_dims, seed, dtype, output_dtype, device)
        self.encoding_config = encoding_config
        self.network_config = network_config


class Network(Module):
    """A multilayer perceptron."""

    def __init__(
        self,
        n_input_dims: int,
        n_output_dims: int,
        network_config: Settings,
        seed: int = 1337,
        *,
        dtype: torch.dtype | None = None,
        output_dtype: torch.dtype | None = None,
        device: Device = None,
    ) -> None:
        sections = {"encoding": {"otype": "Identity"}, "network": network_config}
        super().__init__(sections, n_input_dims, n_output_dims, seed, dtype, output_dtype, device)
        self.network_config = network_config


class Encoding(Module):
    """An input encoding, whose config decides `n_output_dims`."""

    def __init__(
        self,
        n_input_dims: int,
        encoding_config: Settings,
        seed: int = 1337,
        dtype: torch.dtype | None = None,
        *,
        output_dtype: torch.dtype | None = None,
        device: Device = None,
    ) -> None:
        super().__init__({"encoding": encoding_config}, n_input_dims, None, seed, dtype, output_dtype, device)
        self.encoding_config = encoding_config
