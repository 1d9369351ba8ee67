import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from materials import glow, leaf, waves

import warpfuse
from warpfuse import ConfigError, DtypeError, FileError, ShapeError, texture
from warpfuse.texture import Map

WIDTH, HEIGHT = 45, 35
COLOR = waves(WIDTH, HEIGHT, 3)
MAPS = {
    "leaf": Map(leaf(WIDTH, HEIGHT), is_srgb=True, mask_channel=3),
    "height": waves(WIDTH, HEIGHT, 1, np.uint16)[..., 0],
    "glow": glow(WIDTH, HEIGHT),
    "metal": np.full((HEIGHT, WIDTH), 77, np.uint8),
}


def compress(maps, device="cpu", **options):
    options = {"bits_per_texel": 100, "steps": 10, "batch_texels": 1024, **options}
    return texture.compress(maps, device=device, **options)


@pytest.fixture(scope="module")
def made():
    return compress(MAPS, steps=30, generate_mips=True, fixed_rate=True)


def test_maps_come_back(device):
    texture_set = compress(MAPS, device, steps=200)
    info, result = texture_set.info, texture_set.decompress(device=device)
    assert (info.width, info.height, info.mips, info.channels) == (WIDTH, HEIGHT, 1, 8)
    assert info.maps["glow"] == texture.MapInfo(np.dtype("float32"), 5, 2, False, "none")
    assert info.bits_per_texel == pytest.approx(8 * len(bytes(texture_set)) / WIDTH / HEIGHT)
    assert info.bits_per_texel <= 100

    source = {**MAPS, "leaf": MAPS["leaf"].image}
    assert [(name, own.shape, own.dtype) for name, own in result.items()] == [
        (name, own.shape, own.dtype) for name, own in source.items()
    ]
    alpha = source["leaf"][..., 3]
    assert (result["leaf"][..., 3] == alpha)[(alpha == 0) | (alpha == 255)].all()
    assert (result["metal"] == 77).all()
    assert result["glow"].max() > 20

    quality = texture.compare(MAPS, texture_set, device=device)
    assert quality.map_psnr["leaf"] > 22
    assert quality.map_psnr["metal"] == np.inf
    error = np.mean((result["leaf"] / 255 - source["leaf"] / 255) ** 2)
    assert quality.map_psnr["leaf"] == pytest.approx(-10 * np.log10(error), abs=1e-3)
    assert texture.compare(dict(reversed(MAPS.items())), result) == quality


def test_the_bytes_depend_on_the_seed_and_not_on_the_layout(device):
    def file(image, seed=1):
        return bytes(compress({"a": image}, device, seed=seed))

    assert file(COLOR) != file(COLOR, seed=2)
    assert file(COLOR) == file(np.asfortranarray(COLOR)) == file(COLOR[::-1].repeat(2, 1)[::-1, ::2])
    deep = waves(WIDTH, HEIGHT, 1, np.uint16)
    unaligned = np.frombuffer(b"\0" + deep.tobytes(), np.uint16, offset=1).reshape(deep.shape)
    assert file(deep) == file(deep[..., 0].astype(">u2")) == file(unaligned)
    halves = waves(WIDTH, HEIGHT, 2, np.float16)
    assert file(halves) == file(halves.astype(np.float32)) == file(halves.astype(np.float64))


def test_supplied_mips_are_kept_and_the_others_generated(device):
    masks = [np.full((HEIGHT, WIDTH), 255, np.uint8), np.zeros((HEIGHT // 2, WIDTH // 2), np.uint8)]
    maps = {"color": COLOR, "mask": Map(masks, mask_channel=0)}
    assert compress(maps, device).info.mips == 2
    texture_set = compress(maps, device, generate_mips=True)
    assert [texture_set.decompress(mip, device=device)["mask"].max() for mip in (0, 1, 5)] == [255, 0, 0]
    assert texture_set.decompress(4, device=device)["color"].shape == (2, 2, 3)
    assert len(texture.compare(maps, texture_set, device=device).mip_psnr) == 6


def test_a_size_or_a_target_is_met(device):
    assert len(bytes(compress({"a": COLOR}, device, bits_per_texel=None, max_bytes=9000))) <= 9000
    texture_set = compress({"a": COLOR}, device, bits_per_texel=None, target_psnr=28, steps=150)
    assert texture.compare({"a": COLOR}, texture_set, device=device).psnr >= 28


@pytest.mark.parametrize(
    ("of_map", "options"),
    [({"loss_scale": [9, 1, 1, 1]}, {}), ({"is_srgb": True}, {}), ({}, {"discard_masked_texels": True})],
)
def test_an_option_reaches_the_training(of_map, options, device):
    def mip(of_map, options):
        maps = {"a": Map(leaf(WIDTH, HEIGHT), mask_channel=3, **of_map)}
        return compress(maps, device, generate_mips=True, **options).decompress(1, device=device)["a"]

    assert not np.array_equal(mip(of_map, options), mip({}, {}))


def test_regions_texels_and_samples_agree(made, device, monkeypatch):
    decoder = texture.Decoder(made, device=device)
    whole = decoder.region(0, 0, *decoder.size(1), 1)
    # The HDR map's levels span about 5, and a GPU has them to a 255th of that.
    close = dict.fromkeys(["rtol", "atol"], 1e-4 if device == "cpu" else 5 / 255)
    assert whole.shape == (17, 22, 8)
    np.testing.assert_allclose(decoder.region(3, 5, 18, 2, np.int64(1)), whole[5:7, 3:21], **close)
    np.testing.assert_allclose(decoder.texel(21, 16, 1), whole[16, 21], **close)
    np.testing.assert_allclose(decoder.sample(np.arange(-22, 0), np.c_[17:34], 1), whole, **close)
    np.testing.assert_allclose(decoder.sample(5, 5, 99), decoder.texel(0, 0, 5), **close)
    assert decoder.region(4, 4, 0, 3).shape == (3, 0, 8)
    assert decoder.sample([], []).shape == (0, 8)

    monkeypatch.setattr(texture, "_BAND_TEXELS", 4 * WIDTH)
    bytes_of_leaf = decoder.region(0, 0, WIDTH, HEIGHT, dtype=np.uint8)[..., :4]
    assert np.array_equal(decoder.decompress()["leaf"], bytes_of_leaf)


def test_threads_share_a_decoder(made, device):
    decoder = texture.Decoder(made, device=device, threads=1)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: decoder.region(0, 0, WIDTH, HEIGHT), range(40)))
    assert all(np.array_equal(result, results[0]) for result in results)


def test_a_set_goes_to_bytes_and_files_and_back(made, tmp_path):
    made.save(tmp_path / "a.wft")
    assert (tmp_path / "a.wft").read_bytes() == bytes(made) == bytes(pickle.loads(pickle.dumps(made)))
    assert texture.load(tmp_path / "a.wft").info == texture.TextureSet(bytearray(bytes(made))).info
    assert "'leaf', 'height'" in repr(made)
    assert warpfuse.texture is texture

    (tmp_path / "cut.wft").write_bytes(bytes(made)[:-1])
    for name in ("cut.wft", "absent.wft"):
        with pytest.raises(FileError, match=name):
            texture.load(tmp_path / name)
    with pytest.raises(FileError, match="absent"):
        made.save(tmp_path / "absent/a.wft")
    with pytest.raises(FileError, match=r"not a \.wft"):
        texture.TextureSet(b"something else")
    with pytest.raises(DtypeError, match="load"):
        texture.TextureSet("a.wft")


def test_any_name_comes_back():
    # The last two are the same bytes.
    names = ["", "../a\0b", "\udcff", "é", "\udcc3\udca9"]
    texture_set = compress(dict.fromkeys(names, MAPS["metal"]))
    assert list(texture_set.decompress(device="cpu")) == [*names[:-1], "é (2)"]


def test_a_notice_is_a_warning_at_the_callers_line(device):
    with pytest.warns(UserWarning, match="latents alone") as caught:
        compress({"a": COLOR}, device, bits_per_texel=2)
    assert caught[0].filename == __file__


def test_progress_is_reported_and_can_end_the_training(device):
    reports = []
    compress({"a": COLOR}, device, steps=25, on_progress=reports.append)
    assert (reports[-1].step, reports[-1].steps, reports[-1].attempt) == (25, 25, 1)
    assert compress({"a": COLOR}, device, steps=10**8, on_progress=lambda now: now.step < 20).info.mips == 1
    with pytest.raises(ZeroDivisionError):
        compress({"a": COLOR}, device, steps=10**8, on_progress=lambda _: 1 / 0)


def test_ctrl_c_ends_the_training(device):
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    # A shell starts its background jobs with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            compress({"a": COLOR}, device, steps=10**8)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)


def test_other_threads_run_between_two_reports():
    reports, ticks = [], []

    def report(_):
        reports.append(time.monotonic())

    with ThreadPoolExecutor(1) as pool:
        maps = {"a": waves(128, 128, 3)}
        job = pool.submit(compress, maps, steps=20, batch_texels=1 << 14, threads=1, on_progress=report)
        while not job.done():
            ticks.append(time.monotonic())
            time.sleep(0.001)
        job.result()
    assert sum(reports[0] < tick < reports[1] for tick in ticks) > 2


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (COLOR.astype(np.int32), DtypeError, "'bad' is int32"),
        (COLOR > 0, DtypeError, "'bad' is bool"),
        ("bad.png", DtypeError, "'bad' is str"),
        ([COLOR, None], DtypeError, "mip 1 of map 'bad' is NoneType"),
        ([], ShapeError, "'bad' has no image"),
        (COLOR.transpose(2, 0, 1), ShapeError, r"'bad' has shape \(3, 35, 45\)"),
        (COLOR.ravel(), ShapeError, "'bad' has shape"),
        (COLOR[:0], ShapeError, "'bad' has shape"),
        (COLOR[1:], ShapeError, "'bad' is 45x34, but map 'good' is 45x35"),
        ([COLOR, COLOR], ShapeError, "mip 1 of map 'bad' is 45x35, but must be 22x17"),
        ([COLOR, COLOR[:17, :22, :2]], ShapeError, "mip 1 of map 'bad' has other channels"),
        ([COLOR] * 7, ShapeError, "'bad' has mips beyond 1x1"),
        (COLOR * np.nan, ShapeError, "'bad' has a sample that is infinite or not a number"),
        (COLOR * 1e300, ShapeError, "'bad' has a sample that is infinite"),
        (Map(COLOR, mask_channel=3), ShapeError, "'bad' has no channel 3"),
        (Map(COLOR, mask_channel=-1), ConfigError, "mask_channel of map 'bad' is -1"),
        (Map(COLOR, first_channel=14), ShapeError, "too many channels: map 'bad'"),
        (Map(COLOR, first_channel=2), ShapeError, "'good' and 'bad' both take channel 2"),
        (Map(COLOR, loss_scale=[1, 2]), ConfigError, "loss_scale of map 'bad'"),
        (Map(COLOR, loss_scale=-1), ShapeError, "loss scales of map 'bad'"),
        (Map(COLOR, block_format="ASTC"), ConfigError, "ASTC"),
    ],
)
def test_a_wrong_map_is_named(bad, error, message):
    with pytest.raises(error, match=message):
        compress({"good": COLOR, "bad": bad})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bits_per_texel": None}, "needs bits_per_texel, max_bytes or target_psnr"),
        ({"bits_per_texel": "3"}, "bits_per_texel is '3'"),
        ({"bits_per_texel": np.nan}, "bits_per_texel is nan"),
        ({"max_bytes": 0}, "max_bytes is 0"),
        ({"target_psnr": 500}, "target PSNR is 500"),
        ({"steps": 1.5}, "steps is 1.5"),
        ({"features": 121}, "features is 121"),
        ({"seed": -1}, "seed is -1"),
        ({"on_progress": True}, "on_progress is True"),
        ({"device": "tpu"}, "tpu"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ConfigError, match=message):
        compress({"a": COLOR}, **options)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: compress(COLOR), DtypeError, "a dict from names to arrays"),
        (lambda _: compress({}), ShapeError, "at least one map"),
        (lambda _: compress({1: COLOR}), DtypeError, "name must be a str"),
        (lambda _: compress({"a": np.zeros((1, 16385))}), ShapeError, "'a' is 16385x1"),
        (lambda _: texture.Decoder(b""), DtypeError, "needs a TextureSet"),
        (lambda _: texture.compare(MAPS, {"a": COLOR}), ShapeError, r"the result has \['a'\]"),
        (lambda _: texture.compare({"a": COLOR}, {"a": COLOR[1:]}), ShapeError, "'a' has shape"),
        (lambda decoder: decoder.decompress(6), ShapeError, "no mip 6"),
        (lambda decoder: decoder.texel(45, 0), ShapeError, r"from \(45, 0\)"),
        (lambda decoder: decoder.texel(0, -1), ConfigError, "y is -1"),
        (lambda decoder: decoder.region(0, 0, 2**30, 2**30), ShapeError, "which is 45x35"),
        (lambda decoder: decoder.region(0, 0, 1, 1, dtype=int), DtypeError, "dtype is int64"),
        (lambda decoder: decoder.sample(0.5, 0), DtypeError, "x must hold whole numbers"),
        (lambda decoder: decoder.sample(0, 2**31), DtypeError, "y must hold whole numbers"),
        (lambda decoder: decoder.sample([1, 2], [1, 2, 3]), ShapeError, "do not broadcast"),
    ],
)
def test_a_wrong_call_says_why(call, error, message, made):
    with pytest.raises(error, match=message):
        call(texture.Decoder(made, device="cpu"))
