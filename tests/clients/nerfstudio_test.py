"""nerfstudio's fields, unmodified, learn a coloured ball. `make test-clients` installs it and runs this."""

import pytest
import torch

import warpfuse.torch

warpfuse.torch.replace_tinycudann()

from nerfstudio.cameras.rays import Frustums, RaySamples  # noqa: E402
from nerfstudio.field_components.field_heads import FieldHeadNames as Heads  # noqa: E402
from nerfstudio.field_components.spatial_distortions import SceneContraction  # noqa: E402
from nerfstudio.fields.nerfacto_field import NerfactoField  # noqa: E402
from nerfstudio.fields.sdf_field import SDFField, SDFFieldConfig  # noqa: E402

BOX = torch.tensor([[-1.0, -1, -1], [1, 1, 1]])
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def draw_samples(device, rays=64, per_ray=16):
    def drawn(cols):
        return torch.rand(rays, per_ray, cols, device=device)

    starts = drawn(1) / 10
    directions = torch.nn.functional.normalize(drawn(3) - 0.5, dim=-1)
    frustums = Frustums(1.6 * drawn(3) - 0.8, directions, starts, starts + 0.01, drawn(1))
    return RaySamples(frustums, camera_indices=(4 * drawn(1)).long(), deltas=drawn(1) / 100)


def assert_learns(field, loss_of, device, rate):
    modules = [each for each in field.to(device).modules() if isinstance(each, warpfuse.torch.Module)]
    before = [each.params.detach().clone() for each in modules]
    optimizer = torch.optim.Adam(field.parameters(), rate, eps=1e-15)
    scaler = torch.amp.GradScaler(device, enabled=device == "cuda")
    losses = []
    for _ in range(80):
        optimizer.zero_grad()
        loss = loss_of(draw_samples(device))
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(float(loss.detach()))
    print(f"{type(field).__name__} on {device}: the loss went from {losses[0]:.4f} to {losses[-1]:.4f}")
    assert losses[-1] < 0.25 * losses[0]
    assert modules
    assert all(
        len(old) == 0 or not torch.equal(old, new.params) for old, new in zip(before, modules, strict=True)
    )


@pytest.mark.parametrize("device", DEVICES)
def test_nerfacto(device):
    torch.manual_seed(1)
    field = NerfactoField(BOX, num_images=4, use_pred_normals=True, implementation="tcnn")

    def loss_of(samples):
        points = samples.frustums.get_positions()
        with torch.autocast(device, enabled=device == "cuda"):
            outputs = field(samples, compute_normals=True)
        density = torch.sigmoid(10 * (0.6 - points.norm(dim=-1, keepdim=True)))
        return (
            (outputs[Heads.DENSITY] - density).square().mean()
            + (outputs[Heads.RGB] - (points + 1) / 2).square().mean()
            + 0.01 * (outputs[Heads.PRED_NORMALS] - outputs[Heads.NORMALS].detach()).square().mean()
        )

    assert_learns(field, loss_of, device, 1e-2)


@pytest.mark.parametrize("device", DEVICES)
def test_sdf_with_an_eikonal_term(device):
    torch.manual_seed(1)
    config = SDFFieldConfig(num_layers=2, num_layers_color=2, use_grid_feature=True, inside_outside=False)
    field = SDFField(config, BOX, num_images=4, spatial_distortion=SceneContraction(order=float("inf")))

    def loss_of(samples):
        points = samples.frustums.get_start_positions()
        outputs = field(samples)
        return (
            (outputs[Heads.SDF] - (points.norm(dim=-1, keepdim=True) - 0.4)).square().mean()
            + (outputs[Heads.RGB] - (points + 1) / 2).square().mean()
            + 0.1 * (outputs[Heads.GRADIENT].norm(dim=-1) - 1).square().mean()
        )

    assert_learns(field, loss_of, device, 1e-3)
