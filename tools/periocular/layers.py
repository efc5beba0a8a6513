"""Every tensor that a network computes, as a descriptor that is compared by cosine."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from edgeiris_capture.arrays import Floats
from tools.training import DEVICE, tensor

_BATCH = 32
_MEMORY_BYTES = 2 << 30  # for features; the network runs again for the layers that do not fit


class _EnoughError(Exception):
    """The remaining layers are not needed."""


def _run(network: nn.Module, crops: Tensor, see: Callable[[str, Tensor], None]) -> None:
    """Shows each module's output as it is made. A module that is called again gets a number."""
    calls = Counter[str]()

    def hook(name: str, _: nn.Module, __: object, output: object) -> None:
        calls[name] += 1
        if isinstance(output, Tensor):
            see(name if calls[name] == 1 else f"{name}#{calls[name]}", output)

    with ExitStack() as hooks, suppress(_EnoughError):
        for name, module in network.named_modules():
            hooks.enter_context(module.register_forward_hook(partial(hook, name)))
        network(crops)


def layer_lengths(network: nn.Module, crop: Floats) -> dict[str, int]:
    """In the order of computing, without the modules that only pass a tensor on."""
    lengths, last = {}, [torch.empty(0)]

    def see(name: str, output: Tensor) -> None:
        if not torch.equal(output.flatten(), last[0]):
            lengths[name], last[0] = output.numel(), output.flatten().clone()

    with torch.no_grad():
        _run(network.eval(), torch.from_numpy(crop[None, None]), see)
    return lengths


class Tapped(nn.Module):
    """The network, as far as these layers. Gives each one's output, with a row for each crop."""

    def __init__(self, network: nn.Module, layers: Sequence[str]) -> None:
        super().__init__()
        self.network, self._layers = network, layers

    def forward(self, crops: Tensor) -> list[Tensor]:
        outputs = []

        def see(name: str, output: Tensor) -> None:
            if name in self._layers:
                outputs.append(output.clone().flatten(1))  # The next module may work in place.
            if name == self._layers[-1] and not torch.compiler.is_exporting():  # The exporter drops the rest itself.
                raise _EnoughError

        _run(self.network, crops, see)
        return outputs


def layer_cosines(network: nn.Module, crops: Floats) -> Iterator[tuple[str, Floats]]:
    """For each layer, the cosines of all pairs of crops."""
    waiting = layer_lengths(network.cpu(), crops[0])
    while waiting:
        fitting = np.searchsorted(np.cumsum(list(waiting.values())), _MEMORY_BYTES / 4 / len(crops))
        names = list(waiting)[: max(int(fitting), 1)]
        features = [np.empty((len(crops), waiting.pop(name)), np.float32) for name in names]
        tapped = Tapped(network, names).to(DEVICE)
        with torch.no_grad():
            for start in range(0, len(crops), _BATCH):
                batch = tensor(crops[start : start + _BATCH, None])
                for rows, output in zip(features, tapped(batch), strict=True):
                    rows[start : start + _BATCH] = output.cpu().numpy()
        yield from ((name, cosines(features.pop(0))) for name in names)


def cosines(rows: Floats) -> Floats:
    """Overwrites the rows. Early layers are nearly parallel, so it works from their differences to keep the digits."""
    rows /= np.abs(rows).max() + np.float32(1e-30)  # Random weights can shrink a signal until its square is zero.
    rows /= np.sqrt(np.einsum("nd,nd->n", rows, rows))[:, None] + np.float32(1e-12)
    rows -= rows.mean(axis=0)
    products = (rows @ rows.T).astype(np.float64)
    squares = np.diag(products)
    alike: Floats = 1 - (squares[:, None] + squares - 2 * products) / 2
    return alike
