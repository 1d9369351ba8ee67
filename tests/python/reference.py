"""The modules of subjects.py in float64, from the formulas alone, for autograd to differentiate."""

import itertools
import math

import torch

PRIMES = (1, 2654435761, 805459861)


def grid(config, x, params):
    """Returns the features, and the parameters that it did not use."""
    levels = []
    for level in range(config["n_levels"]):
        scale = config["per_level_scale"] ** level * config["base_resolution"] - 1
        resolution = math.ceil(scale) + 1
        n_cells = resolution ** x.shape[1]
        n_entries = min(-(-n_cells // 8) * 8, 2 ** config.get("log2_hashmap_size", 30))
        table, params = params[: 2 * n_entries].view(-1, 2), params[2 * n_entries :]
        position = x * scale + 0.5
        cell = position.detach().floor()
        t = (position - cell) ** 2 * (3 - 2 * (position - cell))
        features = 0
        for corner in itertools.product((0, 1), repeat=x.shape[1]):
            index, weight = 0, 1
            for dim, side in enumerate(corner):
                at = cell[:, dim].long() + side
                index = (
                    index ^ at * PRIMES[dim] % 2**32 if n_entries < n_cells else index + at * resolution**dim
                )
                weight = weight * (t[:, dim] if side else 1 - t[:, dim])
            features = features + weight[:, None] * table[index % n_entries]
        levels.append(features)
    return torch.cat(levels, 1), params


def encoding(config, x, params):
    if config["otype"] == "Frequency":
        angles = x[:, :, None] * math.pi * 2 ** torch.arange(config["n_frequencies"])
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1), params
    if config["otype"] != "Composite":
        return grid(config, x, params)
    parts, end = [], 0
    for part in config["nested"]:
        first = part.get("dims_to_encode_begin", end)
        end = first + part.get("n_dims_to_encode", x.shape[1] - first)
        features, params = encoding(part, x[:, first:end], params)
        parts.append(features)
    return math.prod(parts) if config.get("reduction") == "Product" else torch.cat(parts, 1), params


def evaluate(module, x, params):
    if not hasattr(module, "network_config"):
        return encoding(module.encoding_config, x, params)[0]
    width = module.network_config["n_neurons"]
    shapes = [(width, 16), (width, width), (16, width)]
    sizes = [rows * cols for rows, cols in shapes] + [rows for rows, _ in shapes]
    *pieces, table = params.split([*sizes, len(params) - sum(sizes)])
    has_grid = hasattr(module, "encoding_config")
    y = grid(module.encoding_config, x, table)[0] if has_grid else x
    y = torch.nn.functional.pad(y, (0, 16 - y.shape[1]), value=0 if has_grid else 1)
    for layer, shape in enumerate(shapes):
        y = (y if layer == 0 else y.tanh()) @ pieces[layer].view(shape).T + pieces[3 + layer]
    y = y[:, : module.n_output_dims]
    return y.sigmoid() if "output_activation" in module.network_config else y
