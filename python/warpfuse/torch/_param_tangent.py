"""Derivatives of the parameters' gradient, as meta-learning and Hessian-vector products need.

The kernels differentiate only the inputs' gradient again. For this rarer case the network is spelt out in
PyTorch's own operations, in float32. The encoding needs no more than its first derivatives, since it is
affine in each grid's table.
"""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from warpfuse.torch._spec import Spec

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "None": lambda x: x,
    "ReLU": torch.relu,
    "LeakyReLU": functional.leaky_relu,
    "SiLU": functional.silu,
    "Sigmoid": torch.sigmoid,
    "Tanh": torch.tanh,
    "Sine": torch.sin,
    "Exponential": torch.exp,
    "Softplus": lambda x: functional.softplus(x, beta=10),
    "Squareplus": lambda x: (10 * x + torch.sqrt(100 * x * x + 4)) / 20,
}


def _network(spec: Spec, params: Tensor, features: Tensor) -> Tensor:
    if spec.n_outputs is None:
        return features
    settings = spec.config["network"]
    named = {
        name: params[first : first + rows * cols].view(rows, cols)
        for name, first, rows, cols in spec.layout().named_params()
    }
    for layer in range(settings["n_hidden_layers"] + 1):
        sums = features @ named[f"layers.{layer}.weight"].T + named.get(f"layers.{layer}.bias", 0)
        is_hidden = layer < settings["n_hidden_layers"]
        features = _ACTIVATIONS[settings["activation" if is_hidden else "output_activation"]](sums)
    return features[:, : spec.n_outputs]


def _grid_ranges(spec: Spec) -> list[tuple[int, int]]:
    ranges: dict[str, tuple[int, int]] = {}
    for name, first, rows, cols in spec.layout().named_params():
        if name.startswith("grids."):
            grid = name.split(".")[1]
            ranges[grid] = (ranges.get(grid, (first,))[0], first + rows * cols)
    return list(ranges.values())


def gradients_along_params(
    evaluate: Callable[[Tensor, Tensor, str, torch.dtype], Tensor],
    spec: Spec,
    x: Tensor,
    params: Tensor,
    d_y: Tensor,
    tangent: Tensor,
) -> list[Tensor]:
    """The gradients by x, params and d_y of sum(d_params * tangent)."""
    alone = replace(
        spec.with_settings(precision="fp32"), n_outputs=None, is_padded=spec.n_outputs is not None
    ).text()
    first_table = spec.layout().n_network_params
    with torch.enable_grad(), torch.autocast(x.device.type, enabled=False):
        x, params, d_y = leaves = [each.detach().requires_grad_() for each in (x, params, d_y)]

        def encode(all_params: Tensor) -> Tensor:
            return evaluate(x, all_params[first_table:], alone, torch.float32)

        # The clone keeps the next gradient from going on through the encoding.
        features, weights = encode(params), params.clone()
        d_features, d_weights = torch.autograd.grad(
            _network(spec, weights, features),
            (features, weights),
            d_y.float(),
            create_graph=True,
            materialize_grads=True,
        )
        total = (d_weights * tangent).sum()
        for first, end in _grid_ranges(spec):
            moved, cleared = (
                encode(params.slice_scatter(table, 0, first, end))
                for table in (tangent[first:end], tangent.new_zeros(end - first))
            )
            total = total + (d_features * (moved - cleared)).sum()
        return list(torch.autograd.grad(total, leaves, materialize_grads=True))
