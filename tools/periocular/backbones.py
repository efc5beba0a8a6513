"""timm's networks, with the study's four kinds of weights."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from edgeiris.evaluation.labels import numbered
from edgeiris_capture.errors import InputError
from tools.arcface import jittered, train_embedding
from tools.periocular.crops import Crops, as_input

Weights = Literal["imagenet", "random", "fine-tuned", "scratch"]

_BATCH = 32
_LEARNING_RATES = {"fine-tuned": 0.0007, "scratch": 0.003}


class Backbone(nn.Module):
    """Takes grey crops from 0 to 1, and ends where the classifier would begin."""

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        torch.manual_seed(0)
        try:
            import timm

            self.net = timm.create_model(name, pretrained, num_classes=0)
        except (ImportError, OSError, RuntimeError) as error:
            raise InputError(f"timm cannot make {name}: {error}") from error
        self._mean, self._spread = (self.net.pretrained_cfg[key] for key in ("mean", "std"))

    def forward(self, crops: Tensor) -> Tensor:
        colours = [(crops - mean) / spread for mean, spread in zip(self._mean, self._spread, strict=True)]
        features: Tensor = self.net(torch.cat(colours, dim=1))
        return features


def build(name: str, weights: Weights, training: list[Crops], checkpoint: Path, steps: int) -> nn.Module:
    network = Backbone(name, pretrained=weights in ("imagenet", "fine-tuned"))
    if weights in _LEARNING_RATES:
        crops = np.concatenate([each.aligned[each.found] for each in training])
        eyes = numbered((source, eye) for source, each in enumerate(training) for eye in each.eyes[each.found].tolist())
        rate = _LEARNING_RATES[weights]
        train_embedding(network, crops, eyes, lambda *both: as_input(jittered(*both)), checkpoint, steps, _BATCH, rate)
    elif weights == "random":
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.reset_parameters()  # timm zeroes the last of each block, which would switch the block off.
    return network.cpu().eval()
