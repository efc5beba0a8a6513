"""The two networks. They use only operators that stay in int8: convolution, ReLU, add and upsampling."""

from torch import Tensor, nn
from torch.nn import functional

from edgeiris.recognition.locate import MAP_NAMES
from edgeiris.recognition.template import DESCRIPTOR_LENGTH


def _block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(features: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(features, scale_factor=2.0)
    return doubled


def _clipped(logits: Tensor, limit: float | None) -> Tensor:
    """Straight after a convolution, the quantiser folds this into its range."""
    return logits if limit is None else logits.clamp(-limit, limit)


class Locator(nn.Module):
    """96x96 to one 48x48 map of logits for each of MAP_NAMES."""

    def __init__(self) -> None:
        super().__init__()
        self.down24 = nn.Sequential(_block(1, 16, 4, 2), _block(16, 32, 3, 2), _block(32, 32))
        self.down12 = nn.Sequential(_block(32, 48, 3, 2), _block(48, 48))
        self.down6 = nn.Sequential(_block(48, 64, 3, 2), _block(64, 64))
        self.down3 = nn.Sequential(_block(64, 96, 3, 2), _block(96, 96), _block(96, 64, 1))
        self.up6 = nn.Sequential(_block(64, 64), _block(64, 48, 1))
        self.up12 = nn.Sequential(_block(48, 48), _block(48, 32, 1))
        self.up24 = nn.Sequential(_block(32, 32), nn.Conv2d(32, 4 * len(MAP_NAMES), 3, padding=1))

    def forward(self, crops: Tensor, limit: float | None = None) -> Tensor:
        at24 = self.down24(crops)
        at12 = self.down12(at24)
        at6 = self.down6(at12)
        rising = self.up6(at6 + _doubled(self.down3(at6)))
        rising = self.up12(at12 + _doubled(rising))
        return functional.pixel_shuffle(_clipped(self.up24(at24 + _doubled(rising)), limit), 2)


class Encoder(nn.Module):
    """128x128 to a 32x32 grid: a descriptor, and a logit for whether the iris shows there."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_block(1, 16, 4, 2), _block(16, 32, 4, 2), _block(32, 32))
        self.context = nn.Sequential(_block(32, 48, 3, 2), _block(48, 48), _block(48, 48), _block(48, 32, 1))
        self.head = nn.Sequential(_block(32, 48), _block(48, 48, 1), nn.Conv2d(48, DESCRIPTOR_LENGTH + 1, 1))

    def forward(self, crops: Tensor, limit: float | None = None) -> Tensor:
        fine = self.fine(crops)
        return _clipped(self.head(fine + _doubled(self.context(fine))), limit)
