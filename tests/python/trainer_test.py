"""The fused Trainer of the modules."""

import copy
import io
import pickle

import pytest
import torch
from subjects import distance, make, points, smooth_target

import warpfuse
import warpfuse.torch as tcnn

L2 = {"otype": "L2"}
ADAM = {"otype": "Adam", "learning_rate": 1e-2}
EMA = {"otype": "Ema", "decay": 0.9, "nested": ADAM}


def batch(device, rows=1000):
    x = points(rows, device)
    return x, smooth_target(x)


def test_a_step_is_autograds(device):
    module, (x, target) = make("field", device), batch(device)
    loss = torch.nn.functional.mse_loss(module(x).float(), target)
    (gradient,) = torch.autograd.grad(loss, module.params)
    before = module.params.detach().clone()

    trainer = tcnn.Trainer(module, L2, {"otype": "SGD", "learning_rate": 1, "l2_reg": 0})
    trainer.learning_rate = 0.5
    assert distance(trainer.step(x.view(10, 100, 3), target.view(10, 100, 2).double()), loss) < 2e-3
    assert distance(before - module.params, 0.5 * gradient) < 5e-3
    assert module.params.grad is None


def test_learns_and_keeps_each_steps_loss(device):
    module = make("field", device)
    trainer = tcnn.Trainer(module, L2, EMA)
    losses = [trainer.step(*batch(device)) for _ in range(200)]
    assert losses[-1] < 0.02 * losses[0]
    assert 1e-4 < distance(trainer.inference_params(), module.params) < 0.1
    x, target = batch(device)
    assert (module(x) - target).square().mean() < 0.02 * losses[0]


def test_sees_outside_writes_and_reports_its_own(device):
    module, (x, target) = make("field", device), batch(device)
    trainer = tcnn.Trainer(module, L2)
    stale = module(x)
    module.params.data.zero_()
    assert distance(trainer.step(x, target), target.square().mean()) < 1e-5
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.sum().backward()


def through_state_dicts(trainer):
    file = io.BytesIO()
    torch.save([trainer.module.state_dict(), trainer.state_dict()], file)
    resumed = tcnn.Trainer(make("field", trainer.module.params.device), L2, EMA)
    for owner, state in zip((resumed.module, resumed), torch.load(io.BytesIO(file.getvalue())), strict=True):
        owner.load_state_dict(state)
    return resumed


def after_moving(trainer):
    moved = copy.deepcopy(trainer)
    device = moved.module.params.device
    moved.module.double().cpu().float()
    assert moved.gradient.device.type == "cpu"
    moved.module.to(device)
    return moved


def in_shared_memory(trainer):
    twin = copy.deepcopy(trainer)
    assert not twin.gradient.any()  # which sets it to work on the old memory
    twin.module.share_memory()
    return twin


def inside_its_module(trainer):
    trainer.module.trainer = trainer
    return pickle.loads(pickle.dumps(trainer.module)).trainer


@pytest.mark.parametrize("resume", [through_state_dicts, inside_its_module, after_moving, in_shared_memory])
def test_resumes(device, resume):
    trainer, examples = tcnn.Trainer(make("field", device), L2, EMA), batch(device)
    for _ in range(5):
        trainer.step(*examples)
    resumed = resume(trainer)
    for each in (trainer, resumed, trainer, resumed):
        each.step(*examples)
    limit = 0 if device == "cpu" else 1e-4
    assert distance(resumed.module.params, trainer.module.params) <= limit
    assert distance(resumed.inference_params(), trainer.inference_params()) <= limit


def test_steps_inside_a_compiled_function(device):
    trainer, (x, target) = tcnn.Trainer(make("field", device), L2), batch(device)
    expected = copy.deepcopy(trainer).step(x, 2 * target)
    step = torch.compile(lambda: trainer.step(x, 2 * target), backend="eager")
    assert distance(step(), expected) < 1e-5


def test_steps_in_a_cuda_graph(gpu):
    eager, examples = tcnn.Trainer(make("field", gpu), L2, ADAM), batch(gpu)
    recorded = copy.deepcopy(eager)
    eager.step(*examples), recorded.step(*examples)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = recorded.step(*examples)
    for _ in range(10):
        graph.replay()
        assert distance(loss, eager.step(*examples)) < 1e-2


def test_wrong_use_is_named(device):
    trainer, (x, target) = tcnn.Trainer(make("field", device)), batch(device, 10)
    with pytest.raises(warpfuse.ShapeError, match=r"target has shape \(9, 2\), but the input has \(10, 3\)"):
        trainer.step(x, target[1:])
    with pytest.raises(warpfuse.ShapeError, match=r"pdf has shape \(10, 3\)"):
        trainer.step(x, target, x)
    with pytest.raises(warpfuse.ConfigError, match="not Encoding"):
        tcnn.Trainer(make("grid", device))
    with pytest.raises(warpfuse.ConfigError, match="Shampoo"):
        tcnn.Trainer(trainer.module, optimizer={"otype": "Shampoo"})
    with pytest.raises(warpfuse.ShapeError, match="inference_params"):
        tcnn.Trainer(trainer.module, optimizer=EMA).load_state_dict(trainer.state_dict())
    computed = make("field", device)
    torch.nn.utils.parametrize.register_parametrization(computed, "params", torch.nn.Tanh())
    with pytest.raises(warpfuse.ConfigError, match="computed from others"):
        tcnn.Trainer(computed)
    trainer.module.half()
    with pytest.raises(warpfuse.DtypeError, match="float16"):
        trainer.step(x, target)
