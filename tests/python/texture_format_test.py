"""The library against a decoder made from docs/texture-format.md, on new sets and on stored ones."""

import functools
from pathlib import Path

import numpy as np
import pytest
from materials import glow, leaf, waves
from wft_reference import File

from warpfuse import texture
from warpfuse.texture import Map

pytestmark = pytest.mark.filterwarnings("ignore:.*(latents alone|set is so small)")


def everything(width, height):
    """A mask, HDR, 16 bits, constants, and channels that no map takes."""
    return {
        "leaf": Map(leaf(width, height), is_srgb=True, mask_channel=3, block_format="BC7"),
        "glow": Map(glow(width, height), first_channel=6),
        "höhe": Map(waves(width, height, 1, np.uint16), first_channel=4, loss_scale=2),
        "flat": Map(np.full((height, width, 2), [37.5, 0.25], np.float32), first_channel=9),
    }


def widest(width, height):
    return {str(i): waves(width, height, 4, seed=i) for i in range(4)}


def cutout(width, height):
    """Needs no network, since its mips too are all 0 and 1."""
    mips = [255 * (leaf(width >> mip, height >> mip)[..., 3] > 99).astype(np.uint8) for mip in range(3)]
    return {"alpha": Map(mips, mask_channel=0)}


# Whether the set must have a fixed rate, its maps, and its options.
CASES = {
    "variable": (False, everything(141, 75), {"bits_per_texel": 12, "generate_mips": True}),
    "variable, no mips": (False, {"a": waves(96, 80, 3)}, {"bits_per_texel": 12}),
    "variable, widest": (False, widest(33, 17), {"bits_per_texel": 3000, "features": 120}),
    "fixed": (True, everything(53, 37), {"bits_per_texel": 50, "generate_mips": True, "fixed_rate": True}),
    "fixed, widest": (True, widest(17, 33), {"bits_per_texel": 3000, "features": 120, "fixed_rate": True}),
    "one row": (True, everything(19, 1), {"bits_per_texel": 90, "generate_mips": True, "fixed_rate": True}),
    "no network": (True, cutout(70, 50), {"bits_per_texel": 4}),
    "one texel": (True, everything(1, 1), {"bits_per_texel": 8}),
}


@functools.cache
def compressed(case):
    _, maps, options = CASES[case]
    return texture.compress(maps, steps=40, batch_texels=2048, device="cpu", **options)


def assert_decodes_as_specified(texture_set, device):
    file, info = File(bytes(texture_set)), texture_set.info
    assert (info.width, info.height, info.mips) == (*file.sizes[0], len(file.sizes))
    assert (info.channels, info.features) == (file.channels, file.features)
    assert info.is_fixed_rate == file.is_fixed_rate
    assert list(info.maps.items()) == [
        (
            own.name.decode(),
            texture.MapInfo(
                np.dtype(["uint8", "uint16", "float32"][own.sample_type]),
                own.first_channel,
                own.channels,
                own.is_srgb == 1,
                f"BC{own.block_format}" if own.block_format > 0 else "none",
            ),
        )
        for own in file.maps
    ]

    # A GPU multiplies in 16 bits. Errors grow with the span of a channel's levels, and beyond 1 an error in a
    # level is a relative one in its sample.
    tolerance = (2e-5 if device == "cpu" else 1 / 255) * np.maximum(1, file.ranges[:, 3] - file.ranges[:, 2])
    decoder = texture.Decoder(texture_set, device=device)
    for mip, size in enumerate(file.sizes):
        expected, floats = file.floats(mip), decoder.region(0, 0, *size, mip)
        assert (np.abs(floats - expected) <= tolerance * np.maximum(1, np.abs(expected))).all()
        is_exact = np.broadcast_to(file.ranges[:, 1] == 0, floats.shape).copy()
        if file.mask:
            is_exact[..., file.mask_channel] |= file.mask[mip] > 0
        assert np.array_equal(floats[is_exact], expected[is_exact])
        for bits in (8, 16):
            errors = decoder.region(0, 0, *size, mip, dtype=f"uint{bits}") - file.integers(mip, bits)
            assert (np.abs(errors) <= np.ceil(tolerance * (2**bits - 1))).all()


@pytest.mark.parametrize("case", CASES)
def test_a_new_set_decodes_as_specified(case, device):
    assert compressed(case).info.is_fixed_rate == CASES[case][0]
    assert_decodes_as_specified(compressed(case), device)


# Never make these files again: they stand for those that users have. The numbers are the mean of each
# channel of mip 0, so that the library and the reference cannot drift together.
STORED = {
    "variable.wft": [0.504098, 0.500321, 0.496445, 0.635123],
    "fixed.wft": [0.500608, 0.495214, 0.494505, 0.488392, 0.503794, 0.0, 8.918554, -4.19175, 0.0, 37.5, 0.25],
    "no-network.wft": [0.506286],
}


@pytest.mark.parametrize("name", STORED)
def test_a_stored_file_of_version_1_decodes_as_it_always_did(name, device):
    texture_set = texture.load(Path(__file__).parent / "wft" / name)
    assert_decodes_as_specified(texture_set, device)
    assert File(bytes(texture_set)).floats(0).mean((0, 1)) == pytest.approx(STORED[name], abs=1e-6)
