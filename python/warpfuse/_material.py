"""From a dict of NumPy arrays to the material that the texture codec reads."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpfuse import _native
from warpfuse._config import whole_number
from warpfuse.errors import ConfigError, DtypeError, ShapeError

Picture = NDArray[Any]
MAX_MAP_CHANNELS = 4


@dataclass(frozen=True, eq=False)
class Map:
    """One of a material's maps, with what there is to say of it beside its texels."""

    image: Picture | Sequence[Picture]
    """HxW or HxWxC with up to 4 channels, of uint8, uint16 or floats. A list holds mips, from the largest."""
    _: KW_ONLY
    is_srgb: bool = False
    """Has mips averaged as light. Errors are taken on the stored values in any case."""
    mask_channel: int | None = None
    """The channel of this map whose 0 and 1 come back exactly. A material has one at the most."""
    loss_scale: float | Sequence[float] = 1
    """What multiplies the squared error in training: one number, or one for each channel."""
    first_channel: int | None = None
    """Its place among a decoded texel's channels. By default it follows the map before."""
    block_format: str = "none"
    """Advice for whoever transcodes it: "BC1" to "BC7"."""


Maps = Mapping[str, Map | Picture | Sequence[Picture]]


def as_maps(maps: Maps) -> dict[str, Map]:
    if not isinstance(maps, Mapping):
        raise DtypeError(f"a material is a dict from names to arrays, not {type(maps).__name__}")
    if not maps:
        raise ShapeError("a material needs at least one map")
    for name in maps:
        if not isinstance(name, str):
            raise DtypeError(f"a map's name must be a str, not {name!r}")
    return {name: given if isinstance(given, Map) else Map(given) for name, given in maps.items()}


def mips_of(name: str, given: Map) -> list[Picture]:
    """Each as HxWxC."""
    images = given.image if isinstance(given.image, list | tuple) else [given.image]
    if not images:
        raise ShapeError(f"map '{name}' has no image")
    for mip, image in enumerate(images):
        what = f"mip {mip} of map '{name}'" if mip > 0 else f"map '{name}'"
        if not isinstance(image, np.ndarray):
            raise DtypeError(f"{what} is {type(image).__name__}, but must be a NumPy array")
        if image.dtype.kind != "f" and image.dtype.name not in ("uint8", "uint16"):
            raise DtypeError(f"{what} is {image.dtype}, but must be uint8, uint16 or floats")
        if image.ndim not in (2, 3) or image.size == 0 or np.atleast_3d(image).shape[2] > MAX_MAP_CHANNELS:
            raise ShapeError(
                f"{what} has shape {image.shape}, but must be HxW or HxWxC, with 1 to {MAX_MAP_CHANNELS} "
                "channels and at least one texel"
            )
    return [np.atleast_3d(image) for image in images]


def _packed(image: Picture) -> Picture:
    # What is too large for float32 becomes infinite, and the library then refuses it by name.
    with np.errstate(over="ignore"):
        return np.require(image, np.float32 if image.dtype.kind == "f" else image.dtype.name, ["C", "A"])


def _loss_scales(name: str, given: Map, channels: int) -> list[float]:
    try:
        scales = np.broadcast_to(np.asarray(given.loss_scale, float), channels)
    except (TypeError, ValueError):
        raise ConfigError(
            f"the loss_scale of map '{name}' is {given.loss_scale!r}, but must be one number or {channels}"
        ) from None
    return [*map(float, scales), *[1.0] * (MAX_MAP_CHANNELS - channels)]


def material_of(maps: Mapping[str, Map], device: _native.Device, mips: int | None) -> _native.Material:
    """Generates the missing ones of so many mips. 0 is all, and None as many as any map has."""
    pictures = {name: mips_of(name, given) for name, given in maps.items()}
    first = next(iter(pictures))
    height, width, _ = pictures[first][0].shape
    material = _native.Material()
    end = 0
    for name, given in maps.items():
        rows, cols, channels = pictures[name][0].shape
        if (rows, cols) != (height, width):
            raise ShapeError(
                f"map '{name}' is {cols}x{rows}, but map '{first}' is {width}x{height}; resize one of them"
            )
        if len(pictures[name]) > max(width, height).bit_length():
            raise ShapeError(f"map '{name}' has mips beyond 1x1")
        start, mask = end if given.first_channel is None else given.first_channel, given.mask_channel
        start = whole_number(f"the first_channel of map '{name}'", start, 30)
        mask = None if mask is None else whole_number(f"the mask_channel of map '{name}'", mask)
        material.add(
            name.encode(errors="surrogateescape"),
            [_packed(image) for image in pictures[name]],
            start,
            bool(given.is_srgb),
            str(given.block_format),
            _loss_scales(name, given, channels),
            mask,
        )
        end = start + channels
    material.generate_mips(device, max(map(len, pictures.values())) if mips is None else mips)
    return material
