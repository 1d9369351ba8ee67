"""warpfuse.Model, with the arrays of each library that is installed."""

import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import reference
import torch
from subjects import GRID, SMOOTH, distance, make, points, smooth_target

import warpfuse

CONFIG = {"encoding": GRID, "network": SMOOTH, "loss": {"otype": "L2"}, "optimizer": {"learning_rate": 1e-2}}


@pytest.fixture(params=["numpy", "torch", "cupy", "jax.numpy"])
def library(request, device):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if (request.param, device) in [("numpy", "cuda"), ("cupy", "cpu")]:
        pytest.skip("the library has no such device")
    return pytest.importorskip(request.param)


def test_each_library_gets_its_own_arrays_back(device, library):
    module, model = make("field", "cpu"), warpfuse.Model(CONFIG, 3, 2, device=device)
    model.params = module.params.detach()
    x, params = points(300, "cpu").double().requires_grad_(), module.params.double()
    y = reference.evaluate(module, x, params)
    d_y = torch.randn(300, 2)
    expected = y, *torch.autograd.grad(y, (params, x), d_y.double())

    given = [library.from_dlpack(each.detach().float().to(device)) for each in (x, d_y)]
    for ours, truth in zip((model(given[0]), *model.backward(*given)), expected, strict=True):
        assert type(ours) is type(given[0])
        assert distance(torch.from_dlpack(ours), truth) < (5e-3 if device == "cuda" else 2e-5)


def test_reads_and_writes_the_callers_memory():
    model, x = (
        warpfuse.Model(CONFIG, 3, 2, device="cpu"),
        np.random.default_rng(1).random((50, 3), np.float32),
    )
    model.params = make("field", "cpu").params.detach()
    room = np.full((50, 5), 7, np.float32)
    x.flags.writeable = False
    model.infer(x[::-1], out=room[:, 1::2])
    assert np.array_equal(room[:, 1::2], model(np.asfortranarray(x))[::-1])
    assert (room[:, ::2] == 7).all()
    assert model(x[:0]).shape == (0, 2)


def test_waits_for_the_stream_that_writes_its_input(gpu):
    model, x = warpfuse.Model(CONFIG, 3, 2), points(100, gpu)
    expected, late = model(x), torch.zeros_like(x)
    torch.cuda._sleep(10**8)
    assert torch.equal(model(late.copy_(x)), expected)


def test_other_threads_run_meanwhile():
    model, x = warpfuse.Model({}, 2, 1, device="cpu", threads=1), np.zeros((100000, 2), np.float32)
    out = np.full((len(x), 1), np.nan, np.float32)
    worker = threading.Thread(target=model.infer, args=(x, out))
    worker.start()
    saw_it_half_done = False
    while worker.is_alive():
        saw_it_half_done |= not np.isnan(out[0, 0]) and np.isnan(out[-1, 0])
    assert saw_it_half_done


def test_trains_saves_and_resumes(device, tmp_path):
    (tmp_path / "config.json").write_text("\ufeff// a comment\r\n" + json.dumps(CONFIG), encoding="utf-8")
    model, x = warpfuse.Model(tmp_path / "config.json", 3, 2, device=device), points(1000, device)
    trainer = warpfuse.Trainer(model)
    losses = [trainer.step(x, smooth_target(x)) for _ in range(100)]
    assert losses[-1] < 0.02 * losses[0]

    model.save(tmp_path / "model.safetensors", trainer)
    saved = warpfuse.load(tmp_path / "model.safetensors", device=device)
    assert (saved.model.config, saved.trainer.steps, saved.input_scaling) == (model.config, 100, [])
    assert torch.equal(saved.model(x), model(x))
    for each in (trainer, saved.trainer):
        each.step(x, smooth_target(x))
    np.testing.assert_allclose(saved.model.params, model.params, atol=0 if device == "cpu" else 1e-4, rtol=0)
    with pytest.raises(warpfuse.DivergenceError):
        trainer.step(x, smooth_target(x) * torch.inf)


def test_agrees_with_the_command(tmp_path):
    def command(line):
        subprocess.run(
            [sys.executable, "-m", "warpfuse", "field", *line.split(), "--device", "cpu"],
            cwd=tmp_path,
            check=True,
        )

    x = 50 * np.random.default_rng(1).random((200, 2), np.float32) - 3
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", x[:, :1] * x[:, 1:])
    command("fit --input x.npy --target y.npy --steps 5 --output model.safetensors")
    command("eval model.safetensors --input x.npy --output found.npy")
    saved = warpfuse.load(tmp_path / "model.safetensors", device="cpu")
    (offset, scale), (out_offset, out_scale) = (
        np.float32(saved.input_scaling).T,
        np.float32(saved.output_scaling).T,
    )
    ours = out_offset + out_scale * saved.model((x - offset) / scale)
    np.testing.assert_allclose(ours, np.load(tmp_path / "found.npy"), rtol=1e-3, atol=1e-2)


def test_wrong_use_is_named(device, tmp_path):
    model, x = warpfuse.Model(CONFIG, 3, 2, device=device), points(5, device)
    for call, kind, message in [
        (lambda: model(x[:, :2]), ValueError, "5x2, but must be 5x3"),
        (lambda: model(x[0]), ValueError, r"shape \(3\)"),
        (lambda: model(x, out=x), ValueError, "5x3, but must be 5x2"),
        (lambda: model(x.double()), TypeError, "float64, but must be float32"),
        (lambda: model(x.half()), TypeError, "float16"),
        (lambda: model(np.zeros((5, 3), ">f4")), TypeError, ">f4"),
        (lambda: model([[1, 2, 3]]), TypeError, "list"),
        (lambda: model.backward(x, x), ValueError, "d_output is 5x3"),
        (lambda: setattr(model, "params", [1, 2]), ValueError, "has 2 values"),
        (lambda: warpfuse.load(tmp_path / "missing"), OSError, "missing"),
        (lambda: warpfuse.Model(CONFIG, 3, 2, device="tpu"), ValueError, "tpu"),
        (lambda: warpfuse.Model(CONFIG, 3, 2, device="cuda:99"), warpfuse.DeviceError, "driver"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    if device == "cuda":
        with pytest.raises(warpfuse.DeviceError, match="input is on cpu, but the model is on cuda:0"):
            model(x.cpu())
