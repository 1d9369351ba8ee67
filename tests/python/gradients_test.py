"""Outputs and their first and second derivatives, against float64."""

import pytest
import reference
import torch
from subjects import GRID, MAKERS, SMOOTH, distance, make, points
from torch.autograd import forward_ad, grad, gradcheck, gradgradcheck
from torch.func import functional_call

import warpfuse.torch as tcnn

# A few roundings of each type. In fp32 a grid's position within its cell costs some more.
LIMITS = {torch.float16: 5e-3, torch.bfloat16: 4e-2, torch.float32: 2e-5}
NAMES = ["output", "d_x", "d_params", "second by x", "second by params", "second by d_y"]


def derivatives(function, x, params, d_y, dd_x, dd_params):
    x, params, d_y = leaves = [each.detach().requires_grad_() for each in (x, params, d_y)]
    y = function(x, params)
    d_x, d_params = grad(y, (x, params), d_y.to(y.dtype), create_graph=True, materialize_grads=True)
    total = (d_x * dd_x).sum() + (0 if dd_params is None else (d_params * dd_params).sum())
    return y, d_x, d_params, *grad(total, leaves, materialize_grads=True)


def as_function(module):
    return lambda x, params: functional_call(module, {"params": params}, x)


def check(module, x, limit, along_params=False):
    d_y = torch.randn(len(x), module.n_output_dims).bfloat16().float()
    dd_params = torch.randn(module.params.shape) if along_params else None
    given = [x, module.params, d_y, torch.randn(x.shape).bfloat16().float(), dd_params]
    actual = derivatives(
        as_function(module), *(each if each is None else each.to(x.device) for each in given)
    )
    expected = derivatives(
        lambda *inputs: reference.evaluate(module, *inputs),
        *(each if each is None else each.cpu().double() for each in given),
    )
    assert actual[0].dtype == module.dtype
    assert actual[1].dtype == x.dtype
    for name, ours, truth in zip(NAMES, actual, expected, strict=True):
        assert distance(ours, truth) <= limit, name


def poison_free_memory(device):
    """What the allocator hands out next then holds NaNs."""
    blocks = [torch.full((size,), torch.nan, device=device) for size in [2**17] * 16 + [2**22] * 4]
    del blocks


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("dtype", [None, torch.float32])
def test_matches_float64(device, name, dtype):
    module = make(name, device, dtype=dtype)
    for rows in (17, 1000, 25001):
        poison_free_memory(device)
        check(module, points(rows, device), LIMITS[module.dtype])


@pytest.mark.parametrize("name", ["field", "network", "grid"])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_takes_and_gives_16_bits(device, name, dtype):
    module = make(name, device, dtype=dtype)
    check(module, points(1001, device).to(dtype), LIMITS[dtype])


@pytest.mark.parametrize("name", ["field", "grid"])
def test_the_outputs_type_may_differ_from_the_precision(device, name):
    module = make(name, device, output_dtype=torch.float32)
    assert module.dtype == torch.float32
    check(module, points(1001, device).double(), LIMITS[torch.float16])


@pytest.mark.parametrize("name", ["field", "network", "grid", "mixed", "planes"])
def test_differentiates_the_parameters_gradient(device, name):
    check(
        make(name, device, dtype=torch.float32), points(200, device), LIMITS[torch.float32], along_params=True
    )


@pytest.mark.parametrize(
    "activation",
    ["None", "ReLU", "LeakyReLU", "SiLU", "Sigmoid", "Tanh", "Sine", "Exponential", "Softplus", "Squareplus"],
)
def test_both_ways_to_second_derivatives_agree(activation):
    """The kernels move x and PyTorch's operations move params, and a Hessian is symmetric."""
    network = SMOOTH | {"activation": activation, "n_hidden_layers": 1, "output_activation": "SiLU"}
    module = tcnn.NetworkWithInputEncoding(
        3, 2, {"otype": "SphericalHarmonics", "degree": 3}, network, device="cpu"
    )
    x = points(50, "cpu").requires_grad_()
    along_x, along_params = torch.randn_like(x), torch.randn_like(module.params)
    d_x, d_params = grad(module(x).sum(), (x, module.params), create_graph=True)
    one_way = grad(d_x, module.params, along_x, retain_graph=True)[0] @ along_params
    other_way = (grad(d_params, x, along_params)[0] * along_x).sum()
    assert float(one_way) == pytest.approx(float(other_way), rel=1e-4)


@pytest.mark.filterwarnings("ignore:Input #. requires gradient and is not a double")
@pytest.mark.parametrize("name", ["field", "network", "planes"])
def test_gradcheck_and_gradgradcheck(device, name):
    module = make(name, device, dtype=torch.float32)
    # These stay within their cells, at whose edges Smoothstep's curvature jumps.
    x = torch.tensor([[0.31, 0.54, 0.93], [0.66, 0.08, 0.41]], device=device, requires_grad=True)
    options = {"eps": 2**-10, "atol": 2e-3, "rtol": 1e-2, "nondet_tol": 1e-5}
    for passes in (gradcheck, gradgradcheck):
        assert passes(module, x, **options)
        assert passes(as_function(module), (x, module.params), fast_mode=name != "planes", **options)


def test_gradients_that_autograd_keeps_lazily(device):
    module, x = make("field", device, output_dtype=torch.float32), points(50, device).requires_grad_()

    def eikonal_gradient(magnitude):
        (slope,) = grad(magnitude(module(x)).sum(), x, create_graph=True)
        return grad(slope.square().sum(), module.params)[0]

    assert distance(eikonal_gradient(torch.abs), eikonal_gradient(lambda y: y * y.detach().sign())) < 1e-5
    negated = torch.complex(x, -x).conj().imag
    assert negated.is_neg()
    assert torch.equal(module(negated), module(x))
    d_y = torch.complex(torch.ones(50, 2), torch.ones(50, 2)).to(device).conj().imag
    assert torch.equal(grad(module(x), x, d_y)[0], grad(module(x), x, d_y.resolve_neg())[0])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forward_mode_tangent_is_refused_and_not_lost(device):
    module, x = make("field", device).requires_grad_(False), points(5, device)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward mode"):
        module(forward_ad.make_dual(x, x))


def test_torch_func_is_refused(device):
    module = make("field", device)
    with pytest.raises(RuntimeError, match="functorch transforms"):
        torch.func.grad(lambda x: module(x).sum())(points(5, device))


def test_a_third_derivative_is_refused(device):
    module, x = make("field", device), points(5, device).requires_grad_()
    (first,) = grad(module(x).sum(), x, create_graph=True)
    (second,) = grad(first.sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="up to the second"):
        second.sum().backward()


@pytest.mark.parametrize("name", ["field", "grid"])
def test_backward_may_repeat_and_others_may_run_before_it(device, name):
    module, x = make(name, device), points(25001, device)
    y = module(x)
    d_y = torch.randn_like(y)
    (first,) = grad(y, module.params, d_y, retain_graph=True)
    make(name, device)(points(25001, device)).float().sum().backward()
    assert distance(grad(y, module.params, d_y)[0], first) < 1e-5


@pytest.mark.parametrize("name", ["field", "network", "grid"])
def test_strides_and_alignment_do_not_matter(device, name):
    module = make(name, device)
    x = points(333, device).requires_grad_()
    y = module(x)
    expected = y, *grad(y, (x, module.params), torch.ones_like(y))

    odd_x = torch.zeros(7, 333, device=device)[1::2].T.copy_(x.detach()).requires_grad_()
    odd_params = torch.cat([torch.zeros(1, device=device), module.params])[1:]
    y = as_function(module)(odd_x, odd_params)
    for ours, truth in zip((y, *grad(y.sum(), (odd_x, odd_params))), expected, strict=True):
        assert distance(ours, truth) < 1e-5


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_gradients_need_no_loss_scale(device, scale):
    module, x = make("field", device, output_dtype=torch.float32), points(1000, device)
    scaled, plain = (grad(module(x).sum() * factor, module.params)[0] for factor in (scale, 1))
    assert distance(scaled / scale, plain) < LIMITS[torch.float16]


def test_pytorchs_deterministic_mode_is_followed(device):
    module, x = (
        tcnn.Encoding(3, GRID | {"log2_hashmap_size": 17, "base_resolution": 64}, device=device),
        points(200000, device),
    )
    d_y = torch.randn_like(module(x))
    torch.use_deterministic_algorithms(True)
    try:
        runs = [grad(module(x), module.params, d_y)[0] for _ in range(3)]
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(torch.equal(run, runs[0]) for run in runs)
    assert distance(runs[0], grad(module(x), module.params, d_y)[0]) < 1e-3
