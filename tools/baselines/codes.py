"""Iris codes from Gabor filters (Daugman) and from ordinal measures (Sun and Tan).

edgeiris evaluate DATA --method tools.baselines.codes:gabor
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.jit import jit
from tools.baselines.strip import around, detail, polar_strip
from tools.identities import locate_iris

_ROWS, _COLUMNS = 32, 256
_CODED_ROWS = np.linspace(1, 27, 16).round().astype(int)  # With four filters, a column is 64 bits.
_REACH = 18  # columns to each side: the 25 degrees that our matcher searches
_FRAGILE_SHARE = 0.08  # of the bits, masked because their responses are the weakest
_Y, _X = np.mgrid[-8:9, -32:33].astype(np.float32)


@dataclass(frozen=True, slots=True)
class IrisCode:
    model: str
    filters: Sequence[Floats]

    def read(self, frame: Grey, gate: bool) -> SimpleNamespace:
        location = locate_iris(frame)
        if location is None:
            return SimpleNamespace(template=None)
        strip, visible = polar_strip(frame, location, _ROWS, _COLUMNS)
        texture = detail(strip, visible, 8)
        responses = np.array([around(texture, kernel)[_CODED_ROWS] for kernel in self.filters])
        valid = np.broadcast_to(visible[_CODED_ROWS] > 0.7, responses.shape)
        if valid.any():
            floors = np.quantile(np.abs(responses)[:, valid[0]], _FRAGILE_SHARE, axis=1)
            valid = valid & (np.abs(responses) > floors[:, None, None])
        bits = np.array([responses > 0, valid]).reshape(2, 64, _COLUMNS).transpose(0, 2, 1)
        return SimpleNamespace(template=np.ascontiguousarray(np.packbits(bits, axis=-1)).view(np.uint64)[..., 0])

    def compare_all(self, probes: Sequence[Integers], gallery: Sequence[Integers]) -> Floats:
        stacked = np.array(gallery)
        return np.array([_best_turn(np.tile(probe, 3), stacked) for probe in probes])


@jit
def _count_bits(word: np.uint64) -> int:
    count = 0
    while word:  # The compiler turns this into one instruction.
        word &= word - np.uint64(1)
        count += 1
    return count


@jit
def _best_turn(tiled: Integers, gallery: Integers) -> Floats:
    """0.5 less the Hamming distance, weighed by the root of the bits compared, as Daugman rescales it."""
    scores = np.zeros(len(gallery))
    for index in range(len(gallery)):
        for start in range(_COLUMNS - _REACH, _COLUMNS + _REACH + 1):
            compared = differing = 0
            for column in range(_COLUMNS):
                both = tiled[1, start + column] & gallery[index, 1, column]
                compared += _count_bits(both)
                differing += _count_bits(both & (tiled[0, start + column] ^ gallery[index, 0, column]))
            scores[index] = max(scores[index], (compared / 2 - differing) / math.sqrt(compared + 1))
    return scores


def _lobe(x: float, along: float, across: float) -> Floats:
    lobe: Floats = np.exp(-0.5 * (((_X - x) / along) ** 2 + (_Y / across) ** 2))
    lobe /= lobe.sum()
    return lobe


def gabor(wavelengths: tuple[float, float] = (8, 14), width: float = 0.3, across: float = 0.8) -> IrisCode:
    """Lengths are in cells of the strip; the envelope's `width` is in wavelengths."""
    filters = []
    for wavelength in wavelengths:
        envelope = _lobe(0, width * wavelength, across)
        for wave in (np.cos(2 * np.pi * _X / wavelength), np.sin(2 * np.pi * _X / wavelength)):
            filters.append(envelope * (wave - (envelope * wave).sum()))
    return IrisCode(f"gabor {wavelengths} {width} {across}", filters)


def ordinal(spacings: tuple[float, float] = (3, 5), width: float = 0.4, across: float = 0.8) -> IrisCode:
    """Two-lobed and three-lobed filters; the lobes' `width` is in spacings."""
    filters = []
    for spacing in spacings:
        lobes = {place: _lobe(place * spacing, width * spacing, across) for place in (-1, -0.5, 0, 0.5, 1)}
        filters += [lobes[0.5] - lobes[-0.5], 2 * lobes[0] - lobes[-1] - lobes[1]]
    return IrisCode(f"ordinal {spacings} {width} {across}", filters)
