"""Fit the encoder to your own camera, from identity labels alone: python -m tools.fine_tune DATA FOLDER"""

from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer
from torch import nn
from torch.nn import functional

from edgeiris.evaluation.labels import Split, take_split
from edgeiris.recognition.contrast import encoder_input
from edgeiris.recognition.crop import Pyramid
from edgeiris.recognition.encode import crop_iris
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_models.bundle import ENCODER_FILE, SHIPPED, load_model
from tools import tflite
from tools.calibrate import LEAST_PER_DECADE, fit_thresholds, simulated_cameras
from tools.command import run
from tools.encoder_losses import MARGIN, PIXEL, pair_scores, read_cells, separation
from tools.export import Maps, copy_locator, export
from tools.identities import Identities, cut_identities
from tools.networks import Encoder
from tools.shards import Example, pack_input, unpack_input
from tools.training import DEVICE, Losses, forward, tensor, train
from tools.weights import load_exported

_EYES = 12  # in a batch, with two frames each
_LEARNING_RATE = 0.0005
_SAMPLE_CROPS = 200


def _cut(lattice: Floats, frame: Grey, location: Location) -> Example:
    crop = crop_iris(lattice, Pyramid(frame), location)
    points = (crop.places.transpose(1, 0, 2) + 0.5) * PIXEL - 1
    return {"crops": pack_input(encoder_input(crop.pixels, location.iris, location.pupil)), "points": points}


def _tune(network: nn.Module, original: nn.Module, identities: Identities, checkpoint: Path, steps: int) -> None:
    order = np.argsort(identities.eyes, kind="stable")
    eyes = [frames for frames in np.split(order, np.cumsum(np.bincount(identities.eyes))) if len(frames) > 1]
    if len(eyes) < _EYES:
        raise InputError(f"fine-tuning needs {_EYES} eyes with two frames or more, not {len(eyes)}")

    def batch_losses(replica: nn.Module, rng: np.random.Generator, progress: float) -> Losses:
        chosen = np.ravel([rng.choice(eyes[eye], 2, replace=False) for eye in rng.choice(len(eyes), _EYES, False)])
        mirror = rng.choice([1, -1])
        crops = unpack_input(identities.examples["crops"][chosen][..., ::mirror])
        points, grids = tensor(identities.examples["points"][chosen] * (mirror, 1)), forward(replica, crops)
        scores, searched = pair_scores(read_cells(grids, points), points)
        crop = torch.arange(len(chosen), device=DEVICE)
        # Nobody knows the turn between two real frames, so the best one counts, as in the matcher.
        genuine = scores.masked_fill(~searched, -1)[:, crop, crop ^ 1].amax(dim=0)
        clear = separation(genuine, scores[searched & (crop[:, None] // 2 != crop // 2)])
        with torch.no_grad():
            visible = forward(original, crops)[:, -1].sigmoid()
        return {
            # On an easy camera every pair is past the usual margin, and the worse half must still teach.
            "pairs": functional.softplus(clear.detach().median().clamp(min=MARGIN) - clear).mean(),
            # Lids and lashes also tell people apart within a sitting, and must stay hidden.
            "visible": 8 * functional.binary_cross_entropy_with_logits(grids[:, -1], visible),
        }

    train(network, batch_losses, checkpoint, steps, 0, _LEARNING_RATE)


def main(
    data: Path,
    folder: Path,
    steps: Annotated[int, typer.Option(min=1)] = 600,
    split: Annotated[Split, typer.Option(help="The rest is left for `edgeiris evaluate --split test`.")] = "train",
    cameras: Annotated[Path | None, typer.Option(help="Where the simulated calibration cameras are kept.")] = None,
) -> None:
    """Run it again to go on after an interruption. FOLDER/training holds crops of DATA, and can be deleted after."""
    dataset, work = take_split(load_dataset(data), split), folder / "training"
    copy_locator(SHIPPED, folder)
    identities = cut_identities(dataset, partial(_cut, load_model(SHIPPED).lattice), work)
    sample = unpack_input(np.random.default_rng(0).choice(identities.examples["crops"], _SAMPLE_CROPS))
    network, original = Encoder(), Encoder()
    for each in (network, original):
        load_exported(each, SHIPPED / ENCODER_FILE, sample)
    _tune(network, original.to(DEVICE), identities, work / "encoder.pt", steps)
    export(Maps(network), sample, folder / ENCODER_FILE)
    tflite.main(folder)
    # The people it was trained on score too well to set thresholds alone.
    fit_thresholds(folder, {"own": dataset, **simulated_cameras(cameras or work / "cameras")}, LEAST_PER_DECADE)


if __name__ == "__main__":
    run(main)
