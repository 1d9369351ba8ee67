"""Times and compares any callables, as `warpfuse bench` does our own. No GPU setting is ever changed."""

import json
import os
import reprlib
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from warpfuse import _native
from warpfuse.errors import ConfigError

if TYPE_CHECKING:
    from typing_extensions import Unpack

Call = Callable[[], Any]
Verify = Callable[[Any], bool | Mapping[str, tuple[float, float]]]
"""Gets what a call returns. Says whether that is right, or gives (error, limit) for each thing it checks."""


class Options(TypedDict, total=False):
    verify: Verify | None
    work: float
    """What one call does, in `unit` times seconds. Without the two, results are microseconds."""
    unit: str
    device: str
    """Where the work runs. "auto" is PyTorch's current GPU, or else the first one, or else the CPU."""
    stream: int | None
    """The address of the CUDA stream that it runs on. By default PyTorch's current one, or else stream 0."""
    seconds: float
    precision: float
    threshold: float
    cache: Literal["hot", "cold"]
    clock: Literal["device", "host"]
    throttled: Literal["flag", "drop"]


_DEFAULTS: Options = {
    "verify": None,
    "work": 0,
    "unit": "",
    "device": "auto",
    "stream": None,
    "seconds": 1,
    "precision": 0.005,
    "threshold": 0.005,
    "cache": "hot",
    "clock": "device",
    "throttled": "flag",
}


@dataclass(frozen=True)
class Ratio:
    """A speedup over the baseline, and its 99% interval."""

    value: float
    low: float
    high: float
    verdict: Literal["faster", "slower", "no detectable difference"]


@dataclass(frozen=True)
class Result:
    """A median and its 95% interval, which are None if a check failed. It prints as a table."""

    name: str
    variant: str
    value: float | None
    unit: str
    low: float | None
    high: float | None
    verified: bool | None
    """None if there was nothing to check."""
    ratio: Ratio | None
    samples: list[float] = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    """All that a saved run holds of it, such as "call_cycles" and "readings"."""
    environment: dict[str, str] = field(repr=False)

    def __str__(self) -> str:
        return table([self])


def time(call: Call, name: str = "", **options: "Unpack[Options]") -> Result:
    """Warms `call` up, and samples it until the interval is tight or time is up."""
    name = name or getattr(call, "__name__", type(call).__name__)
    return _measure({name: call}, name, options)[0]


def compare(calls: Mapping[str, Call], name: str = "", **options: "Unpack[Options]") -> list[Result]:
    """Runs `calls` in turns. Those after the first get a ratio to it, unless either is wrong."""
    if not isinstance(calls, Mapping) or len(calls) < 2:
        raise ConfigError("compare takes a dict of two or more callables by name, with the baseline first")
    return _measure(calls, name or str(next(iter(calls))), options)


def table(results: Iterable[Result]) -> str:
    return _native.run_table(json.dumps({"results": [result.details for result in results]})).rstrip("\n")


def save(
    path: str | os.PathLike[str], results: Result | Iterable[Result], tags: Mapping[str, object] | None = None
) -> None:
    """Writes CSV if `path` ends in .csv, and otherwise the JSON that `warpfuse compare` and `report` read."""
    results = [results] if isinstance(results, Result) else list(results)
    run = {
        "environment": results[0].environment if results else {},
        "tags": {str(key): str(value) for key, value in (tags or {}).items()},
        "results": [result.details for result in results],
    }
    _native.save_run(json.dumps(run), path, Path(path).suffix.lower() == ".csv")


def _measure(calls: Mapping[str, Call], name: str, given: Options) -> list[Result]:
    for key in given.keys() - _DEFAULTS.keys():
        raise TypeError(f"there is no option '{key}', only {', '.join(_DEFAULTS)}")
    options = _DEFAULTS | given
    device, stream = _locate(str(options["device"]), options["stream"])
    run = json.loads(
        _native.measure(
            _native.Device(device),
            stream,
            [_subject(str(label), call, options) for label, call in calls.items()],
            options["seconds"],
            options["precision"],
            options["threshold"],
            _is_latter("cache", options["cache"], "hot", "cold"),
            _is_latter("clock", options["clock"], "device", "host"),
            _is_latter("throttled", options["throttled"], "flag", "drop"),
        )
    )
    libraries = {
        each: str(getattr(sys.modules[each], "__version__", ""))
        for each in ("torch", "triton", "cupy", "jax", "numpy")
        if each in sys.modules
    }
    environment = run["environment"] | {"python": sys.version.split()[0]} | libraries
    return [_result(details | {"name": name}, environment) for details in run["results"]]


def _locate(device: str, stream: int | None) -> tuple[str, int]:
    """A GPU that is there is asked for by name: falling back to the CPU would time only the queueing."""
    torch = sys.modules.get("torch")
    if device == "cpu" or torch is None or not torch.cuda.is_available():
        has_gpu = device == "auto" and "cuda:0" in dict(_native.system_facts())
        return "cuda" if has_gpu else device, stream or 0
    if device in ("auto", "cuda"):
        device = f"cuda:{torch.cuda.current_device()}"
    return device, torch.cuda.current_stream(device).cuda_stream if stream is None else stream


def _subject(name: str, call: Call, options: Options) -> _native.Subject:
    if not callable(call):
        raise TypeError(f"cannot time '{name}': it is a {type(call).__name__}; give the function uncalled")
    verify = options["verify"]

    def checks() -> list[tuple[str, float, float]]:
        return [] if verify is None else _checks(verify(call()))

    return _native.Subject(name, call, checks, options["work"], options["unit"])


def _checks(found: object) -> list[tuple[str, float, float]]:
    """Truthiness would not do: an error of 5000 is true, and one of 0 is false."""
    plain = found.tolist() if hasattr(found, "tolist") else found
    if isinstance(plain, bool):
        return [("result", 0 if plain else 1, 0)]
    if (
        isinstance(plain, Mapping)
        and plain
        and all(isinstance(pair, tuple | list) for pair in plain.values())
    ):
        return [(str(what), float(error), float(limit)) for what, (error, limit) in plain.items()]
    raise TypeError(
        f"verify returned {reprlib.repr(found)}; return True or False, or a dict of (error, limit)"
    )


def _is_latter(option: str, value: str, former: str, latter: str) -> bool:
    if value not in (former, latter):
        raise ConfigError(f"{option} is {value!r}, but must be '{former}' or '{latter}'")
    return value == latter


def _result(details: dict[str, Any], environment: dict[str, str]) -> Result:
    figures = {
        key: None if details["verified"] is False else details[key] for key in ("value", "low", "high")
    }
    return Result(
        name=details["name"],
        variant=details.get("variant", ""),
        unit=details["unit"],
        verified=details["verified"],
        ratio=Ratio(**details["ratio"]) if "ratio" in details else None,
        samples=details["samples"],
        details=details,
        environment=environment,
        **figures,
    )
