"""The benchmark's report and its checks. Its figures are not judged here."""

import json
import sys

import pytest

from warpfuse.torch import bench
from warpfuse.torch._workloads import Workload


def run(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["bench", *arguments])
    bench.main()


def test_lists_and_refuses_by_pattern(monkeypatch, capsys):
    run(monkeypatch, "--list", "*/nerf/forward-backward/*")
    assert capsys.readouterr().out == "torch/nerf/forward-backward/2^18\n"
    with pytest.raises(SystemExit, match="2"):
        run(monkeypatch, "nothing")


def test_reports_as_the_command_does(gpu, monkeypatch, tmp_path):
    run(monkeypatch, "torch/network/forward-backward/*", "--json", str(tmp_path / "report.json"))
    report = json.loads((tmp_path / "report.json").read_text())
    assert {"commit", "device", "driver", "compiler"} <= set(report["environment"])
    (result,) = report["results"]
    assert (result["verified"], result["unit"]) == (True, "Msamples/s")
    assert 0 < result["low"] <= result["value"] <= result["high"]


def test_a_wrong_gradient_gets_no_speed(gpu, monkeypatch):
    verify = Workload.verify

    def spoil_and_verify(workload):
        workload._results["gradient 0"][-1024:] = 0  # the last layer's
        return verify(workload)

    monkeypatch.setattr(Workload, "verify", spoil_and_verify)
    with pytest.raises(SystemExit, match="wrong results"):
        run(monkeypatch, "torch/network/forward-backward/*")
