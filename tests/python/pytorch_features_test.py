"""The modules under PyTorch's machinery for speed and scale."""

import copy
import gc
import os
from pathlib import Path

import pytest
import torch
from subjects import MAKERS, distance, make, points, smooth_target
from torch.autograd import grad
from torch.utils.checkpoint import checkpoint

import warpfuse.torch as tcnn


class Client(torch.nn.Module):
    """A grid that feeds PyTorch's own layer, beside a fused field."""

    def __init__(self, device):
        super().__init__()
        self.grid, self.field = make("grid", device), make("field", device)
        self.linear = torch.nn.Linear(self.grid.n_output_dims, 2, device=device)

    def forward(self, x):
        return self.linear(self.grid(x).float()) + self.field(x)


def output_and_gradients(function, client, x):
    x = x.detach().requires_grad_()
    y = function(x)
    return y, *grad(y.square().sum(), (x, *client.parameters()))


def assert_same(function, client, x):
    for ours, eager in zip(
        *(output_and_gradients(each, client, x) for each in (function, client)), strict=True
    ):
        assert distance(ours, eager) < 2e-3


def test_compiles_as_one_graph_for_every_batch_size(device):
    client = Client(device)
    compiled = torch.compile(client, fullgraph=True, dynamic=True)
    assert_same(compiled, client, points(100, device))
    with torch._dynamo.config.patch(error_on_recompile=True):
        assert_same(compiled, client, points(333, device))
    for shape in [(25001, 3), (4, 5, 3)]:
        assert_same(compiled, client, torch.rand(shape, device=device))
    with torch.no_grad():
        x = points(77, device)
        assert distance(compiled(x), client(x)) < 2e-3


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["export", "jit"])
def test_tracers_record_the_call_and_not_its_result(device, tracer):
    if tracer == "jit" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch no longer has torch.jit.trace")
    client, x = Client(device), points(10, device)
    traced = []
    for mode in (torch.no_grad, torch.enable_grad):
        with mode():
            traced.append(
                torch.jit.trace(client, x) if tracer == "jit" else torch.export.export(client, (x,)).module()
            )
    for each in traced:
        x = points(10, device)
        assert distance(each(x), client(x)) < 1e-6


def test_the_operators_keep_pytorchs_rules(device):
    module = make("field", device)
    arguments = points(40, device).requires_grad_(), module.params, module._spec, module.dtype, True
    checks = ("test_schema", "test_autograd_registration", "test_faketensor")
    assert set(torch.library.opcheck(torch.ops.warpfuse.forward, arguments, test_utils=checks).values()) == {
        "SUCCESS"
    }


def test_activation_checkpoints(device):
    client = Client(device)
    assert_same(lambda x: checkpoint(client, x, use_reentrant=False), client, points(100, device))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_learns_under_autocast_and_a_scaler_that_starts_too_high(device, dtype):
    client, x = Client(device), points(2000, device)
    optimizer = torch.optim.Adam(client.parameters(), 1e-2)
    scaler = torch.amp.GradScaler(device, init_scale=2.0**40)
    losses = []
    for _ in range(100):
        with torch.autocast(device, dtype):
            losses.append(torch.nn.functional.mse_loss(client(x), smooth_target(x)))
        optimizer.zero_grad()
        scaler.scale(losses[-1]).backward()
        scaler.step(optimizer)
        scaler.update()
    assert losses[-1] < 0.05 * losses[0]
    assert scaler.get_scale() < 2.0**40 or (device, dtype) == ("cpu", torch.bfloat16)


@pytest.mark.parametrize("name", ["field", "network", "grid", "mixed", "planes"])
@pytest.mark.parametrize("rows", [100, 25001])
def test_one_overflow_reaches_both_gradients(device, name, rows):
    """That is how a GradScaler learns of it."""
    module, x = make(name, device), points(rows, device).requires_grad_()
    y = module(x)
    d_y = torch.ones_like(y)
    d_y[7, -1] = torch.inf
    assert not any(each.isfinite().all() for each in grad(y, (x, module.params), d_y))


def test_follows_the_current_stream(gpu):
    module, x = make("field", gpu), points(25001, gpu)
    expected = output_and_gradients(module, module, x)
    late = torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        found = output_and_gradients(module, module, late.copy_(x))
    torch.cuda.synchronize()
    assert all(distance(ours, truth) < 1e-5 for ours, truth in zip(found, expected, strict=True))


def test_a_cuda_graph_replays_a_whole_step(gpu):
    def stepper(client):
        optimizer = torch.optim.SGD(client.parameters(), 0.1)

        def step():
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(client(x), smooth_target(x)).backward()
            optimizer.step()

        return step

    x, recorded = points(25001, gpu), Client(gpu)
    eager = copy.deepcopy(recorded)
    stepper(copy.deepcopy(recorded))()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        stepper(recorded)()
    tcnn.free_temporary_memory()
    start = eager.field.params.clone()
    for _ in range(5):
        x.copy_(points(len(x), gpu))
        graph.replay()
        stepper(eager)()
    assert distance(recorded.field.params - start, eager.field.params - start) < 1e-2


def test_all_memory_is_pytorchs_and_goes_back(gpu):
    def work():
        for name in ("field", "grid"):
            make(name, gpu)(points(2**20, gpu)).sum().backward()
        tcnn.Trainer(make("field", gpu)).step(points(2**20, gpu), torch.zeros(2**20, 2, device=gpu))

    def state():
        tcnn.free_temporary_memory()
        return torch.cuda.memory_allocated()

    before = state()
    torch.cuda.reset_peak_memory_stats()
    work()
    assert torch.cuda.max_memory_allocated() - before > 2**20 * (12 + 32 + 32)  # inputs, features and deltas
    assert state() == before


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_memory_stays_flat_over_10000_steps(device):
    module = make("field", device)
    optimizer, trainer = torch.optim.SGD(module.parameters(), 1e-3), tcnn.Trainer(module)
    x = points(30000 if device == "cuda" else 1000, device)
    target = smooth_target(x)

    def run(batches):
        for step, rows in enumerate(batches):
            optimizer.zero_grad()
            (module(x[:rows]) - target[:rows]).square().mean().backward()
            optimizer.step()
            if step % 10 == 0:
                trainer.step(x[:rows], target[:rows])
        gc.collect()
        on_gpu = (torch.cuda.memory_allocated(), torch.cuda.memory_reserved()) if device == "cuda" else (0, 0)
        return resident_bytes(), *on_gpu

    # PyTorch loads other kernels for other sizes, so the first steps have sizes of every magnitude.
    host, allocated, reserved = run((len(x) ** torch.rand(1000)).long().tolist() + [len(x)] * 10)
    later = run(torch.randint(1, len(x), (10000,)).tolist())
    assert later[0] - host < 2**21
    assert later[1] == allocated
    assert later[2] - reserved <= 2**22


def train(model, x):
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(5):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(x), smooth_target(x)).backward()
        optimizer.step()


def train_as_rank(rank, folder, device):
    torch.distributed.init_process_group("gloo", f"file://{folder}/meeting", world_size=2, rank=rank)
    torch.set_num_threads(1)
    client, x = torch.load(folder / "start", weights_only=False)
    train(torch.nn.parallel.DistributedDataParallel(client.to(device)), x.chunk(2)[rank])
    torch.save(client.state_dict(), folder / f"rank{rank}")
    torch.distributed.destroy_process_group()


def test_two_ranks_train_as_one_process(device, tmp_path):
    client, x = Client(device), points(1000, device)
    client.waves = MAKERS["waves"](device=device)  # it has a `params`, of no values
    client.register_forward_pre_hook(pass_through_waves)
    start = copy.deepcopy(client.state_dict())
    torch.save((client, x), tmp_path / "start")
    torch.multiprocessing.spawn(train_as_rank, (tmp_path, device), nprocs=2)
    train(client, x)
    ranks = [torch.load(tmp_path / f"rank{rank}") for rank in (0, 1)]
    for name, trained in client.state_dict().items():
        assert torch.equal(ranks[0][name], ranks[1][name])
        assert distance(ranks[0][name] - start[name], trained - start[name]) < (
            1e-2 if device == "cuda" else 1e-4
        )


def pass_through_waves(client, inputs):
    return client.waves(*inputs)[:, ::4].float().abs()
