"""Spiking networks that learn, with emer/axon's model and its names for variables."""

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpfuse import _native
from warpfuse._config import Config, to_json, whole_number
from warpfuse.errors import ConfigError, DtypeError, ShapeError

_Path = str | os.PathLike[str]
Floats = NDArray[np.float32]

NEURON_VARIABLES, POOL_VARIABLES, SYNAPSE_VARIABLES, _fields = _native.spike_variables()
_MODULATORS = {name: slice(first, first + count) for name, first, count in _fields}
MODULATORS = list(_MODULATORS)


@dataclass(frozen=True)
class Epoch:
    number: int  # from 1
    scores: dict[str, float]
    is_mastered: bool


@dataclass(frozen=True)
class PatternResult:
    name: str
    scores: dict[str, float]
    outputs: dict[str, Floats]  # ActM of each Target and Compare layer


@dataclass(frozen=True)
class Results:
    scores: dict[str, float]
    patterns: list[PatternResult]  # empty unless the task is "patterns"


def _numpy(result: Any) -> NDArray[Any]:  # noqa: ANN401
    """Older NumPy would leave it read-only."""
    return np.require(np.from_dlpack(result), requirements="W")


def _floats(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise DtypeError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        raise ConfigError(f"{name} must be finite")
    return array


def _unit_rows(layer: str, shape: tuple[int, ...], values: ArrayLike, rows: int | None = None) -> Floats:
    """A row of units for each pattern, in the layer's shape or flat. With `rows`, one may serve for all."""
    array = _floats(f"the values for {layer}", values)
    units = math.prod(shape)
    if rows is not None and array.shape in (shape, (units,)):
        return np.tile(array.ravel(), (rows, 1))
    if array.shape[1:] not in (shape, (units,)) or rows not in (None, len(array)):
        wanted = f"{shape} or {(rows, *shape)}" if rows else f"(patterns, {', '.join(map(str, shape))})"
        raise ShapeError(f"the values for {layer} have the shape {array.shape}, but need {wanted}")
    return np.ascontiguousarray(array.reshape(len(array), units))


def _setup(model: Config, ndata: int = 0, seed: int = 0) -> _native.SpikeSetup:
    if isinstance(model, str | os.PathLike):
        return _native.SpikeSetup(model, None, ndata, seed)
    return _native.SpikeSetup("model", to_json(model), ndata, seed)


def model(source: Config, *assignments: str) -> dict[str, Any]:
    """A model as a dict for `Network`, after any assignments such as "Hidden1:Inhib.Layer.Gi=1.1"."""
    setup = _setup(source)
    for assignment in assignments:
        setup.set_parameter(assignment)
    return dict(json.loads(setup.model_json()))


class Network:
    """`ndata` patterns side by side on shared weights, on one device.

    `model` is a built-in's name, the path of a JSON file, or a dict of the same. `weights` is a .wts.gz file.
    `patterns`, for `train` and `test`, is a TSV or CSV file, or an array for each layer with a pattern a row.
    `keeps_traces` makes the synapses' Tr readable even where learning does not need it.
    Every array that is read is a copy, whose first axis is the datum. Calls let go of the GIL.
    """

    def __init__(
        self,
        model: Config,
        *,
        ndata: int | None = None,
        weights: _Path | None = None,
        patterns: _Path | Mapping[str, ArrayLike] | None = None,
        keeps_traces: bool = False,
        device: str = "auto",
        threads: int = 0,
        seed: int = 1337,
    ) -> None:
        if ndata == 0:
            raise ConfigError("ndata is 0, but must be at least 1; None takes the model's")
        setup = _setup(model, whole_number("ndata", ndata or 0), whole_number("seed", seed, 32))
        setup.keeps_traces = bool(keeps_traces)
        if weights is not None:
            setup.read_weights(weights)
        if isinstance(patterns, Mapping):
            for name, values in patterns.items():
                index, shape = setup.layer(name)
                setup.add_patterns(index, _unit_rows(name, tuple(shape), values))
        elif patterns is not None:
            setup.read_patterns(patterns)
        self._open(setup, device, threads)

    @classmethod
    def load(cls, checkpoint: _Path, *, device: str = "auto", threads: int = 0) -> "Network":
        """Goes on exactly where `save` or `warpfuse spike train` left off."""
        network = cls.__new__(cls)
        network._open(checkpoint, device, threads)
        return network

    def _open(self, start: _native.SpikeSetup | _Path, device: str, threads: int) -> None:
        self._native = _native.SpikeNetwork(
            _native.Device(str(device), whole_number("threads", threads)), start
        )
        layers, self._paths = self._native.structure()
        self._names = [name for name, _ in layers]
        self._shapes = [tuple(shape) for _, shape in layers]

    @property
    def device(self) -> str:
        return self._native.device()

    @property
    def ndata(self) -> int:
        return self._native.ndata()

    @property
    def model(self) -> dict[str, Any]:
        return dict(json.loads(self._native.model_json()))

    @property
    def layers(self) -> dict[str, tuple[int, ...]]:
        """Rows and columns of units; or of pools, and then of each pool's units."""
        return dict(zip(self._names, self._shapes, strict=True))

    @property
    def pathways(self) -> list[tuple[str, str]]:
        """The sender and the receiver of each."""
        return [(self._names[sender], self._names[receiver]) for sender, receiver in self._paths]

    @property
    def cycle(self) -> int:
        """How many of the present trial have run."""
        return self._native.cycle()

    def set_input(self, layer: str, values: ArrayLike) -> None:
        """For the next trial, or the rest of this one: one pattern for all data, or one for each."""
        index = self._native.layer_index(layer)
        self._native.set_input(index, _unit_rows(layer, self._shapes[index], values, self.ndata))

    def set_modulator(self, name: str, values: ArrayLike) -> None:
        """`values` must broadcast to the shape of `modulator(name)`."""
        array = self.modulator(name)
        given = _floats(name, values)
        try:
            array[...] = given
        except ValueError:
            raise ShapeError(f"{name} has the shape {array.shape}, not {given.shape}") from None
        self._native.set_modulators(_MODULATORS[name].start, array.reshape(self.ndata, -1))

    def step(self, cycles: int = 1) -> None:
        """Starts a trial if none is under way, and ends it after its last cycle."""
        self._native.step(whole_number("cycles", cycles))

    def run_trial(self) -> None:
        """The rest of this trial, or else the whole of the next."""
        self._native.run_trial()

    def learn(self) -> None:
        """After a trial. It is `compute_changes`, after which DWt can be read, and `apply_changes`."""
        self._native.learn()

    def compute_changes(self) -> None:
        self._native.compute_changes()

    def apply_changes(self) -> None:
        self._native.apply_changes()

    def reset_activity(self) -> None:
        """As if no cycle had ever run, but with what has been learned."""
        self._native.reset_activity()

    def neurons(self, layer: str, variable: str) -> Floats:
        """One of NEURON_VARIABLES, in the shape (ndata, *layer's shape)."""
        index = self._native.layer_index(layer)
        return self._by_datum(self._native.neuron_values(index, variable)).reshape(-1, *self._shapes[index])

    def layer(self, layer: str, variable: str) -> Floats:
        """One of POOL_VARIABLES for the layer as a whole, in the shape (ndata,)."""
        return self._by_datum(self._native.pool_values(self._native.layer_index(layer), variable))[:, 0]

    def pools(self, layer: str, variable: str) -> Floats:
        """One of POOL_VARIABLES, in the shape (ndata, rows of pools, columns of pools)."""
        index = self._native.layer_index(layer)
        if len(self._shapes[index]) != 4:
            raise ShapeError(f"{layer} has no pools; layer() reads it as a whole")
        values = self._by_datum(self._native.pool_values(index, variable))
        return values[:, 1:].reshape(-1, *self._shapes[index][:2])

    def synapses(
        self, sender: str, receiver: str, variable: str = "Wt", *, which: int | None = None
    ) -> Floats:
        """One of SYNAPSE_VARIABLES, in the shape (*receiver's, *sender's), with NaN for no synapse.

        Among several pathways between the two layers, `which` counts from 0.
        """
        ends = self._native.layer_index(sender), self._native.layer_index(receiver)
        paths = [index for index, path in enumerate(self._paths) if path == ends]
        if not paths:
            raise ConfigError(f"no pathway leads from {sender} to {receiver}")
        if which not in range(len(paths)) and (which is not None or len(paths) > 1):
            raise ConfigError(f"from {sender} to {receiver}, `which` must be from 0 to {len(paths) - 1}")
        path = paths[which or 0]
        values = _numpy(self._native.synapse_values(path, variable))
        first_synapses, senders = map(_numpy, self._native.connections(path))
        shapes = self._shapes[ends[1]], self._shapes[ends[0]]
        matrix = np.full([math.prod(shape) for shape in shapes], np.nan, np.float32)
        matrix[np.arange(len(matrix)).repeat(np.diff(first_synapses)), senders] = values
        return matrix.reshape(shapes[0] + shapes[1])

    def modulator(self, name: str) -> Floats:
        """One of MODULATORS, in the shape (ndata,), or with a second axis for drives and outcomes."""
        if name not in _MODULATORS:
            raise ConfigError(f"there is no modulator '{name}'; there are {', '.join(MODULATORS)}")
        values = self._by_datum(self._native.modulators())[:, _MODULATORS[name]]
        return (values[:, 0] if values.shape[1] == 1 else values).copy()

    def _by_datum(self, values: object) -> Floats:
        return _numpy(values).reshape(self.ndata, -1)

    @property
    def epochs(self) -> list[Epoch]:
        """All that `train` has completed."""
        return self._epochs_from(0)

    def _epochs_from(self, first: int) -> list[Epoch]:
        return [
            Epoch(number, dict(scores), mastered) for number, scores, mastered in self._native.epochs(first)
        ]

    def train(
        self, epochs: int = 100, *, stop_after: int = 1, on_epoch: Callable[[Epoch], object] | None = None
    ) -> list[Epoch]:
        """Up to so many more epochs of the model's task, which it returns.

        `stop_after` mastered epochs in a row end it, unless that is 0. After Ctrl-C, it can go on exactly.
        """
        epochs, stop_after = whole_number("epochs", epochs), whole_number("stop_after", stop_after)
        earlier = len(self.epochs)
        done: list[Epoch] = []
        streak = 0
        while len(done) < epochs and not 0 < stop_after <= streak:
            if not self._native.train_trial():
                continue
            done += self._epochs_from(earlier + len(done))
            streak = streak + 1 if done[-1].is_mastered else 0
            if on_epoch is not None:
                on_epoch(done[-1])
        return done

    def test(self, *, fresh: bool = False) -> Results:
        """One epoch on a copy, without learning. With `fresh`, activity is reset before each trial."""
        scores, patterns, layers = self._native.test(bool(fresh))
        ends = np.cumsum([math.prod(self._shapes[layer]) for layer in layers], dtype=int)

        def by_layer(outputs: object) -> dict[str, Floats]:
            parts = np.split(_numpy(outputs), ends)
            return {
                self._names[i]: part.reshape(self._shapes[i]) for i, part in zip(layers, parts, strict=False)
            }

        return Results(
            dict(scores),
            [
                PatternResult(os.fsdecode(name), dict(own), by_layer(outputs))
                for name, own, outputs in patterns
            ],
        )

    def save(self, path: _Path) -> None:
        """Between trials: a checkpoint, which the command reads too if its name ends in .safetensors."""
        self._native.save(path)

    def save_weights(self, path: _Path) -> None:
        """As emer/axon's .wts or .wts.gz."""
        self._native.save_weights(path)
