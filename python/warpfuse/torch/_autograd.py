"""A module's function and its derivatives.

Whatever traces a program needs operators that PyTorch's dispatcher knows. Calling one from Python takes
longer than a small batch does, so eager calls go round the dispatcher, to the same code.
"""

from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.autograd import forward_ad

from warpfuse.torch._launch import launcher
from warpfuse.torch._param_tangent import gradients_along_params
from warpfuse.torch._spec import Spec

if not hasattr(torch.library, "custom_op"):
    raise ImportError(f"warpfuse.torch needs PyTorch 2.4 or later, and this is {torch.__version__}")

Context = Any
Gradients = tuple[Tensor | None, ...]


def evaluate(x: Tensor, params: Tensor, spec: str, dtype: torch.dtype) -> Tensor:
    """`x` is a matrix, and `params` are float32 on the same device."""
    saves = torch.is_grad_enabled() and (params.requires_grad or x.requires_grad)
    y: Tensor
    if _is_traced():
        # torch.jit.trace wants the same graph with and without gradients.
        y, _ = torch.ops.warpfuse.forward(x, params, spec, dtype, saves and not torch.jit.is_tracing())
    elif saves or forward_ad._current_level >= 0:  # a Function refuses the tangent that would be lost
        apply: Any = _Forward.apply if torch._C._are_functorch_transforms_active() else _apply_forward
        y = apply(x, params, spec, dtype)
    else:
        y = launcher(spec, x).forward(x, params, None, dtype)
    return y


def _is_traced() -> bool:
    return torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack() > 0 or torch._C._is_tracing()


@torch.library.custom_op("warpfuse::forward", mutates_args=())
def _forward_op(
    x: Tensor, params: Tensor, spec: str, dtype: torch.dtype, saves: bool
) -> tuple[Tensor, Tensor]:
    launch = launcher(spec, x)
    saved = launch.empty_saved(x) if saves else x.new_empty(0, dtype=torch.uint8)
    return launch.forward(x, params, saved, dtype), saved


@_forward_op.register_fake
def _(x: Tensor, params: Tensor, spec: str, dtype: torch.dtype, saves: bool) -> tuple[Tensor, Tensor]:
    launch = launcher(spec, x)
    saved = launch.empty_saved(x) if saves else x.new_empty(0, dtype=torch.uint8)
    return x.new_empty((x.shape[0], launch.n_outputs), dtype=dtype), saved


@torch.library.custom_op(
    "warpfuse::backward",
    mutates_args=(),
    schema="(Tensor x, Tensor params, Tensor saved, Tensor d_y, Tensor? dd_x, str spec, bool[] wanted)"
    " -> Tensor[]",
)
def _backward_op(
    x: Tensor, params: Tensor, saved: Tensor, d_y: Tensor, dd_x: Tensor | None, spec: str, wanted: list[bool]
) -> list[Tensor]:
    return [
        each for each in launcher(spec, x).backward(x, params, saved, d_y, dd_x, wanted) if each is not None
    ]


@_backward_op.register_fake
def _(
    x: Tensor, params: Tensor, saved: Tensor, d_y: Tensor, dd_x: Tensor | None, spec: str, wanted: list[bool]
) -> list[Tensor]:
    return [
        like.new_empty(like.shape)
        for like, is_wanted in zip((x, params, d_y), wanted, strict=True)
        if is_wanted
    ]


def _backward(
    x: Tensor, params: Tensor, saved: Tensor, d_y: Tensor, dd_x: Tensor | None, spec: str, wanted: list[bool]
) -> list[Tensor | None]:
    if not _is_traced():
        return launcher(spec, x).backward(x, params, saved, d_y, dd_x, wanted)
    results = iter(torch.ops.warpfuse.backward(x, params, saved, d_y, dd_x, spec, wanted))
    return [next(results) if is_wanted else None for is_wanted in wanted]


def _wanted(ctx: Context) -> list[bool]:
    """Whether this backward pass will use the gradients by x and by params.

    `needs_input_grad` holds for both in `autograd.grad(sdf, x)`, where a grid's gradient is most of the work.
    """
    by_x, by_params = ctx.needs_input_grad[:2]
    if by_x and by_params and not _is_traced():
        return [_will_run(node) for node, _ in ctx.next_functions[:2]]
    return [by_x, by_params]


def _will_run(node: torch.autograd.graph.Node) -> bool:
    try:
        return bool(torch._C._will_engine_execute_node(node))
    except RuntimeError:  # for a leaf that autograd.grad is to return
        return True


def _differentiate(ctx: Context, d_y: Tensor, _d_saved: object = None) -> Gradients:
    x, params, saved = ctx.saved_tensors
    wanted = [*_wanted(ctx), False]
    if torch.is_grad_enabled():
        d_x, d_params = _Backward.apply(x, params, d_y, saved, ctx.spec, wanted)
    else:
        d_x, d_params, _ = _backward(x, params, saved, d_y, None, ctx.spec, wanted)
    return d_x, d_params, None, None, None


def _remember(ctx: Context, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    x, params, ctx.spec = inputs[:3]
    ctx.save_for_backward(x, params, output[1])


_forward_op.register_autograd(_differentiate, setup_context=_remember)


class _Forward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Context, x: Tensor, params: Tensor, spec: str, dtype: torch.dtype) -> Tensor:
        launch = launcher(spec, x)
        saved = launch.empty_saved(x)
        ctx.spec = spec
        ctx.save_for_backward(x, params, saved)
        return launch.forward(x, params, saved, dtype)

    backward = staticmethod(_differentiate)


# Function.apply spends a tenth of a call's time in making way for torch.func.
_apply_forward: Any = super(torch.autograd.Function, _Forward).apply


class _Backward(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Context, x: Tensor, params: Tensor, d_y: Tensor, saved: Tensor, spec: str, wanted: list[bool]
    ) -> Gradients:
        ctx.spec = spec
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(x, params, d_y, saved)
        return tuple(_backward(x, params, saved, d_y, None, spec, wanted)[:2])

    @staticmethod
    def backward(ctx: Context, dd_x: Tensor | None, dd_params: Tensor | None) -> Gradients:
        wanted = [*_wanted(ctx), ctx.needs_input_grad[2]]
        return *_DoubleBackward.apply(*ctx.saved_tensors, dd_x, dd_params, ctx.spec, wanted), None, None, None


class _DoubleBackward(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Context,
        x: Tensor,
        params: Tensor,
        d_y: Tensor,
        saved: Tensor,
        dd_x: Tensor | None,
        dd_params: Tensor | None,
        spec: str,
        wanted: list[bool],
    ) -> Gradients:
        results: list[Tensor | None] = [None] * 3
        if dd_x is not None:
            results = _backward(x, params, saved, d_y, dd_x, spec, wanted)
        if dd_params is not None:
            more = gradients_along_params(evaluate, Spec.parse(spec), x, params, d_y, dd_params)
            results = [
                extra if first is None else first + extra for first, extra in zip(results, more, strict=True)
            ]
        return tuple(results)

    @staticmethod
    def backward(ctx: Context, *_: Tensor) -> NoReturn:
        raise NotImplementedError(
            "warpfuse has derivatives up to the second; "
            "to train on a curvature take differences of first derivatives, and in place of hvp use vhp"
        )
