"""Train the encoder on rendered eyes: python -m tools.train_encoder runs/encoder"""

from pathlib import Path

import numpy as np
import torch
import typer
from torch import nn

from edgeiris.recognition.crop import ENCODER_SIZE
from edgeiris_models.bundle import ENCODER_FILE
from tools.encoder_data import draw_examples
from tools.encoder_losses import PIXEL, encoder_losses
from tools.networks import Encoder
from tools.shards import Example, render_shards, unpack_input
from tools.training import Losses, forward, tensor, train
from tools.weights import load_exported

_EXAMPLES = 8  # of four crops each
_MISALIGNMENT_PX = 0.45  # what the matcher's search leaves, in each view


def _augmented(batch: Example, rng: np.random.Generator) -> Example:
    crops, visible, points = batch["crops"], batch["visible"], batch["points"]
    if rng.random() < 0.5:
        crops, visible, points = crops[..., ::-1], visible[..., ::-1], points * (-1, 1)
    if rng.random() < 0.25:
        crops, visible, points = crops.swapaxes(-1, -2), visible.swapaxes(-1, -2), points[..., ::-1]
    if rng.random() < 0.2:
        crops, visible, points = crops[..., ::-1, :], visible[..., ::-1, :], points * (1, -1)
    points = points + rng.normal(0, _MISALIGNMENT_PX * PIXEL, points.shape)
    return {"crops": crops, "visible": visible, "points": points}


def main(
    run: Path, shards: int = 50, steps: int = 28_000, seed: int = 4, start: Path | None = None, rate: float = 0.006
) -> None:
    """`start` is a model folder whose encoder is trained further."""
    data = render_shards(draw_examples, run / "data", shards, seed)
    torch.manual_seed(seed)
    network = Encoder()
    if start:
        load_exported(network, start / ENCODER_FILE, unpack_input(data["crops"][:100, 0, 0]))

    def batch_losses(replica: nn.Module, rng: np.random.Generator, progress: float) -> Losses:
        chosen = rng.choice(len(data["crops"]), _EXAMPLES, replace=False)
        batch = _augmented({name: array[chosen] for name, array in data.items()}, rng)
        grids = forward(replica, unpack_input(batch["crops"].reshape(-1, ENCODER_SIZE, ENCODER_SIZE)))
        visible, points = tensor(batch["visible"]) / 255, tensor(batch["points"])
        beginner = 0 if start else max(1 - 10 * progress, 0)
        grids = torch.unflatten(grids, 0, (_EXAMPLES, 2, 2))
        return encoder_losses(grids, visible, points, int(rng.integers(3)), beginner)

    train(network, batch_losses, run / "checkpoint.pt", steps, seed, rate)


if __name__ == "__main__":
    typer.run(main)
