"""The calls that the benchmarks time. Each is checked against the same call on the CPU, in float32."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from warpfuse.torch.modules import Encoding, Module, Network, NetworkWithInputEncoding

_BATCHES = 8  # that take turns
_OUTPUT_LIMIT = 5e-3
# In fp16 a few ReLUs land on the other side of their kink, which wholly changes their share of a gradient.
_GRADIENT_LIMIT = 6e-2

Results = dict[str, Tensor]
Call = Callable[[nn.Module, Tensor, Tensor], Results]


def _forward(module: nn.Module, x: Tensor, d_y: Tensor) -> Results:
    with torch.no_grad():
        return {"output": module(x)}


def _forward_for_backward(module: nn.Module, x: Tensor, d_y: Tensor) -> Results:
    return {"output": module(x)}


def _forward_backward(module: nn.Module, x: Tensor, d_y: Tensor) -> Results:
    y = module(x)
    y.backward(d_y)
    return {"output": y}


def _input_gradient(module: nn.Module, x: Tensor, d_y: Tensor) -> Results:
    x = x.detach().requires_grad_()
    results = _forward_backward(module, x, d_y)
    assert x.grad is not None
    return results | {"input gradient": x.grad}


def _double_backward(module: nn.Module, x: Tensor, d_y: Tensor) -> Results:
    """As for an eikonal loss."""
    x = x.detach().requires_grad_()
    y = module(x)
    (slope,) = torch.autograd.grad(y, x, d_y, create_graph=True)
    slope.backward(x.detach(), inputs=list(module.parameters()))
    return {"output": y, "input gradient": slope}


class Workload:
    def __init__(self, module: nn.Module, n_inputs: int, batch: int, call: Call, in_graph: bool) -> None:
        self._module, self._call, self._params = module, call, list(module.parameters())
        dtype = self._params[0].dtype
        self._inputs = [torch.rand(batch, n_inputs, device="cuda", dtype=dtype) for _ in range(_BATCHES)]
        with torch.no_grad():
            self._d_outputs = [torch.randn_like(module(x)) / 256 for x in self._inputs]
        self._graphs: list[tuple[torch.cuda.CUDAGraph, Results]] = []
        if in_graph:
            self._record()
        self._turn, self._results = 0, Results()

    def run(self, call: int) -> None:
        self._turn = call % _BATCHES
        if self._graphs:
            graph, self._results = self._graphs[self._turn]
            graph.replay()
        else:
            self._results = self._step(self._turn)

    def verify(self) -> dict[str, tuple[float, float]]:
        """The relative error and its limit, for all that the latest call left behind."""
        twin = copy.deepcopy(self._module).to("cpu", torch.float32)
        twin.zero_grad()
        expected = self._call(
            twin, self._inputs[self._turn].cpu().float(), self._d_outputs[self._turn].cpu().float()
        )
        expected |= _gradients(list(twin.parameters()))
        checks = {}
        for what, truth in expected.items():
            error = (
                self._results[what].detach().cpu().double() - truth.detach()
            ).norm() / truth.detach().double().norm()
            checks[what] = float(error), _OUTPUT_LIMIT if what == "output" else _GRADIENT_LIMIT
        return checks

    def _step(self, turn: int) -> Results:
        for params in self._params:
            params.grad = None
        return self._call(self._module, self._inputs[turn], self._d_outputs[turn]) | _gradients(self._params)

    def _record(self) -> None:
        stream = torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            self._step(0)
        for turn in range(_BATCHES):
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=stream):
                self._graphs.append((graph, self._step(turn)))


def _gradients(params: Sequence[Tensor]) -> Results:
    return {f"gradient {i}": each.grad for i, each in enumerate(params) if each.grad is not None}


def _lively(module: Module) -> Module:
    """Gives the tables the size that training does, and keeps each layer's values near 1."""
    with torch.no_grad():
        for name, values in module.weights().items():
            bound = 1 if name.startswith("grids") else (6 / values.shape[1]) ** 0.5
            values.copy_(values.uniform_(-bound, bound).half())
    return module


def _plain_pytorch() -> nn.Module:
    """The network of oneblob64 in fp16. It is handed its features, and so does less."""
    layers = [each for cols in (128, 64, 64, 64, 64) for each in (nn.Linear(cols, 64, bias=False), nn.ReLU())]
    return nn.Sequential(*layers, nn.Linear(64, 16, bias=False)).to("cuda", torch.float16)


_GRID = {"otype": "HashGrid", "log2_hashmap_size": 19, "per_level_scale": 1.4473}
_BLOBS = {"otype": "OneBlob", "n_bins": 64}
# Each has its number of inputs.
_MODULES: dict[str, tuple[int, Callable[[], nn.Module]]] = {
    "nerf": (
        3,
        lambda: _lively(NetworkWithInputEncoding(3, 4, _GRID, {"n_neurons": 64, "n_hidden_layers": 2})),
    ),
    "oneblob64": (
        2,
        lambda: _lively(NetworkWithInputEncoding(2, 3, _BLOBS, {"n_neurons": 64, "n_hidden_layers": 5})),
    ),
    "grid": (3, lambda: _lively(Encoding(3, _GRID))),
    "grid-fp32": (3, lambda: _lively(Encoding(3, _GRID, dtype=torch.float32))),
    "network": (63, lambda: _lively(Network(63, 3, {"n_neurons": 64, "n_hidden_layers": 2}))),
    "plain-pytorch": (128, _plain_pytorch),
    "one-product": (2, lambda: nn.Linear(2, 3, bias=False, device="cuda")),
}
_CALLS: dict[str, Call] = {
    "forward": _forward,
    "forward-for-backward": _forward_for_backward,
    "forward-backward": _forward_backward,
    "input-gradient": _input_gradient,
    "double-backward": _double_backward,
}


@dataclass(frozen=True)
class Benchmark:
    name: str
    batch: int
    times_host: bool
    is_threaded: bool
    """Whether autograd hands the backward pass to a thread of its own, as it does by default."""
    prepare: Callable[[], Workload]


def _benchmark(model: str, call: str, log2_batch: int, variant: str = "") -> Benchmark:
    def prepare() -> Workload:
        n_inputs, make = _MODULES[model]
        return Workload(make(), n_inputs, 2**log2_batch, _CALLS[call], in_graph=variant == "-graph")

    name = f"torch/{model}/{call}{variant}/2^{log2_batch}"
    return Benchmark(name, 2**log2_batch, "-host" in variant, "-threaded" in variant, prepare)


_large = partial(_benchmark, log2_batch=18)
BENCHMARKS = [
    *(
        _large(model, call)
        for model in ("nerf", "oneblob64", "grid", "grid-fp32", "network")
        for call in ("forward", "forward-backward", "input-gradient", "double-backward")
    ),
    *(
        _large(model, "forward-backward", variant="-graph")
        for model in ("nerf", "oneblob64", "grid", "network", "plain-pytorch")
    ),
    *(_large(model, "forward-backward", variant="-threaded") for model in ("nerf", "oneblob64", "grid")),
    *(_benchmark("one-product", "forward-backward", 8, variant) for variant in ("-host", "-threaded-host")),
    *(
        _benchmark(model, call, 8, "-host")
        for model in ("nerf", "oneblob64", "grid")
        for call in ("forward", "forward-for-backward", "forward-backward")
    ),
]
