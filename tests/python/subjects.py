"""Modules that tests share, since each new one costs a GPU seconds of compiling."""

import torch

import warpfuse.torch as tcnn

GRID = {
    "otype": "HashGrid",
    "n_levels": 5,
    "log2_hashmap_size": 8,
    "base_resolution": 3,
    "per_level_scale": 1.7,
    "interpolation": "Smoothstep",
}
WAVES = {"otype": "Frequency", "n_frequencies": 2}
SMOOTH = {"otype": "FullyFusedMLP", "n_neurons": 24, "n_hidden_layers": 2, "activation": "Tanh", "bias": True}
PLANE = {
    "otype": "DenseGrid",
    "n_levels": 2,
    "base_resolution": 2,
    "per_level_scale": 1.5,
    "n_dims_to_encode": 2,
}
PLANES = {
    "otype": "Composite",
    "reduction": "Product",
    "nested": [PLANE | {"dims_to_encode_begin": first, "interpolation": "Smoothstep"} for first in (0, 1)],
}
MIXED = {"otype": "Composite", "nested": [WAVES | {"n_dims_to_encode": 1}, GRID]}

# All take 3 inputs.
MAKERS = {
    "field": lambda **options: tcnn.NetworkWithInputEncoding(3, 2, GRID, SMOOTH, **options),
    "network": lambda **options: tcnn.Network(3, 5, SMOOTH | {"output_activation": "Sigmoid"}, **options),
    "grid": lambda **options: tcnn.Encoding(3, GRID, **options),
    "waves": lambda **options: tcnn.Encoding(3, WAVES, **options),
    "mixed": lambda **options: tcnn.Encoding(3, MIXED, **options),
    "planes": lambda **options: tcnn.Encoding(3, PLANES, **options),
}


def make(name, device, **options):
    """With parameters as large as a trained module's, and exact in fp16 and bf16."""
    module = MAKERS[name](device=device, **options)
    with torch.no_grad():
        module.params.copy_(torch.randint(-100, 101, module.params.shape) / 256)
    return module


def points(rows, device):
    return torch.rand(rows, 3).to(device)


def distance(actual, expected):
    assert actual.shape == expected.shape
    actual, expected = (each.detach().cpu().double() for each in (actual, expected))
    return float((actual - expected).norm() / expected.norm().clamp(min=1e-300))


def smooth_target(x):
    return torch.stack([torch.sin(3 * x[..., 0]) * x[..., 1], x[..., 2] ** 2], -1)
