"""The modules as a program written for tiny-cuda-nn sees them."""

import copy
import io
import os
import pickle
import subprocess
import sys
from collections import UserDict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from subjects import GRID, MAKERS, SMOOTH, distance, make, points

import warpfuse
import warpfuse.torch as tcnn


def test_attributes():
    module = tcnn.NetworkWithInputEncoding(
        n_input_dims=3, n_output_dims=2, encoding_config=GRID, network_config=SMOOTH, seed=7
    )
    on_gpu = torch.cuda.is_available()
    assert (module.n_input_dims, module.n_output_dims, module.seed) == (3, 2, 7)
    assert (module.encoding_config, module.network_config) == (GRID, SMOOTH)
    assert (module.dtype, module.loss_scale) == ((torch.float16, 128) if on_gpu else (torch.float32, 1))
    assert (module.params.is_cuda, module.params.dtype, module.params.dim()) == (on_gpu, torch.float32, 1)
    assert list(module.state_dict()) == ["params"]
    assert "n_output_dims=2" in repr(module)
    assert sum(view.numel() for view in module.weights().values()) == len(module.params)

    x = points(9, module.params.device)
    before = module(x)
    module.jit_fusion = tcnn.supports_jit_fusion()
    module.loss_scale = 1024
    tcnn.free_temporary_memory()
    assert torch.equal(module(x), before)
    module.dtype = torch.bfloat16
    assert module(x).dtype == torch.bfloat16


def test_the_seed_alone_decides_the_parameters():
    first, again, other = (MAKERS["field"](seed=seed).params for seed in (2**40, 2**40, 0))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)


def test_configs_may_hold_numpys_numbers_and_other_mappings():
    plain = tcnn.Encoding(3, GRID | {"per_level_scale": 1.5})
    exotic = UserDict(
        GRID | {"n_levels": np.int64(5), "per_level_scale": np.float32(1.5), "base_resolution": 3.0}
    )
    assert repr(tcnn.Encoding(np.int32(3), exotic)) == repr(plain)
    with pytest.warns(UserWarning, match="n_levles.*n_levels"):
        tcnn.Encoding(3, GRID | {"n_levles": 2})


@pytest.mark.parametrize("name", ["field", "grid", "waves"])
@pytest.mark.parametrize("leading", [(), (0,), (1,), (2, 0), (2, 3, 5)])
def test_leading_dimensions(device, name, leading):
    module = make(name, device)
    x = torch.rand(*leading, 3, device=device, requires_grad=True)
    y = module(x)
    assert y.shape == (*leading, module.n_output_dims)
    assert torch.equal(y.reshape(-1, module.n_output_dims), module(x.reshape(-1, 3)))
    y.sum().backward()
    assert x.grad.shape == x.shape
    assert module.params.grad.any() == (y.numel() > 0 and name != "waves")


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_every_change_to_the_parameters_is_seen(device, mode):
    module, other, x = make("field", device), make("field", device), points(50, device)
    with mode():
        assert not torch.equal(module(x), other(x))
        module.params.data.copy_(other.params.data)
        assert torch.equal(module(x), other(x))


def through_torch_save(module):
    file = io.BytesIO()
    torch.save(module, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m)), through_torch_save]
)
def test_copies_are_equal_and_independent(device, clone):
    module, x = make("field", device), points(50, device)
    expected, twin = module(x), clone(module)
    module.params.data.zero_()
    assert torch.equal(twin(x), expected)


def test_follows_to(gpu):
    module, x = make("field", "cpu"), points(500, "cpu")
    on_cpu = module(x)
    on_gpu = module.to(gpu)(x.to(gpu))
    assert (on_gpu.is_cuda, on_gpu.dtype, module.dtype) == (True, torch.float16, torch.float16)
    assert distance(on_gpu, on_cpu) < 5e-3
    assert torch.equal(module.cpu()(x), on_cpu)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_survives_a_cast_of_its_parent(device, dtype):
    module, x = make("field", device), points(50, device)
    expected = module(x)
    y = torch.nn.Sequential(module).to(dtype)(x)
    y.sum().backward()
    assert torch.equal(y, expected)
    assert module.params.grad.dtype == dtype


def test_threads_may_share_a_module(device):
    module = make("field", device)
    batches = [points(500 + 100 * i, device) for i in range(16)]

    def gradient(x):
        return torch.autograd.grad(module(x).sum(), module.params)[0]

    with ThreadPoolExecutor(4) as pool:
        for x, found in zip(batches, pool.map(gradient, batches), strict=True):
            assert distance(found, gradient(x)) < 1e-5


@pytest.mark.parametrize(
    ("x", "kind", "message"),
    [
        (torch.zeros(5, 4), ValueError, r"shape \(5, 4\).*must be 3"),
        (torch.tensor(1.0), ValueError, r"shape \(\)"),
        (torch.zeros(5, 3, dtype=torch.int64), TypeError, "torch.int64"),
        (torch.zeros(5, 3, dtype=torch.complex64), TypeError, "complex64"),
        (np.zeros((5, 3)), TypeError, "ndarray.*torch.Tensor"),
        (torch.zeros(5, 3).to_sparse(), TypeError, "sparse"),
        (None, TypeError, "NoneType"),
    ],
)
def test_wrong_inputs_are_named(device, x, kind, message):
    with pytest.raises(kind, match=message):
        make("field", device)(x.to(device) if isinstance(x, torch.Tensor) else x)


def test_wrong_devices_and_parameters_are_named(device):
    module = make("field", device)
    elsewhere = "cpu" if device == "cuda" else "meta"
    with pytest.raises(warpfuse.DeviceError, match=f"input is on {elsewhere}, but the module is on {device}"):
        module(points(5, elsewhere))
    module.params.data = module.params.data[:100]
    with pytest.raises(warpfuse.ShapeError, match="params has 100 values"):
        module(points(5, device))
    with pytest.raises(warpfuse.DeviceError, match="meta"):
        module.to("meta")(points(5, "meta"))


@pytest.mark.parametrize(
    ("make_module", "message"),
    [
        (lambda: tcnn.Encoding(3, {"otype": "Hashgird"}), "Hashgird"),
        (lambda: tcnn.Encoding(3, "HashGrid"), "encoding"),
        (lambda: tcnn.Encoding(3, {"n_bins": object()}), "JSON"),
        (lambda: tcnn.Encoding(3, GRID | {"per_level_scale": float("nan")}), "float"),
        (lambda: tcnn.Encoding(3, GRID, dtype=torch.int8), "torch.int8"),
        (lambda: tcnn.Encoding(8, GRID), "8"),
        (lambda: tcnn.Encoding(2.5, GRID), "n_input_dims is 2.5"),
        (lambda: tcnn.Network(3, 0, SMOOTH), "outputs"),
        (lambda: tcnn.Network(3, None, SMOOTH), "n_output_dims is None"),
        (lambda: tcnn.Network(3, 1, SMOOTH, seed=-1), "seed is -1"),
    ],
)
def test_wrong_arguments_are_named(make_module, message):
    with pytest.raises(warpfuse.ConfigError, match=message):
        make_module()


def test_the_kernel_cache_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPFUSE_CACHE_DIR", "")
    tcnn.rtc_set_cache_dir(tmp_path)
    assert any(str(tmp_path) in value for value in warpfuse.info().values())
    with pytest.raises(OSError, match="missing"):
        tcnn.rtc_set_cache_dir(tmp_path / "missing")


UNMODIFIED = """
import tinycudann as tcnn
from tinycudann.modules import Module
assert isinstance(tcnn.Encoding(2, {"otype": "OneBlob"}), Module)
print(tcnn.Encoding.__module__)
"""


def python(*arguments, **environment):
    return subprocess.check_output(
        [sys.executable, *arguments], env=os.environ | environment, text=True
    ).strip()


def test_the_extension_loads_after_pytorch():
    program = (
        "import sys, warpfuse.torch; print(*(m for m in sys.modules if m in ('torch', 'warpfuse._native')))"
    )
    assert python("-c", program) == "torch warpfuse._native"
    assert warpfuse.__version__ == warpfuse.info()["version"]


def test_one_line_replaces_tinycudann():
    line = "import warpfuse.torch; warpfuse.torch.replace_tinycudann()"
    assert python("-c", line + UNMODIFIED) == "warpfuse.torch.modules"
    path = os.pathsep.join([python("-m", "warpfuse.shim"), os.environ.get("PYTHONPATH", "")])
    assert python("-c", UNMODIFIED, PYTHONPATH=path) == "warpfuse.torch.modules"
