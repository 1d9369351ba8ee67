"""The answers recorded from tiny-cuda-nn, through the modules, at the tolerances that come with them."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from subjects import distance
from torch.autograd import grad

import warpfuse.torch as tcnn

CASES = Path(os.environ.get("WARPFUSE_REFERENCE_DIR", "../shared"), "field/cases")
FP16_LIMIT = 5e-3


class Case:
    def __init__(self, name, device):
        self.name, self.device = name, device
        self.facts = json.loads((CASES / name / "case.json").read_text())
        self.config = self.facts["config"]
        self.widths = self.facts["n_input_dims"], self.facts["n_output_dims"]

    def __contains__(self, array):
        return array in self.facts["arrays"]

    def __getitem__(self, array):
        return torch.from_numpy(np.load(CASES / self.name / f"{array}.npy")).to(self.device)

    def load(self, module):
        if "params" in self:
            params = self["params"]
        else:
            params = ((torch.arange(self.facts["n_params"]) * 2654435761 % 2**32) >> 21) / 1024 - 1
        module.to(self.device).load_state_dict({"params": params})
        assert module.n_output_dims == self.widths[1]
        return module

    def network(self):
        if self.config["encoding"] == {"otype": "Identity"}:
            return tcnn.Network(*self.widths, self.config["network"])
        return tcnn.NetworkWithInputEncoding(*self.widths, self.config["encoding"], self.config["network"])

    def check(self, module, limit):
        x, d_y = self["input"].requires_grad_(), self["d_output"].requires_grad_()
        y = module(x)
        d_x, d_params = grad(y, (x, module.params), d_y.to(y.dtype), create_graph=True)
        results = {"output": y, "d_input": d_x, "d_params": d_params}
        if "dd_input" in self:
            second = grad(d_x, (x, module.params, d_y), self["dd_input"])
            results |= dict(zip(("second_input", "second_params", "second_d_output"), second, strict=True))
        for name, result in results.items():
            assert name not in self or distance(result, self[name]) <= limit, name


def cases(kind):
    """Without the recordings there are none, which pytest reports as a skip."""
    paths = sorted(CASES.glob("*/case.json"))
    return pytest.mark.parametrize(
        "name", [p.parent.name for p in paths if json.loads(p.read_text())["kind"] == kind]
    )


@cases("encoding")
def test_encodings(device, name):
    case = Case(name, device)
    dtypes = [None] if case.facts["precision"] == "fp16" else [torch.float32, None]
    for dtype in dtypes:
        is_limited_by_positions = name.endswith("full_size") or name == "enc_frequency_default"
        limit = FP16_LIMIT if dtype is None else 2e-3 if is_limited_by_positions else 2e-4
        case.check(case.load(tcnn.Encoding(case.widths[0], case.config["encoding"], dtype=dtype)), limit)


@cases("model")
def test_models(device, name):
    case = Case(name, device)
    case.check(case.load(case.network()), FP16_LIMIT)


@cases("train")
def test_training(device, name):
    case = Case(name, device)
    module = case.load(case.network())
    trainer = tcnn.Trainer(module, case.config["loss"], case.config["optimizer"])
    trainer.accumulate(case["input"], case["target"])
    assert distance(trainer.gradient, case["d_params"]) <= FP16_LIMIT
    losses = [trainer.update()] + [trainer.step(case["input"], case["target"]) for _ in case["output"][1:]]
    torch.testing.assert_close(torch.stack(losses), case["output"], rtol=2e-3, atol=0)


@cases("train")
def test_initial_params(name):
    """Its C++ trainer, which made the recording, hands its modules the first word of std::seed_seq{1337}."""
    case = Case(name, "cpu")
    module = tcnn.NetworkWithInputEncoding(
        *case.widths, case.config["encoding"], case.config["network"], 2150097757
    )
    torch.testing.assert_close(module.params.detach().cpu(), case["default_init"], rtol=1e-5, atol=1e-7)


@cases("loss")
def test_losses(device, name):
    case = Case(name, device)
    copier = tcnn.Network(*case.widths, {"n_hidden_layers": 0}, dtype=torch.float32, device=device)
    copier.load_state_dict({"params": torch.eye(16).flatten()})
    trainer = tcnn.Trainer(copier, case.config["loss"])
    trainer.accumulate(*(case[array] for array in ("input", "target", "pdf") if array in case))
    n = case.widths[1]
    assert (
        distance(trainer.gradient.view(16, 16)[:n, :n], case["d_input"].double().T @ case["input"].double())
        <= 1e-5
    )
    assert distance(trainer.update(), case["output"].double().sum()) <= 1e-5
