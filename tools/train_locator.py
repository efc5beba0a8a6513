"""Train the locator on rendered eyes: python -m tools.train_locator runs/locator"""

from pathlib import Path

import numpy as np
import torch
import typer
from torch import Tensor, nn
from torch.nn import functional

from edgeiris.recognition.locate import EDGE_LOGITS
from tools.locator_data import draw_examples
from tools.networks import Locator
from tools.shards import render_shards, unpack_input
from tools.training import Losses, forward, tensor, train

_BATCH = 32
_MAP_WEIGHTS = (1.0, 2.0, 1.0, 1.0, 1.0)
_LEAST_IRIS_CELLS = 40


def _ellipses(maps: Tensor) -> Tensor:
    """Centre and stretch matrix of each map's moments: (..., 5)."""
    axis = torch.arange(maps.shape[-1], device=maps.device) - (maps.shape[-1] - 1) / 2
    y, x = torch.meshgrid(axis, axis, indexing="ij")
    powers = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y], dim=-1).flatten(0, 1)
    sums = maps.flatten(-2) @ powers
    x, y, xx, xy, yy = (sums[..., 1:] / (sums[..., :1] + 1e-3)).unbind(-1)
    xx, xy, yy = (xx - x * x).relu() + 0.01, xy - x * y, (yy - y * y).relu() + 0.01
    root = (xx * yy - xy * xy).clamp(min=1e-4).sqrt()
    scale = 2 / (xx + yy + 2 * root).sqrt()
    return torch.stack([x, y, (xx + root) * scale, xy * scale, (yy + root) * scale], dim=-1)


def locator_losses(logits: Tensor, maps: Tensor) -> Losses:
    per_map = functional.binary_cross_entropy_with_logits(logits, maps, reduction="none").mean(dim=(0, 2, 3))
    # The ellipses are read from moments, so those are trained too: in cells, robustly, where they are defined.
    wanted = maps[:, :2]
    filled = (logits[:, :2] / EDGE_LOGITS + 0.5).clamp(0, 1)
    areas = wanted.sum(dim=(2, 3))
    defined = (areas[:, :1] > _LEAST_IRIS_CELLS) & (areas > 4) & (filled.sum(dim=(2, 3)) > 0.4 * areas)
    error = torch.log1p((_ellipses(filled) - _ellipses(wanted)).abs() / 0.5).mean(dim=-1)
    return {
        "maps": per_map @ per_map.new_tensor(_MAP_WEIGHTS),
        "ellipses": 0.3 * (error * defined).sum() / (defined.sum() + 1),
    }


def main(run: Path, shards: int = 150, steps: int = 24_000, seed: int = 1) -> None:
    data = render_shards(draw_examples, run / "data", shards, seed)
    torch.manual_seed(seed)

    def batch_losses(replica: nn.Module, rng: np.random.Generator, progress: float) -> Losses:
        chosen = rng.integers(len(data["crops"]), size=_BATCH)
        mirror = rng.choice([1, -1])
        crops, maps = (data[name][chosen][..., ::mirror] for name in ("crops", "maps"))
        return locator_losses(forward(replica, unpack_input(crops)), tensor(maps) / 255)

    train(Locator(), batch_losses, run / "checkpoint.pt", steps, seed)


if __name__ == "__main__":
    typer.run(main)
