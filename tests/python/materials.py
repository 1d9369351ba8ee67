"""Synthetic maps for the texture codec's tests."""

import numpy as np


def waves(width, height, channels, dtype=np.uint8, seed=0):
    """Smooth, with some grain that grows towards the right so that cells differ in what they cost."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width][..., None]
    phase = random.uniform(0, 6, channels)
    levels = 0.5 + 0.35 * np.sin(x / 5 + phase) * np.cos(y / 7 + 2 * phase)
    levels = (levels + 0.03 * x / width * random.standard_normal(levels.shape)).clip(0, 1)
    return (levels if np.dtype(dtype).kind == "f" else levels * np.iinfo(dtype).max + 0.5).astype(dtype)


def leaf(width, height):
    """RGBA, whose alpha is a disc with a soft edge and one speck beside it."""
    y, x = np.mgrid[:height, :width]
    alpha = (0.4 * max(width, height) - np.hypot(x - 0.3 * width, y - 0.3 * height)) / 4
    alpha[-1, -1] = 1
    return np.dstack([waves(width, height, 3), (255 * alpha.clip(0, 1)).astype(np.uint8)])


def glow(width, height):
    """HDR, from about -10 to 50."""
    levels = waves(width, height, 2, np.float32, seed=1)
    return np.dstack([np.exp(7 * levels[..., 0] - 2), 1 - np.exp(3 * levels[..., 1])])
