"""Train any network to embed eyes, with an additive angular margin (ArcFace)."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgeiris_capture.arrays import Floats, Grey, Integers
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
    whole = _WithCentres(network, length, int(eyes.max()) + 1)

    def batch_losses(replica: nn.Module, rng: np.random.Generator, progress: float) -> Losses:
        chosen = rng.integers(len(eyes), size=batch)
        cosines = forward(replica, np.array([augment(crop, rng) for crop in crops[chosen]]))
        margin = float(np.interp(progress, (_MARGIN_FROM, _MARGIN_FULL), (0, _MARGIN)))
        return {"arcface": arcface_loss(cosines, torch.from_numpy(eyes[chosen]).long().to(DEVICE), margin)}

    train(whole, batch_losses, checkpoint, steps, 0, learning_rate)


def jittered(crop: Grey, rng: np.random.Generator) -> Grey:
    """Turned, scaled and moved a little."""
    height, width = crop.shape
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 3), rng.lognormal(0, 0.02))
    return cv2.warpAffine(crop, warp + np.c_[np.zeros((2, 2)), rng.normal(0, 0.01 * width, 2)], (width, height))
