"""The residual networks of face recognition ("IR"), for grey crops of any shape."""

from typing import Literal

from torch import Tensor, nn

from edgeiris.recognition.template import EMBEDDING_SHAPE

Size = Literal["small", "ir50"]
# The first convolution's stride, then the width and the number of units of each stage.
_LAYOUTS = {"small": (2, [(16, 1), (48, 2), (96, 2)]), "ir50": (1, [(64, 3), (128, 4), (256, 14), (512, 3)])}
_SHRINKING = 16


def _activation(size: Size, width: int) -> nn.Module:
    """PReLU is the published one. On a CPU it makes each step half as long again."""
    return nn.PReLU(width) if size == "ir50" else nn.ReLU(inplace=True)


class _Unit(nn.Module):
    def __init__(self, size: Size, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.residual = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.Conv2d(inputs, outputs, 3, 1, 1, bias=False),
            _activation(size, outputs),
            nn.Conv2d(outputs, outputs, 3, stride, 1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        projection = (nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))
        self.shortcut = nn.Sequential(*(projection if stride > 1 else ()))

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = self.residual(features) + self.shortcut(features)
        return summed


def resnet(size: Size, rows: int, columns: int) -> nn.Module:
    stride, stages = _LAYOUTS[size]
    width, (length,) = stages[0][0], EMBEDDING_SHAPE
    layers = [nn.Conv2d(1, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width), _activation(size, width)]
    for outputs, units in stages:
        layers += [_Unit(size, width, outputs, 2), *(_Unit(size, outputs, outputs, 1) for _ in range(units - 1))]
        width = outputs
    flat = width * (rows // _SHRINKING) * (columns // _SHRINKING)
    head = [nn.BatchNorm2d(width), nn.Flatten(), nn.Linear(flat, length, bias=False), nn.BatchNorm1d(length)]
    return nn.Sequential(*layers, *head)
