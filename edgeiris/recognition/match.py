"""Compare templates: search the turn of the eye, let each sector slip a little, and weigh the evidence.

The score is the descriptors' summed agreement, in units of how much it varies between strangers, less what the
search gains by luck. Little overlap therefore means little evidence.
"""

import math
from collections.abc import Sequence

import numpy as np

from edgeiris.recognition.template import DESCRIPTOR_LENGTH, FULL_LENGTH, RINGS, SPOKES
from edgeiris_capture.arrays import Floats, Integers
from edgeiris_capture.jit import jit

_SECTORS = 12
_REACH = 6  # spokes to each side
_TURNS, _SLIPS = 2 * _REACH + 1, 3  # a slip is one ring inwards, none, or one outwards
# Laid out flat, with an empty cell after each spoke and the circle wrapped, every shift is a plain offset.
_SPOKE_CELLS = RINGS + 1
_SECTOR_CELLS = SPOKES // _SECTORS * _SPOKE_CELLS
_MARGIN_CELLS = _REACH * _SPOKE_CELLS + 1
_CELLS = SPOKES * _SPOKE_CELLS + 2 * _MARGIN_CELLS

_REDUNDANCY = 2.4  # Neighbouring descriptors repeat each other, which widens chance agreement this much.
_TYPICAL_OVERLAP, _SMOOTHNESS_POWER = 1.41, 0.75  # Blur makes them repeat more, and such a pair is marked down.
_VARIANCE_FLOOR = 0.35  # keeps faint, blurred or hidden irises from scoring high by chance
# In standard deviations of chance:
_SLIP_COST = 1.0  # of the sector, for each ring or spoke
_TURN_COST = 0.01  # for each spoke, squared
_LUCK = 1.5  # what the search finds between typical strangers


def score_all(probes: Sequence[Integers], gallery: Sequence[Integers]) -> Floats:
    if not len(probes) or not len(gallery):
        return np.zeros((len(probes), len(gallery)))
    return _score_all(np.array(probes), np.array(gallery))


def agreement_map(probe: Integers, other: Integers) -> Floats:
    """For each of the probe's cells, how well it agrees where the search places it: SPOKES by RINGS, from -1 to 1."""
    values, energies, agreement, variance = _workspace()
    for side, cells in enumerate((probe, other)):
        _lay_out(cells, values[side], energies[side])
    _correlate(values[0], energies[0], values[1], energies[1], agreement, variance)
    turn, laid = _best_evidence(agreement, variance)[1], values.reshape(2, _CELLS, -1) / FULL_LENGTH
    sectors = []
    for sector in range(_SECTORS):
        _, slip, lag = _best_slip(agreement, variance, sector, turn)
        home = _MARGIN_CELLS + sector * _SECTOR_CELLS + np.arange(_SECTOR_CELLS)
        sectors.append((laid[0, home] * laid[1, home + (turn + lag - _REACH) * _SPOKE_CELLS + slip - 1]).sum(axis=1))
    return np.reshape(sectors, (SPOKES, _SPOKE_CELLS))[:, :RINGS].clip(-1, 1)


@jit
def _workspace() -> tuple[Integers, Floats, Floats, Floats]:
    values, energies = np.zeros((2, _CELLS * DESCRIPTOR_LENGTH), np.int16), np.zeros((2, _CELLS), np.float32)
    return values, energies, np.empty((_SECTORS, _SLIPS, _TURNS), np.float32), np.empty((_SECTORS, _TURNS), np.float32)


@jit
def _score_all(probes: Integers, gallery: Integers) -> Floats:
    scores = np.empty((len(probes), len(gallery)))
    values, energies, agreement, variance = _workspace()
    for row in range(len(probes)):
        _lay_out(probes[row], values[0], energies[0])
        around, across = _smoothness(values[0])
        for column in range(len(gallery)):
            _lay_out(gallery[column], values[1], energies[1])
            # The search moves one template over the other, so a fixed order is what makes it symmetric.
            still = int(_comes_first(values[1], values[0]))
            _correlate(values[still], energies[still], values[1 - still], energies[1 - still], agreement, variance)
            other_around, other_across = _smoothness(values[1])
            overlap = 1 + 2 * (around * other_around + across * other_across)
            evidence = _best_evidence(agreement, variance)[0] * (_TYPICAL_OVERLAP / overlap) ** _SMOOTHNESS_POWER
            scores[row, column] = max(evidence - _LUCK, 0.0)
    return scores


@jit
def _lay_out(cells: Integers, values: Integers, energies: Floats) -> None:
    flat = cells.reshape(SPOKES, RINGS * DESCRIPTOR_LENGTH)
    for place in range(SPOKES + 2 * _REACH):
        spoke, first = flat[(place - _REACH) % SPOKES], 1 + place * _SPOKE_CELLS
        laid = values[first * DESCRIPTOR_LENGTH :]
        for index in range(RINGS * DESCRIPTOR_LENGTH):
            laid[index] = spoke[index]
        for ring in range(RINGS):
            cell = laid[ring * DESCRIPTOR_LENGTH :]
            energies[first + ring] = _dot(cell, cell, DESCRIPTOR_LENGTH) * np.float32(FULL_LENGTH**-2.0)


@jit
def _smoothness(values: Integers) -> tuple[float, float]:
    """How alike a descriptor is to the next spoke's, and to the next ring's."""
    circle, length = values[_MARGIN_CELLS * DESCRIPTOR_LENGTH :], SPOKES * _SPOKE_CELLS * DESCRIPTOR_LENGTH
    energy = float(_dot(circle, circle, length)) + 1
    around = float(_dot(circle, circle[_SPOKE_CELLS * DESCRIPTOR_LENGTH :], length))
    return max(around / energy, 0.0), max(float(_dot(circle, circle[DESCRIPTOR_LENGTH:], length)) / energy, 0.0)


@jit
def _comes_first(a: Integers, b: Integers) -> bool:
    for index in range(len(a)):
        if a[index] != b[index]:
            return bool(a[index] < b[index])
    return False


@jit
def _dot(a: Integers, b: Integers, length: int) -> np.float32:
    total = np.int32(0)
    for index in range(length):
        total = np.int32(total + np.int32(a[index]) * np.int32(b[index]))  # The casts keep the SIMD lanes narrow.
    return np.float32(total)


@jit
def _correlate(
    still: Integers,
    still_energies: Floats,
    moved: Integers,
    moved_energies: Floats,
    agreement: Floats,
    variance: Floats,
) -> None:
    for sector in range(_SECTORS):
        home = _MARGIN_CELLS + sector * _SECTOR_CELLS
        here, energy_here = still[home * DESCRIPTOR_LENGTH :], still_energies[home:]
        for turn in range(_TURNS):
            away = home + (turn - _REACH) * _SPOKE_CELLS
            for slip in range(_SLIPS):
                total = _dot(here, moved[(away + slip - 1) * DESCRIPTOR_LENGTH :], _SECTOR_CELLS * DESCRIPTOR_LENGTH)
                agreement[sector, slip, turn] = total * np.float32(FULL_LENGTH**-2.0)
            energy_there, spread = moved_energies[away:], np.float32(0)
            for cell in range(_SECTOR_CELLS):
                spread += energy_here[cell] * energy_there[cell]
            variance[sector, turn] = spread / DESCRIPTOR_LENGTH


@jit
def _best_evidence(agreement: Floats, variance: Floats) -> tuple[float, int]:
    """And the turn that gives it."""
    best, best_turn = -math.inf, _REACH
    for turn in range(1, _TURNS - 1):
        total, total_variance = 0.0, _VARIANCE_FLOOR
        for sector in range(_SECTORS):
            total += _best_slip(agreement, variance, sector, turn)[0]
            total_variance += variance[sector, turn]
        evidence = total / (_REDUNDANCY * math.sqrt(total_variance)) - _TURN_COST * (turn - _REACH) ** 2
        if evidence > best:
            best, best_turn = evidence, turn
    return best, best_turn


@jit
def _best_slip(agreement: Floats, variance: Floats, sector: int, turn: int) -> tuple[float, int, int]:
    """A sector's agreement less the cost of slipping, and how far it slips across and around."""
    cost = _SLIP_COST * _REDUNDANCY * math.sqrt(variance[sector, turn])
    most, best_slip, best_lag = -math.inf, 1, 0
    for slip in range(_SLIPS):
        for lag in range(-1, 2):
            gain = agreement[sector, slip, turn + lag] - cost * (abs(slip - 1) + abs(lag))
            if gain > most:
                best_slip, best_lag = slip, lag
            most = max(most, gain)
    return most, best_slip, best_lag
