"""Neural compression of a material's maps, to and from NumPy arrays. Other threads run during all work."""

import numbers
import os
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from warpfuse import _native
from warpfuse._config import whole_number
from warpfuse._material import Map, Maps, Picture, as_maps, material_of, mips_of
from warpfuse.errors import ConfigError, DtypeError, ShapeError

__all__ = [
    "Decoder",
    "Map",
    "MapInfo",
    "Progress",
    "Quality",
    "SetInfo",
    "TextureSet",
    "compare",
    "compress",
    "load",
]

_SAMPLE_TYPES: dict[int, np.dtype[Any]] = {
    8: np.dtype(np.uint8),
    16: np.dtype(np.uint16),
    32: np.dtype(np.float32),
}
# Bounds the memory that decoding takes beside its result, and the wait for Ctrl-C.
_BAND_TEXELS = 1 << 22


@dataclass(frozen=True)
class MapInfo:
    dtype: np.dtype[Any]
    """What it decompresses to: its source's type, but float32 for all floats."""
    first_channel: int
    channels: int
    is_srgb: bool
    block_format: str


@dataclass(frozen=True)
class SetInfo:
    maps: Mapping[str, MapInfo]
    """A name that a file repeats gets a number, as in "color (2)"."""
    width: int
    height: int
    mips: int
    channels: int
    """Of a decoded texel."""
    is_fixed_rate: bool
    features: int
    """Latents for each 4x4 texels."""
    multiply_adds: int
    """To decode one texel."""
    latent_bytes: int
    bits_per_texel: float
    """The whole file's bits, over the texels of mip 0."""


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    seconds: float
    psnr: float
    """Of mip 0 as training sees it."""
    bits_per_texel: float
    attempt: int
    """From 1. Training starts again if it has fallen short of a target PSNR."""


@dataclass(frozen=True)
class Quality:
    """In decibels, and infinite where nothing differs. A float x beyond 1 counts as 1 + ln x."""

    psnr: float
    """Of mip 0, with every channel weighted equally."""
    map_psnr: Mapping[str, float]
    mip_psnr: list[float]


class TextureSet:
    """A compressed material, made from the bytes of a .wft file, which `bytes(set)` gives back."""

    def __init__(self, file: bytes | bytearray | memoryview) -> None:
        if not isinstance(file, bytes | bytearray | memoryview):
            raise DtypeError(f"a TextureSet is made of bytes, not {type(file).__name__}; load() takes a path")
        self._native = _native.TextureSet(bytes(file))

    @classmethod
    def _holding(cls, native: _native.TextureSet) -> "TextureSet":
        texture_set = cls.__new__(cls)
        texture_set._native = native
        return texture_set

    @property
    def info(self) -> SetInfo:
        info = self._native.info()
        maps: dict[str, MapInfo] = {}
        for entry in info[0]:
            name = stem = entry[0].decode(errors="surrogateescape")
            number = 2
            while name in maps:
                name, number = f"{stem} ({number})", number + 1
            maps[name] = MapInfo(_SAMPLE_TYPES[entry[1]], *entry[2:])
        return SetInfo(maps, *info[1:])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file whole or not at all."""
        self._native.save(path)

    def decompress(self, mip: int = 0, *, device: str = "auto", threads: int = 0) -> dict[str, Picture]:
        """As `Decoder.decompress`, which is the faster way to decode more than once."""
        return Decoder(self, device=device, threads=threads).decompress(mip)

    def __bytes__(self) -> bytes:
        return self._native.to_bytes()

    def __reduce__(self) -> tuple[type["TextureSet"], tuple[bytes]]:
        return TextureSet, (bytes(self),)

    def __repr__(self) -> str:
        info = self.info
        return (
            f"<warpfuse.texture.TextureSet of {list(info.maps)}, {info.width}x{info.height} with {info.mips} "
            f"mip(s), {info.bits_per_texel:.3g} bits a texel>"
        )


class Decoder:
    """Decodes a set on one device, to NumPy arrays. Texels count from the top left, and calls take turns."""

    def __init__(self, texture_set: TextureSet, *, device: str = "auto", threads: int = 0) -> None:
        if not isinstance(texture_set, TextureSet):
            raise DtypeError(f"a Decoder needs a TextureSet, not {type(texture_set).__name__}")
        self.info = texture_set.info
        self._native = _native.TextureDecoder(_open(device, threads), texture_set._native)
        self._lock = threading.Lock()

    def size(self, mip: int = 0) -> tuple[int, int]:
        """A mip's width and height."""
        mip = whole_number("mip", mip)
        if mip >= self.info.mips:
            raise ShapeError(f"there is no mip {mip}: the set has 0 to {self.info.mips - 1}")
        return max(self.info.width >> mip, 1), max(self.info.height >> mip, 1)

    def decompress(self, mip: int = 0) -> dict[str, Picture]:
        """Each map as HxWxC, or with one channel as HxW, in its `MapInfo.dtype`."""
        width, height = self.size(mip)
        maps = self.info.maps
        images = {name: np.empty((height, width, own.channels), own.dtype) for name, own in maps.items()}
        rows = _BAND_TEXELS // width
        for top in range(0, height, rows):
            for dtype in {own.dtype for own in maps.values()}:
                band = self.region(0, top, width, min(rows, height - top), mip, dtype=dtype)
                for name, own in maps.items():
                    if own.dtype == dtype:
                        images[name][top : top + rows] = band[..., own.first_channel :][..., : own.channels]
        return {name: image[..., 0] if image.shape[2] == 1 else image for name, image in images.items()}

    def region(
        self, x: int, y: int, width: int, height: int, mip: int = 0, *, dtype: DTypeLike = np.float32
    ) -> Picture:
        """All the set's channels, as HxWxC. uint8 and uint16 span 0 to 1, so that only float32 holds HDR."""
        x, y = whole_number("x", x), whole_number("y", y)
        width, height = whole_number("width", width), whole_number("height", height)
        cols, rows = self.size(mip)
        if x + width > cols or y + height > rows:
            raise ShapeError(
                f"{width}x{height} texels from ({x}, {y}) are not all in mip {mip}, which is {cols}x{rows}"
            )
        if np.dtype(dtype) not in _SAMPLE_TYPES.values():
            raise DtypeError(f"dtype is {np.dtype(dtype)}, but must be uint8, uint16 or float32")
        texels = np.empty((height, width, self.info.channels), dtype)
        if texels.size > 0:
            with self._lock:
                self._native.decode(x, y, int(mip), texels)
        return texels

    def texel(self, x: int, y: int, mip: int = 0) -> NDArray[np.float32]:
        """All the set's channels."""
        return self.region(x, y, 1, 1, mip).ravel()

    def sample(self, x: ArrayLike, y: ArrayLike, mip: ArrayLike = 0) -> NDArray[np.float32]:
        """The texels at arrays of places, which broadcast, with the channels as a last axis.

        Places wrap around, and mips are clamped. On a GPU the set must have a fixed rate.
        """
        given = {"x": np.asarray(x), "y": np.asarray(y), "mip": np.asarray(mip)}
        for name, values in given.items():
            if values.size > 0 and (values.dtype.kind not in "iu" or (values != values.astype("i4")).any()):
                raise DtypeError(f"{name} must hold whole numbers that fit int32, but is {values!r}")
        try:
            places = np.stack(np.broadcast_arrays(*given.values()), -1).astype(np.int32, order="C")
        except ValueError:
            shapes = ", ".join(str(values.shape) for values in given.values())
            raise ShapeError(f"x, y and mip have the shapes {shapes}, which do not broadcast") from None
        texels = np.empty((*places.shape[:-1], self.info.channels), np.float32)
        if texels.size > 0:
            with self._lock:
                self._native.sample(places.reshape(-1, 3), texels)
        return texels


def compress(
    maps: Maps,
    *,
    bits_per_texel: float | None = None,
    max_bytes: int | None = None,
    target_psnr: float | None = None,
    fixed_rate: bool = False,
    generate_mips: bool = False,
    discard_masked_texels: bool = False,
    features: int = 0,
    steps: int = 0,
    batch_texels: int = 1 << 16,
    seed: int = 0,
    device: str = "auto",
    threads: int = 0,
    on_progress: Callable[[Progress], bool | None] | None = None,
) -> TextureSet:
    """Compresses maps of one size, each an array, a list of mips or a `Map`.

    Give a size, which bounds the whole file, a PSNR, or both, when the size prevails. The set has as many
    mips as the longest list, or with `generate_mips` all down to 1x1, and those that are missing are
    averaged. 0 `features` or `steps` leaves the choice to the library. If `on_progress` returns False,
    training ends there, and the set is made of what it has reached. The same arguments and device give the
    same bytes.
    """
    options = _native.TextureOptions()
    options.bits_per_texel = _goal("bits_per_texel", bits_per_texel)
    options.target_psnr = _goal("target_psnr", target_psnr)
    if _goal("max_bytes", max_bytes):
        options.max_bytes = whole_number("max_bytes", max_bytes, 63)
    if bits_per_texel is None and max_bytes is None and target_psnr is None:
        raise ConfigError("compression needs bits_per_texel, max_bytes or target_psnr")
    options.is_fixed_rate = bool(fixed_rate)
    options.discards_masked_texels = bool(discard_masked_texels)
    options.features = whole_number("features", features)
    options.steps = whole_number("steps", steps, 63)
    options.batch_texels = whole_number("batch_texels", batch_texels, 63)
    options.seed = whole_number("seed", seed, 64)
    if on_progress is not None and not callable(on_progress):
        raise ConfigError(f"on_progress is {on_progress!r}, but must be callable")

    # Even with nobody to tell, this is where the interpreter gets to raise KeyboardInterrupt.
    def goes_on(step: int, of_steps: int, seconds: float, psnr: float, bits: float, attempt: int) -> bool:
        answer = on_progress(Progress(step, of_steps, seconds, psnr, bits, attempt)) if on_progress else None
        return answer is None or bool(answer)

    opened = _open(device, threads)
    material = material_of(as_maps(maps), opened, 0 if generate_mips else None)
    native, notices = _native.compress(opened, material, options, goes_on)
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return TextureSet._holding(native)


def load(path: str | os.PathLike[str]) -> TextureSet:
    """Reads a .wft file."""
    return TextureSet._holding(_native.TextureSet.load(path))


def compare(source: Maps, result: Maps | TextureSet, *, device: str = "auto", threads: int = 0) -> Quality:
    """The PSNR of `result`, whose maps have the source's names and shapes, in any order and of any type.

    It covers the mips of `result`, and generates those that the source lacks. `device` decodes a set.
    """
    maps = as_maps(source)
    if isinstance(result, TextureSet):
        opened, info = _open(device, threads), result.info
        shapes = {name: (info.height, info.width, own.channels) for name, own in info.maps.items()}
        maps = _matched(maps, shapes)
        maps = {name: replace(own, is_srgb=info.maps[name].is_srgb) for name, own in maps.items()}
        mips, other = info.mips, _native.TextureDecoder(opened, result._native).decompress()
    else:
        opened, results = _open("cpu", threads), as_maps(result)
        images = {name: mips_of(name, own) for name, own in results.items()}
        maps = _matched(maps, {name: own[0].shape for name, own in images.items()})
        mips, other = max(map(len, images.values())), material_of(results, opened, None)
    psnr, of_maps, of_mips = material_of(maps, opened, mips).compare(opened, other)
    return Quality(psnr, dict(zip(maps, of_maps, strict=True)), of_mips)


def _matched(source: Mapping[str, Map], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Map]:
    """In the order of a result with these shapes, and with no places that this order would upset."""
    if source.keys() != shapes.keys():
        raise ShapeError(f"the source has the maps {list(source)}, but the result has {list(shapes)}")
    for name, shape in shapes.items():
        if (own := mips_of(name, source[name])[0].shape) != shape:
            raise ShapeError(f"map '{name}' has shape {own} in the source, but {shape} in the result")
    return {name: replace(source[name], first_channel=None) for name in shapes}


def _open(device: str, threads: int) -> _native.Device:
    return _native.Device(str(device), whole_number("threads", threads))


def _goal(name: str, value: object) -> float:
    """The library takes 0 for none."""
    if value is None:
        return 0
    if not isinstance(value, numbers.Real) or not float(value) > 0:
        raise ConfigError(f"{name} is {value!r}, but must be a number above 0")
    return float(value)
