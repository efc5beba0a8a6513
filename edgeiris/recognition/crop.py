"""Cut the networks' crops out of a frame. Training and recognition both do it here.

A view is the 2x3 affine map from a crop's pixels to the frame's.
"""

import math

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse

LOCATOR_SIZE = 96
ENCODER_SIZE = 128
EMBEDDER_SIZE = 112
ENCODER_MARGIN = 1.2  # the crop's half width, in iris radii
_ZOOM_MARGIN = 1.45
_REGION_MARGIN = 2.0
_LARGEST_REGION = 800


class Pyramid:
    """A frame and its halvings, made when first needed, so that no crop aliases."""

    def __init__(self, frame: Grey) -> None:
        self.shape: tuple[int, int] = (frame.shape[0], frame.shape[1])
        self._levels = [frame]

    def sample(self, view: Floats, size: int) -> Grey:
        """Black where the view leaves the frame."""
        rows = (a, b, _), (c, d, _) = view.tolist()
        step = math.sqrt(abs(a * d - b * c))
        level = self._deepen(int(math.log2(max(step / 1.4, 1))))
        # Warp at twice the size and halve; pixel centres shift with each change of scale.
        half = 0.5 ** (level + 1)
        finer = np.array([[x * half, y * half, (2 * offset + 1 - (x + y) / 2) * half - 0.5] for x, y, offset in rows])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return _halve(cv2.warpAffine(self._levels[level], finer, (2 * size,) * 2, flags=flags))

    def _deepen(self, level: int) -> int:
        while len(self._levels) <= level and min(self._levels[-1].shape) >= 2:
            self._levels.append(_halve(self._levels[-1]))
        return min(level, len(self._levels) - 1)


def _halve(image: Grey) -> Grey:
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)


def _view(x: float, y: float, half_axes: Floats, size: int) -> Floats:
    rows = zip((half_axes * (2 / size)).tolist(), (x, y), strict=True)
    return np.array([[a, b, centre - (a + b) * (size - 1) / 2] for (a, b), centre in rows])


def square_view(x: float, y: float, side: float, size: int) -> Floats:
    return _view(x, y, np.array([[side / 2, 0], [0, side / 2]]), size)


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
    return np.array([[x * stride, y * stride, offset + (x + y) * (stride - 1) / 2] for x, y, offset in view.tolist()])
