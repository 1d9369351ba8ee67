"""Models and their trainers, for the arrays of any library that speaks DLPack."""

import json
import os
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpfuse import _native
from warpfuse._config import Config, read_config, whole_number
from warpfuse._dlpack import A, Array, from_dlpack, require_array, to_dlpack
from warpfuse.errors import ConfigError, DtypeError, ShapeError


class Model:
    """An input encoding followed by a multilayer perceptron, with its parameters, on one device.

    `config` is tiny-cuda-nn's, as a dict or the path of a JSON file. `device` is "auto", "cpu", "cuda" or
    "cuda:N". Arrays are float32 with one sample a row, have any strides, and live on that device. Results
    belong to the input's library. A call is done when it returns, and other threads run meanwhile.
    """

    def __init__(
        self,
        config: Config,
        n_inputs: int,
        n_outputs: int,
        *,
        device: str = "auto",
        threads: int = 0,
        seed: int = 1337,
    ) -> None:
        self._open(device, threads)
        widths = whole_number("n_inputs", n_inputs), whole_number("n_outputs", n_outputs)
        self._native = _native.Model(
            self._device, read_config(config), *widths, whole_number("seed", seed, 32)
        )

    def _open(self, device: str, threads: int) -> None:
        self._device = _native.Device(str(device), whole_number("threads", threads))
        self._stream = _native.Stream(self._device)

    @property
    def device(self) -> str:
        return self._device.id

    @property
    def config(self) -> dict[str, Any]:
        """With every setting spelt out."""
        return dict(json.loads(self._native.config))

    @property
    def n_inputs(self) -> int:
        return self._native.n_inputs

    @property
    def n_outputs(self) -> int:
        return self._native.n_outputs

    @property
    def params(self) -> NDArray[np.float32]:
        """A copy, in tiny-cuda-nn's flat order. Assign to this to change them."""
        params = np.from_dlpack(self._native.params(self._stream.handle, False))
        params.flags.writeable = False
        return cast(NDArray[np.float32], params)

    @params.setter
    def params(self, values: ArrayLike) -> None:
        self._native.set_params(self._stream.handle, False, np.ascontiguousarray(values, np.float32).ravel())
        self._stream.synchronize()

    def infer(self, input: A, out: A | None = None) -> A:
        """Uses the optimizer's average of the parameters, if it keeps one. `out` saves an allocation."""
        view = self._view("input", input)
        if out is None:
            result = self._empty_for(input, self.n_outputs)
        elif isinstance(out, np.ndarray) and not out.flags.writeable:
            raise DtypeError("out is read-only")
        self._native.infer(self._stream.handle, view, result if out is None else self._view("out", out))
        self._stream.synchronize()
        return from_dlpack(input, result) if out is None else out

    __call__ = infer

    def backward(self, input: A, d_output: Array) -> tuple[A, A]:
        """The gradients of sum(output * d_output) by the parameters and by the input."""
        views = self._view("input", input), self._view("d_output", d_output)
        d_params = _native.empty(self._device, [self._native.n_params])
        d_input = self._empty_for(input, self.n_inputs)
        self._native.backward(self._stream.handle, *views, d_params, d_input)
        self._stream.synchronize()
        return from_dlpack(input, d_params), from_dlpack(input, d_input)

    def save(self, path: str | os.PathLike[str], trainer: "Trainer | None" = None) -> None:
        """Writes a file for `load` and the command. With `trainer`, training can resume from it exactly."""
        if trainer is not None and trainer.model is not self:
            raise ConfigError("the trainer belongs to another model")
        self._native.save(self._stream.handle, path, trainer._native if trainer else None)

    def __repr__(self) -> str:
        return f"<warpfuse.Model from {self.n_inputs} to {self.n_outputs} on {self._device.description}>"

    def _view(self, name: str, array: Array) -> object:
        """Has our stream wait for whatever is still writing `array`."""
        require_array(name, array)
        if isinstance(array, np.ndarray):
            if array.dtype != np.float32:
                raise DtypeError(f"{name} is {array.dtype}, but must be float32")
            if not array.flags.aligned:
                raise ShapeError(f"{name} is not aligned to its 4-byte elements; pass a copy")
            return array
        return to_dlpack(array, self._stream.handle)

    def _empty_for(self, input: Array, cols: int) -> object:
        return _native.empty(self._device, [input.shape[0] if len(input.shape) == 2 else 0, cols])


class Trainer:
    """Trains a model by the loss and the optimizer of its config."""

    def __init__(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise ConfigError(
                f"this Trainer needs a Model, not {type(model).__name__}; modules have warpfuse.torch.Trainer"
            )
        self.model = model
        self._native = _native.Trainer(model._native)

    def step(self, input: Array, target: Array, pdf: Array | None = None) -> float:
        """Returns the batch's mean loss before the step. `pdf`, of the target's shape, divides its terms."""
        model, stream = self.model, self.model._stream.handle
        weights = None if pdf is None else model._view("pdf", pdf)
        self._native.step(stream, model._view("input", input), model._view("target", target), weights)
        return self._native.loss(stream)

    @property
    def steps(self) -> int:
        return self._native.steps(self.model._stream.handle)

    @property
    def learning_rate(self) -> float:
        return self._native.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._native.learning_rate = float(rate)


@dataclass(frozen=True)
class SavedModel:
    model: Model
    trainer: Trainer | None
    """Set if the model was saved with its trainer."""
    input_scaling: list[tuple[float, float]]
    """Empty, or each column's (offset, scale): the data is offset + scale * what the model takes."""
    output_scaling: list[tuple[float, float]]
    """Likewise for what the model gives."""


def info() -> dict[str, str]:
    """What `warpfuse info` prints: the version, CPU, driver, GPUs, kernel compiler and cache."""
    return dict(_native.system_facts())


def load(path: str | os.PathLike[str], *, device: str = "auto", threads: int = 0) -> SavedModel:
    """Reads what `Model.save` or `warpfuse field fit` wrote."""
    model = Model.__new__(Model)
    model._open(device, threads)
    model._native, state, input_scaling, output_scaling = _native.Model.load(model._stream, path)
    trainer = None
    if state is not None:
        trainer = Trainer(model)
        trainer._native.set_state(model._stream.handle, state)
    model._stream.synchronize()
    return SavedModel(model, trainer, input_scaling, output_scaling)
