"""Learns a picture as a function of its coordinates: python learn_image.py photo.jpg learnt.png [STEPS]"""

import sys

import numpy as np
import torch
from PIL import Image

import warpfuse.torch as tcnn

source, destination = sys.argv[1:3]
steps = int(sys.argv[3]) if len(sys.argv) > 3 else 500

model = tcnn.NetworkWithInputEncoding(
    n_input_dims=2,
    n_output_dims=3,
    encoding_config={"otype": "HashGrid", "log2_hashmap_size": 15, "per_level_scale": 1.5},
    network_config={"otype": "FullyFusedMLP", "n_neurons": 64, "n_hidden_layers": 2},
    output_dtype=torch.float32,
)
device = model.params.device
picture = torch.tensor(np.array(Image.open(source).convert("RGB")), device=device) / 255
rows, cols = ((torch.arange(size, device=device) + 0.5) / size for size in picture.shape[:2])
points, colours = torch.cartesian_prod(rows, cols), picture.reshape(-1, 3)

optimizer = torch.optim.Adam(model.parameters(), lr=1e-2, eps=1e-15)
for _ in range(steps):
    batch = torch.randint(len(points), (2**18 if device.type == "cuda" else 2**14,), device=device)
    loss = torch.nn.functional.mse_loss(model(points[batch]), colours[batch])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

with torch.no_grad():
    learnt = model(points).clamp(0, 1).view(picture.shape)
Image.fromarray((255 * learnt).round().byte().cpu().numpy()).save(destination)
print(f"PSNR {-10 * (learnt - picture).square().mean().log10():.1f} dB on {device}")
