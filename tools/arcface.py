"""Train any network to embed eyes, with an additive angular margin (ArcFace)."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.synthetic.noise import white
from tools.training import DEVICE, Losses, forward, train

Augment = Callable[[Grey, np.random.Generator], Floats]  # a crop to the network's input

_SCALE, _MARGIN = 32.0, 0.4
_MARGIN_FROM, _MARGIN_FULL = 0.15, 0.6  # shares of the training; a margin from the start stalls a short one


class _WithCentres(nn.Module):
    def __init__(self, network: nn.Module, length: int, classes: int) -> None:
        super().__init__()
        self.network, self.centres = network, nn.Parameter(0.05 * torch.randn(classes, length))

    def forward(self, crops: Tensor) -> Tensor:
        return functional.normalize(self.network(crops)) @ functional.normalize(self.centres).T


def arcface_loss(cosines: Tensor, classes: Tensor, margin: float) -> Tensor:
    own = cosines.gather(1, classes[:, None]).clamp(-0.999, 0.999)
    with_margin = (own.acos() + margin).clamp(max=np.pi).cos()
    return functional.cross_entropy(_SCALE * cosines.scatter(1, classes[:, None], with_margin), classes)


def train_embedding(
    network: nn.Module,
    crops: Grey,
    eyes: Integers,
    augment: Augment,
    checkpoint: Path,
    steps: int,
    batch: int = 64,
    learning_rate: float = 0.004,
) -> None:
    with torch.no_grad():
        length = forward(network.to(DEVICE).eval(), augment(crops[0], np.random.default_rng(0))[None]).shape[1]
    whole = _WithCentres(network, length, 2 * (int(eyes.max()) + 1))

    def batch_losses(replica: nn.Module, rng: np.random.Generator, progress: float) -> Losses:
        chosen, mirrored = rng.integers(len(eyes), size=batch), rng.integers(2, size=batch)
        inputs = np.array([_spoiled(augment(crop, rng), rng) for crop in crops[chosen]])
        inputs[mirrored == 1] = inputs[mirrored == 1, :, ::-1]
        classes = torch.from_numpy(2 * eyes[chosen] + mirrored).long()  # An iris's mirror image is another iris.
        margin = float(np.interp(progress, (_MARGIN_FROM, _MARGIN_FULL), (0, _MARGIN)))
        return {"arcface": arcface_loss(forward(replica, inputs), classes.to(DEVICE), margin)}

    train(whole, batch_losses, checkpoint, steps, 0, learning_rate)


def _spoiled(values: Floats, rng: np.random.Generator) -> Floats:
    """Another focus, contrast and noise, and a patch hidden, so that a person is not known by their camera."""
    spread, softer = float(values.std()), cv2.GaussianBlur(values, (5, 5), 1.2)
    spoiled: Floats = cv2.addWeighted(values, sharp := rng.uniform(0.2, 1.4), softer, 1 - sharp, 0)
    spoiled *= rng.lognormal(0, 0.15)
    spoiled += white(rng, *values.shape) * (spread * rng.uniform(0, 0.06))
    (top, left), (height, width) = rng.integers(values.shape), (rng.uniform(0, 0.4, 2) * values.shape).astype(int)
    spoiled[top : top + height, left : left + width] = values.mean()
    return spoiled


def jittered(crop: Grey, rng: np.random.Generator) -> Grey:
    """Turned, scaled and moved a little."""
    height, width = crop.shape
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 3), rng.lognormal(0, 0.02))
    return cv2.warpAffine(crop, warp + np.c_[np.zeros((2, 2)), rng.normal(0, 0.01 * width, 2)], (width, height))
