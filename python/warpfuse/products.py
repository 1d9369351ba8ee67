"""Matrix products and convolutions with fused epilogues, for the arrays of any library that speaks DLPack."""

import functools
from collections.abc import Sequence
from typing import Literal, cast

from warpfuse import _native
from warpfuse._config import whole_number
from warpfuse._dlpack import A, Array
from warpfuse._queues import queue_for
from warpfuse.errors import ConfigError

Activation = Literal["none", "relu", "gelu", "silu", "mish", "sigmoid", "tanh"]
Math = Literal["fp32", "tf32", "3xtf32"]


def gemm(
    a: A,
    b: Array,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    c: Array | None = None,
    bias: Array | None = None,
    row_scale: Array | None = None,
    col_scale: Array | None = None,
    activation: Activation | None = None,
    math: Math = "fp32",
    out: A | None = None,
    out_dtype: object = None,
    threads: int = 0,
) -> A:
    """activation(alpha * row_scale[..., None] * col_scale[..., None, :] * (a @ b) + beta * c + bias)

    `a` is [M, K] and `b` [K, N], with any strides, and either may have a leading batch axis. `c` and `bias`
    broadcast to the result, and `c` may be `out`. `row_scale` is [M] or [batch, M], and `col_scale` [N] or
    [batch, N]. `math` says how a GPU multiplies float32; `threads` is for the CPU.

    The result belongs to the library and device of `a`. It has the type of `a`, but int32 for int8 and
    bfloat16 for fp8, unless `out_dtype` or `out` has another. PyTorch's work is queued on its current stream,
    and other libraries' is done on return.
    """
    call = _Call("a", a, out, out_dtype, threads)
    options = call.options(alpha, beta, c, bias, row_scale, col_scale, activation, math)
    queue = call.queue
    queue.native.gemm(queue.view("a", a), queue.view("b", b), call.output, options)
    return cast(A, call.finish())


def conv2d(
    input: A,
    filters: Array,
    *,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
    alpha: float = 1.0,
    beta: float = 1.0,
    c: Array | None = None,
    bias: Array | None = None,
    row_scale: Array | None = None,
    col_scale: Array | None = None,
    activation: Activation | None = None,
    math: Math = "fp32",
    out: A | None = None,
    out_dtype: object = None,
    threads: int = 0,
) -> A:
    """The cross-correlation of `input`, [N, H, W, C], with `filters`, [K, R, S, C]. It is [N, P, Q, K].

    `stride`, `padding` and `dilation` are each a number, or a pair for height and width. `row_scale` is
    [N, P, Q] and `col_scale` [K]. The rest is as for `gemm`.
    """
    if groups != 1:
        raise ConfigError(f"groups is {groups!r}, but grouped convolutions are not supported")
    stepping = _pair("stride", stride), _pair("padding", padding), _pair("dilation", dilation)
    call = _Call("input", input, out, out_dtype, threads)
    options = call.options(alpha, beta, c, bias, row_scale, col_scale, activation, math)
    queue = call.queue
    queue.native.conv2d(
        queue.view("input", input), queue.view("filters", filters), *stepping, call.output, options
    )
    return cast(A, call.finish())


def _number(name: str, value: float) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ConfigError(f"{name} is {value!r}, but must be a number") from None


def _pair(name: str, value: int | Sequence[int]) -> tuple[int, int]:
    if not isinstance(value, tuple | list):
        side = whole_number(name, value)
        return side, side
    if len(value) != 2:
        raise ConfigError(f"{name} is {value!r}, but must be a number, or a pair for height and width")
    return whole_number(name, value[0]), whole_number(name, value[1])


@functools.cache
def _dtype_name(dtype: object) -> str:
    """Of "float16", numpy.float16, numpy.dtype("float16") or torch.float16."""
    name = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    _native.check_dtype("out_dtype", name)
    return name


class _Call:
    """What `gemm` and `conv2d` share."""

    __slots__ = ("_dtype", "_first", "_is_new", "_result", "queue")

    def __init__(self, name: str, first: Array, out: Array | None, out_dtype: object, threads: int) -> None:
        if out is not None and out_dtype is not None:
            raise ConfigError("out has a type of its own; give it or out_dtype, not both")
        self.queue = queue_for(name, first, threads and whole_number("threads", threads))
        self._first = first
        self._result = out
        self._is_new = out is None
        self._dtype = None if out_dtype is None else _dtype_name(out_dtype)

    def options(
        self,
        alpha: float,
        beta: float,
        c: Array | None,
        bias: Array | None,
        row_scale: Array | None,
        col_scale: Array | None,
        activation: Activation | None,
        math: Math,
    ) -> _native.ProductOptions:
        view = self.queue.view
        return _native.ProductOptions(
            _number("alpha", alpha),
            _number("beta", beta),
            None if c is None else view("c", c),
            None if bias is None else view("bias", bias),
            None if row_scale is None else view("row_scale", row_scale),
            None if col_scale is None else view("col_scale", col_scale),
            str(activation),  # None is then "none"
            str(math),
        )

    def output(self, shape: list[int], usual_dtype: str) -> object:
        """The extension calls this once it knows the result's shape."""
        if not self._is_new:
            return self.queue.view("out", self._result)
        self._result, view = self.queue.empty(shape, self._dtype or usual_dtype)
        return view

    def finish(self) -> object:
        return self.queue.finish(self._first, self._result, self._is_new)
