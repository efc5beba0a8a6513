"""The networks' inputs. Training and recognition both make them here.

A view is the 2x3 affine map from a crop's pixels to the frame's.
"""

import math

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.jit import jit

LOCATOR_SIZE = 96
ENCODER_SIZE = 128
EMBEDDER_SIZE = 112
ENCODER_MARGIN = 1.2  # the crop's half width, in iris radii
_ZOOM_MARGIN = 1.45
_REGION_MARGIN = 2.0
_LARGEST_REGION = 800
_CONTRAST_WINDOW = (15, 15)
_FLAT_CONTRAST = 0.008  # log contrast under which a patch is not amplified further
_INPUT_LIMIT = 4.0
_AROUND = np.arange(64) * (2 * np.pi / 64)
_DIRECTIONS = np.column_stack([np.cos(_AROUND), np.sin(_AROUND)])


class Pyramid:
    """A frame and its halvings, made when first needed, so that no crop aliases."""

    def __init__(self, frame: Grey) -> None:
        self.shape: tuple[int, int] = (frame.shape[0], frame.shape[1])
        self._levels = [frame]

    def sample(self, view: Floats, size: int) -> Grey:
        """Black where the view leaves the frame."""
        step = math.sqrt(abs(view[0, 0] * view[1, 1] - view[0, 1] * view[1, 0]))
        level = self._deepen(int(math.log2(max(step / 1.4, 1))))
        # Warp at twice the size and halve; pixel centres shift with each change of scale.
        shrink = 0.5**level
        linear = view[:, :2] * (shrink / 2)
        offset = (view[:, 2] + 0.5) * shrink - 0.5 - linear.sum(axis=1) / 2
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return _halve(cv2.warpAffine(self._levels[level], np.c_[linear, offset], (2 * size,) * 2, flags=flags))

    def _deepen(self, level: int) -> int:
        while len(self._levels) <= level and min(self._levels[-1].shape) >= 2:
            self._levels.append(_halve(self._levels[-1]))
        return min(level, len(self._levels) - 1)


def _halve(image: Grey) -> Grey:
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def _view(x: float, y: float, half_axes: Floats, size: int) -> Floats:
    linear = half_axes * (2 / size)
    return np.column_stack([linear, np.array([x, y]) - linear.sum(axis=1) * ((size - 1) / 2)])


def square_view(x: float, y: float, side: float, size: int) -> Floats:
    return _view(x, y, np.eye(2) * (side / 2), size)


def frame_view(height: int, width: int) -> Floats:
    return square_view((width - 1) / 2, (height - 1) / 2, max(height, width), LOCATOR_SIZE)


def zoom_view(iris: Ellipse) -> Floats:
    return square_view(iris.x, iris.y, 2 * _ZOOM_MARGIN * iris.major, LOCATOR_SIZE)


def encoder_view(iris: Ellipse) -> Floats:
    """Makes the iris round. This one affine warp is all the normalisation that pixels get."""
    return _view(iris.x, iris.y, iris.stretch * ENCODER_MARGIN, ENCODER_SIZE)


def box_view(iris: Ellipse) -> Floats:
    """The iris's enlarged bounding box, as NormFree takes it."""
    left, top, right, bottom = iris.box
    return _view(iris.x, iris.y, np.diag([right - left, bottom - top]) * (ENCODER_MARGIN / 2), EMBEDDER_SIZE)


def eye_region(frame: Grey, iris: Ellipse) -> Grey:
    """The eye and its surroundings in the frame's own pixels, halved only if the iris is huge."""
    reach = _REGION_MARGIN * iris.major
    region = frame[tuple(slice(max(round(at - reach), 0), max(round(at + reach), 0)) for at in (iris.y, iris.x))]
    while max(region.shape) > _LARGEST_REGION:
        region = _halve(region)
    return region.copy()


def cell_view(view: Floats, stride: int) -> Floats:
    """The view of a network's output map, whose cells are `stride` crop pixels wide."""
    return np.column_stack([view[:, :2] * stride, view[:, 2] + view[:, :2].sum(axis=1) * ((stride - 1) / 2)])


@jit
def _log_levels(crop: Grey) -> tuple[Floats, Floats]:
    """The log of each grey level, unchanged by gain, and the crop's histogram without its black border."""
    counts = np.zeros(256)
    for level in crop.ravel():
        counts[level] += 1
    counts[0] = 1e-6
    counts /= counts.sum()
    levels = np.arange(256.0)
    return np.log(levels + 0.12 * (counts * levels).sum() + 0.1), counts


def standardised(crop: Grey) -> Floats:
    """Log intensity with zero mean and unit spread."""
    table, shares = _log_levels(crop)
    table -= shares @ table
    table /= math.sqrt(shares @ (table * table)) + 0.03
    return _look_up(table.clip(-_INPUT_LIMIT, _INPUT_LIMIT), crop)


@jit
def _look_up(table: Floats, crop: Grey) -> Floats:
    values = np.empty(crop.shape, np.float32)
    for y in range(crop.shape[0]):
        for x in range(crop.shape[1]):
            values[y, x] = table[crop[y, x]]
    return values


def _iris_level(crop: Grey, iris: Ellipse, pupil: Ellipse) -> int:
    """The median of a circle that runs through the iris, and gives way to a wide pupil."""
    edge = (pupil.outline(_AROUND) - (iris.x, iris.y)) @ np.linalg.inv(iris.stretch)
    reach = ((1 + np.hypot(*edge.T)) / 2).clip(0.75, 1)
    x, y = (ENCODER_SIZE / 2 * (1 + reach / ENCODER_MARGIN * _DIRECTIONS.T)).astype(np.intp)
    return int(np.sort(crop[y, x])[len(reach) // 2])


def encoder_input(crop: Grey, iris: Ellipse, pupil: Ellipse) -> Floats:
    """Log intensity with its local mean removed and its local contrast equalised.

    Both are weighted towards the iris's own grey, or the pupil and each glint would drown the texture beside them.
    """
    table, _ = _log_levels(crop)
    likeness = 1 / (1 + np.square(np.square((table - table[_iris_level(crop, iris, pupil)]) / 0.35)))
    log, weight = _look_up(table, crop), _look_up(likeness, crop)
    per_weight = 1 / cv2.blur(weight, _CONTRAST_WINDOW)
    detail = log - cv2.blur(log * weight, _CONTRAST_WINDOW) * per_weight
    contrast = cv2.blur(np.abs(detail) * weight, _CONTRAST_WINDOW) * per_weight
    equalised: Floats = np.clip(detail / (1.3 * contrast + _FLAT_CONTRAST), -_INPUT_LIMIT, _INPUT_LIMIT)
    return equalised
