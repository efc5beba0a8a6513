"""Run the encoder on the iris's crop, and read its descriptors off on the lattice."""

import math
from dataclasses import dataclass

import numpy as np

from edgeiris.recognition.contrast import encoder_input
from edgeiris.recognition.crop import ENCODER_MARGIN, ENCODER_SIZE, Pyramid, encoder_view
from edgeiris.recognition.lattice import lattice_points
from edgeiris.recognition.locate import Location
from edgeiris.recognition.template import DESCRIPTOR_LENGTH, FULL_LENGTH, RINGS, SHAPE, SPOKES
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.jit import jit
from edgeiris_models.runtimes import Network

STRIDE = 4
_RIDGE = 0.5


@dataclass(frozen=True, slots=True)
class IrisCrop:
    pixels: Grey
    view: Floats
    places: Floats  # of the template's cells, in the crop's pixels


def crop_iris(lattice: Floats, frame: Pyramid, location: Location) -> IrisCrop:
    view, points = encoder_view(location.iris), lattice_points(lattice, location.iris, location.pupil)
    places = points * (ENCODER_SIZE / 2 / ENCODER_MARGIN) + (ENCODER_SIZE - 1) / 2
    return IrisCrop(frame.sample(view, ENCODER_SIZE), view, places)


def encode(encoder: Network, crop: IrisCrop, location: Location, trust: float) -> Integers:
    grid = encoder(encoder_input(crop.pixels, location.iris, location.pupil))
    return _particular(_descriptors(grid, crop.places), trust * FULL_LENGTH)


@jit
def _particular(cells: Floats, scale: float) -> Integers:
    """Rounded, and less what stays the same around each ring. That is furrows and edges, which strangers share."""
    particular, lengths = np.empty(SHAPE, np.int8), np.empty(SPOKES, np.float32)
    for ring in range(RINGS):
        common, weight = np.zeros(DESCRIPTOR_LENGTH, np.float32), _RIDGE
        for spoke in range(SPOKES):
            squares = np.float32(0)
            for channel in range(DESCRIPTOR_LENGTH):
                squares += cells[spoke, ring, channel] ** 2
            lengths[spoke], weight = math.sqrt(squares), weight + float(squares)
            for channel in range(DESCRIPTOR_LENGTH):
                common[channel] += lengths[spoke] * cells[spoke, ring, channel]
        for spoke in range(SPOKES):
            share = lengths[spoke] / weight
            for channel in range(DESCRIPTOR_LENGTH):
                value = cells[spoke, ring, channel] - share * common[channel]
                particular[spoke, ring, channel] = np.rint(min(max(value, -1.0), 1.0) * scale)
    return particular


@jit
def _descriptors(grid: Floats, places: Floats) -> Floats:
    side = grid.shape[0]
    cells, raw = np.zeros(SHAPE, np.float32), np.empty(DESCRIPTOR_LENGTH + 1, np.float32)
    for spoke in range(SPOKES):
        for ring in range(RINGS):
            x = (places[spoke, ring, 0] + 0.5) / STRIDE - 0.5
            y = (places[spoke, ring, 1] + 0.5) / STRIDE - 0.5
            if not (0 <= x < side - 1 and 0 <= y < side - 1):
                continue
            column, row = int(x), int(y)
            right, below = np.float32(x - column), np.float32(y - row)
            for channel in range(DESCRIPTOR_LENGTH + 1):
                upper, lower = grid[row, column, channel], grid[row + 1, column, channel]
                upper += right * (grid[row, column + 1, channel] - upper)
                lower += right * (grid[row + 1, column + 1, channel] - lower)
                raw[channel] = upper + below * (lower - upper)
            squares = 1.0
            for channel in range(DESCRIPTOR_LENGTH):
                squares += raw[channel] ** 2
            scale = 1 / (math.sqrt(squares) * (1 + math.exp(-raw[DESCRIPTOR_LENGTH])))
            for channel in range(DESCRIPTOR_LENGTH):
                cells[spoke, ring, channel] = raw[channel] * scale
    return cells
