"""What timing a callable gives. The figures themselves are not judged here."""

import csv
import json
import os
import signal
import subprocess
import sys

import pytest
import torch

import warpfuse
from warpfuse import measure


@pytest.fixture
def quick(device):
    return {"device": device, "seconds": 0.01}


@pytest.mark.parametrize("option", [{}, {"cache": "cold"}, {"clock": "host"}, {"throttled": "drop"}])
def test_times_a_callable(quick, option):
    x = torch.rand(1000, device=quick["device"])
    result = measure.time(x.sin, **quick, **option)
    assert (result.name, result.unit, result.verified) == ("sin", "us", None)
    assert min(result.samples) <= result.low <= result.value <= result.high <= max(result.samples)
    assert result.environment["torch"] == torch.__version__
    assert "unchecked" in str(result)


def test_a_wrong_callable_gets_no_speed_and_no_ratio(quick):
    x = torch.rand(1000, device=quick["device"])
    calls = {"mul": lambda: x * x, "pow": lambda: x**2, "lazy": lambda: x}
    for verify in (lambda y: y.isclose(x * x).all(), lambda y: {"y": ((y - x * x).abs().max(), 1e-6)}):
        first, right, wrong = measure.compare(calls, "square", verify=verify, work=1e-3, unit="M/s", **quick)
        assert (first.name, first.variant, first.unit, first.ratio) == ("square", "mul", "M/s", None)
        assert right.verified and right.ratio.low <= right.ratio.value <= right.ratio.high
        assert (wrong.verified, wrong.value, wrong.ratio, wrong.samples) == (False, None, None, [])
        assert "WRONG" in measure.table([first, right, wrong])


def test_saves_what_the_command_and_a_spreadsheet_read(tmp_path):
    result = measure.time(dict, '=name, "é"', device="cpu", seconds=0.01)
    for name in ("run.json", "run.CSV"):
        measure.save(tmp_path / name, result, {"line": "a\nb", "n": 3})
    assert json.loads((tmp_path / "run.json").read_text())["results"][0]["samples"] == result.samples
    subprocess.run([sys.executable, "-m", "warpfuse", "report", "run.json"], cwd=tmp_path, check=True)
    with (tmp_path / "run.CSV").open(newline="", encoding="utf-8") as file:
        (row,) = csv.DictReader(file)
    assert (row["name"], row["tag.line"], row["tag.n"]) == ('\'=name, "é"', "a\nb", "3")
    assert float(row["value"]) == result.value


@pytest.mark.parametrize(
    ("call", "options", "error", "words"),
    [
        (lambda: 1 / 0, {}, ZeroDivisionError, "zero"),
        (5, {}, TypeError, "uncalled"),
        (dict, {"second": 1}, TypeError, "only verify"),
        (dict, {"verify": print}, TypeError, "returned None"),
        (dict, {"verify": lambda _: {}}, TypeError, "returned {}"),
        (dict, {"verify": lambda _: torch.tensor(5000.0)}, TypeError, "True or False"),
        (dict, {"verify": lambda _: (5.0, 1e-3)}, TypeError, "True or False"),
        (dict, {"verify": lambda _: {"y": False}}, TypeError, "True or False"),
        (dict, {"cache": "warm"}, warpfuse.ConfigError, "'hot' or 'cold'"),
        (dict, {"precision": 5}, warpfuse.ConfigError, "1%"),
        (dict, {"unit": "GB/s"}, warpfuse.ConfigError, "work above 0"),
    ],
)
def test_names_what_went_wrong(call, options, error, words):
    with pytest.raises(error, match=words):
        measure.time(call, device="cpu", seconds=0, **options)


def test_ctrl_c_reaches_the_caller():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it
    with pytest.raises(KeyboardInterrupt):
        measure.time(lambda: os.kill(os.getpid(), signal.SIGINT), device="cpu")
