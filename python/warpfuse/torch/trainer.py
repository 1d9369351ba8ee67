"""The whole training step in one call."""

import json
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch._compile import _disable_dynamo  # torch.compiler.disable would add a second to the import

from warpfuse import _native
from warpfuse._config import Settings, read_config
from warpfuse.errors import ConfigError, DtypeError, ShapeError
from warpfuse.torch._launch import current_stream, in_memory, native_device, view
from warpfuse.torch._spec import Spec
from warpfuse.torch.modules import Module, as_rows

_AVERAGE = "inference_params"


class _Engine:
    """The library's model and trainer, at work on one tensor of parameters."""

    def __init__(self, spec: Spec, params: Tensor) -> None:
        if not isinstance(params, torch.nn.Parameter):
            raise ConfigError("the module's params are computed from others, which only autograd can train")
        if params.dtype != torch.float32:
            raise DtypeError(f"the module's params are {params.dtype}, but a Trainer needs torch.float32")
        place = params.device

        def allocate(n_bytes: int) -> object:
            memory = torch.empty(n_bytes, dtype=torch.uint8, device=place)
            if memory.is_cuda:  # the library may fill it on another stream than its last owner's
                torch.cuda.current_stream(place).synchronize()
            return view(memory)

        assert spec.n_outputs is not None
        device = native_device(place, 0 if params.is_cuda else torch.get_num_threads()).with_allocator(
            allocate
        )
        config = json.dumps(spec.config | {"deterministic": torch.are_deterministic_algorithms_enabled()})
        self.params = params.detach()
        self.address = params.data_ptr()  # share_memory_() moves the memory under both tensors
        self.model = _native.Model.in_place(
            device, current_stream(params), config, spec.n_inputs, spec.n_outputs, view(self.params)
        )
        self.trainer = _native.Trainer(self.model)
        self.loss = torch.from_dlpack(self.trainer.device_loss())
        self.gradient = torch.from_dlpack(self.trainer.gradient())

    def stream(self) -> int:
        return current_stream(self.params)

    def state(self) -> dict[str, Tensor]:
        arrays = self.trainer.state(self.stream())
        if self.model.has_inference_params:
            arrays[_AVERAGE] = self.model.params(self.stream(), True)
        return {name: torch.from_dlpack(array) for name, array in arrays.items()}

    def set_state(self, state: Mapping[str, Tensor]) -> None:
        arrays = {name: tensor.detach().cpu().flatten().contiguous() for name, tensor in state.items()}
        average = arrays.pop(_AVERAGE, None) if self.model.has_inference_params else None
        if self.model.has_inference_params and (average is None or average.shape != self.params.shape):
            raise ShapeError(
                f"the state must have '{_AVERAGE}' of {len(self.params)} values, for the optimizer's average"
            )
        self.trainer.set_state(self.stream(), arrays)
        if average is not None:
            self.model.set_params(self.stream(), True, average)


class Trainer:
    """Trains a module's `params` in place, with the forward pass, loss, backward pass and optimizer fused.

    `loss` and `optimizer` are the sections of a tiny-cuda-nn config, by default RelativeL2 and Adam. Autograd
    plays no part, so `params.grad` stays as it is. Use a trainer on one stream at a time.
    """

    def __init__(
        self, module: Module, loss: Settings | None = None, optimizer: Settings | None = None
    ) -> None:
        if not isinstance(module, Module) or Spec.parse(module._spec).n_outputs is None:
            raise ConfigError(
                f"a Trainer needs a Network or a NetworkWithInputEncoding, not {type(module).__name__}"
            )
        spec = Spec.parse(module._spec)
        config = read_config(spec.config | {"loss": loss or {}, "optimizer": optimizer or {}})
        self.module = module
        self._spec = spec.with_settings(**json.loads(config))
        self._engine: _Engine | dict[str, Tensor] = _Engine(self._spec, module.params)
        """Or, until its first use after unpickling, its state."""

    @_disable_dynamo
    def step(self, input: Tensor, target: Tensor, pdf: Tensor | None = None) -> Tensor:
        """Returns the batch's mean loss before the step, without waiting for it.

        `pdf`, of the target's shape, divides each term of the loss. An empty batch changes nothing.
        """
        engine = self._current_engine()
        engine.trainer.step(*self._batch(engine, input, target, pdf))
        return self._after_update(engine)

    @_disable_dynamo
    def accumulate(self, input: Tensor, target: Tensor, pdf: Tensor | None = None) -> None:
        """Adds the gradient of this batch's mean loss to `gradient`."""
        engine = self._current_engine()
        engine.trainer.accumulate(*self._batch(engine, input, target, pdf))

    @_disable_dynamo
    def update(self) -> Tensor:
        """Steps along `gradient`, clears it, and returns the sum of the losses behind it."""
        engine = self._current_engine()
        engine.trainer.update(engine.stream())
        return self._after_update(engine)

    @property
    def gradient(self) -> Tensor:
        """The trainer's own, to clip or all-reduce in place between accumulate() and update()."""
        return self._current_engine().gradient

    @property
    def learning_rate(self) -> float:
        return self._current_engine().trainer.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float) -> None:
        self._current_engine().trainer.learning_rate = float(rate)

    def inference_params(self) -> Tensor:
        """A copy on the CPU of the optimizer's average of the parameters, or of them if it keeps none."""
        engine = self._current_engine()
        return torch.from_dlpack(engine.model.params(engine.stream(), True))

    def state_dict(self) -> dict[str, Tensor]:
        """With the module's own, all that training needs to resume exactly."""
        return self._engine.state() if isinstance(self._engine, _Engine) else dict(self._engine)

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        self._current_engine().set_state(state)

    def __getstate__(self) -> dict[str, Any]:
        return {"module": self.module, "spec": self._spec.text(), "state": self.state_dict()}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        self.module, self._spec = pickled["module"], Spec.parse(pickled["spec"])
        self._engine = pickled["state"]  # a module that holds this trainer has no params yet

    def _current_engine(self) -> _Engine:
        """Follows the parameters if the module has moved."""
        params = self.module.params
        if not isinstance(self._engine, _Engine) or params.data_ptr() != self._engine.address:
            engine = _Engine(self._spec, params)
            engine.set_state(self.state_dict())
            self._engine = engine
        return self._engine

    def _batch(
        self, engine: _Engine, input: Tensor, target: Tensor, pdf: Tensor | None
    ) -> tuple[int, object, object, object]:
        def rows(name: str, tensor: Tensor, cols: int) -> object:
            matrix = as_rows(name, tensor, cols, engine.params.device)
            if tensor.shape[:-1] != input.shape[:-1]:
                raise ShapeError(
                    f"{name} has shape {tuple(tensor.shape)}, but the input has {tuple(input.shape)}"
                )
            return view(in_memory(matrix).float())

        n_inputs, n_outputs, stream = self.module.n_input_dims, self.module.n_output_dims, engine.stream()
        views = rows("the input", input, n_inputs), rows("the target", target, n_outputs)
        weights = None if pdf is None else rows("the pdf", pdf, n_outputs)
        engine.model.params_changed(stream)  # writes through `.data` leave no trace, so any may have happened
        return stream, *views, weights

    def _after_update(self, engine: _Engine) -> Tensor:
        torch.autograd.graph.increment_version(self.module.params)
        return engine.loss.clone()
