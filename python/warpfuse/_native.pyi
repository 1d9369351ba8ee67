# Arguments of the type `object` are arrays or DLPack capsules. A `stream` is a CUstream's address.
import os
from collections.abc import Callable, Mapping
from typing import Any

__version__: str

Array = Any  # has __dlpack__ and __dlpack_device__
_Path = str | os.PathLike[str]
_Output = Callable[[list[int], str], object]
_Scaling = list[tuple[float, float]]

def system_facts() -> list[tuple[str, str]]: ...
def empty(device: Device, shape: list[int], /) -> Array: ...

# Both return the config spelt out, and warnings.
def parse_config(json: str, /) -> tuple[str, list[str]]: ...
def load_config(path: _Path, /) -> tuple[str, list[str]]: ...

class Device:
    id: str
    description: str
    def __init__(self, name: str, threads: int = 0) -> None: ...
    def with_allocator(self, allocate: Callable[[int], object], /) -> Device: ...

class Stream:
    handle: int
    def __init__(self, device: Device, /) -> None: ...
    def synchronize(self) -> None: ...

class Layout:
    n_outputs: int
    n_params: int
    n_network_params: int
    def __init__(
        self, config: str, n_inputs: int, n_outputs: int | None, is_padded: bool = False
    ) -> None: ...
    def named_params(self) -> list[tuple[str, int, int, int]]: ...
    def initial_params(self, seed: int, /) -> Array: ...

class Operator:
    has_half_arrays: bool
    saved_size: tuple[int, int, int]
    def __init__(self, device: Device, layout: Layout, name: str, /) -> None: ...
    def forward(
        self,
        stream: int,
        allocate: Callable[[int], object],
        params: object,
        input: object,
        saved: object,
        output: object,
    ) -> None: ...
    def backward(
        self,
        stream: int,
        allocate: Callable[[int], object],
        params: object,
        input: object,
        saved: object,
        d_output: object,
        d_params: object,
        d_input: object,
        dd_input: object,
        dd_output: object,
    ) -> None: ...

class Model:
    config: str
    n_inputs: int
    n_outputs: int
    n_params: int
    has_inference_params: bool
    def __init__(self, device: Device, config: str, n_inputs: int, n_outputs: int, seed: int, /) -> None: ...
    @staticmethod
    def in_place(
        device: Device, stream: int, config: str, n_inputs: int, n_outputs: int, params: object, /
    ) -> Model: ...
    @staticmethod
    def load(stream: Stream, path: _Path, /) -> tuple[Model, dict[str, Array] | None, _Scaling, _Scaling]: ...
    def params(self, stream: int, for_inference: bool, /) -> Array: ...
    def set_params(self, stream: int, for_inference: bool, params: object, /) -> None: ...
    def params_changed(self, stream: int, /) -> None: ...
    def infer(self, stream: int, input: object, output: object, /) -> None: ...
    def backward(
        self, stream: int, input: object, d_output: object, d_params: object, d_input: object, /
    ) -> None: ...
    def save(self, stream: int, path: _Path, trainer: Trainer | None) -> None: ...

class Trainer:
    learning_rate: float
    def __init__(self, model: Model, /) -> None: ...
    def step(self, stream: int, input: object, target: object, pdf: object) -> None: ...
    def accumulate(self, stream: int, input: object, target: object, pdf: object) -> None: ...
    def update(self, stream: int, /) -> None: ...
    def loss(self, stream: int, /) -> float: ...
    def steps(self, stream: int, /) -> int: ...
    def device_loss(self) -> Array: ...
    def gradient(self) -> Array: ...
    def state(self, stream: int, /) -> dict[str, Array]: ...
    def set_state(self, stream: int, state: Mapping[str, object], /) -> None: ...

def check_dtype(name: str, dtype: str, /) -> None: ...

class ProductOptions:
    def __init__(
        self,
        alpha: float,
        beta: float,
        c: object,
        bias: object,
        row_scale: object,
        col_scale: object,
        activation: str,
        math: str,
    ) -> None: ...

# `output` takes the result's shape and the name of its usual type, and gives the array to fill.
class Products:
    def __init__(self, device: Device, stream: int, /) -> None: ...
    def gemm(self, a: object, b: object, output: _Output, options: ProductOptions, /) -> None: ...
    def conv2d(
        self,
        input: object,
        filters: object,
        stride: tuple[int, int],
        padding: tuple[int, int],
        dilation: tuple[int, int],
        output: _Output,
        options: ProductOptions,
        /,
    ) -> None: ...
    def empty(self, shape: list[int], dtype: str, /) -> Array: ...

class Subject:
    def __init__(
        self,
        name: str,
        call: Callable[[], object],
        verify: Callable[[], list[tuple[str, float, float]]],
        work: float,
        unit: str,
        /,
    ) -> None: ...

# A run is the JSON of its file.
def measure(
    device: Device,
    stream: int,
    subjects: list[Subject],
    seconds: float,
    precision: float,
    threshold: float,
    is_cold: bool,
    times_host: bool,
    drops_throttled: bool,
    /,
) -> str: ...
def run_table(run: str, /) -> str: ...
def save_run(run: str, path: _Path, as_csv: bool, /) -> None: ...

# Pictures and texels are contiguous NumPy arrays of three dimensions.
class Material:
    def add(
        self,
        name: bytes,
        mips: list[Any],
        first_channel: int,
        is_srgb: bool,
        block_format: str,
        loss_scale: list[float],
        mask_channel: int | None,
    ) -> None: ...
    def generate_mips(self, device: Device, count: int, /) -> None: ...
    def compare(self, device: Device, result: Material, /) -> tuple[float, list[float], list[float]]: ...

class TextureOptions:
    bits_per_texel: float
    max_bytes: int
    target_psnr: float
    is_fixed_rate: bool
    discards_masked_texels: bool
    features: int
    steps: int
    batch_texels: int
    seed: int

# Returns notices too.
def compress(
    device: Device,
    material: Material,
    options: TextureOptions,
    on_progress: Callable[[int, int, float, float, float, int], bool],
    /,
) -> tuple[TextureSet, list[str]]: ...

_MapInfo = tuple[bytes, int, int, int, bool, str]

class TextureSet:
    def __init__(self, file: bytes, /) -> None: ...
    @staticmethod
    def load(path: _Path, /) -> TextureSet: ...
    def save(self, path: _Path, /) -> None: ...
    def to_bytes(self) -> bytes: ...
    def info(self) -> tuple[list[_MapInfo], int, int, int, int, bool, int, int, int, float]: ...

class TextureDecoder:
    def __init__(self, device: Device, texture_set: TextureSet, /) -> None: ...
    def decode(self, x: int, y: int, mip: int, texels: object, /) -> None: ...
    def sample(self, places: object, texels: object, /) -> None: ...
    def decompress(self) -> Material: ...
