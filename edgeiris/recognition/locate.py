"""Find the iris and the pupil: once in the whole frame, then zoomed in."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from edgeiris.recognition.contrast import standardised
from edgeiris.recognition.crop import LOCATOR_SIZE, Pyramid, cell_view, frame_view, zoom_view
from edgeiris_capture.arrays import Floats, Integers
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.jit import jit
from edgeiris_capture.scores import Coverage
from edgeiris_models.runtimes import Network

MAP_NAMES = ("iris", "pupil", "exposed", "lashes", "glare")
STRIDE = 2
EDGE_LOGITS = 4.0  # a cell goes from empty to full over this range

_FAINT_LOGIT = -2.0  # a hint this weak in the whole frame still earns a closer look
_LEAST_IRIS_CELLS = 60
_LEAST_PUPIL_CELLS = 2
_MOST_ZOOMS = 3
_SETTLED = 0.2  # in iris radii
_SURE = 0.35  # doubt


@dataclass(frozen=True, slots=True)
class Location:
    iris: Ellipse  # whole, hidden parts included
    pupil: Ellipse
    coverage: Coverage
    doubt: float  # share of the iris's area where the locator could not tell
    maps: Floats = field(repr=False, compare=False)  # logits, in the order of MAP_NAMES
    maps_view: Floats = field(repr=False, compare=False)

    @property
    def visible(self) -> Floats:
        """For each cell of the maps, the share that shows bare iris."""
        _, _, exposed, lashes, glare = np.moveaxis(1 / (1 + np.exp(-self.maps)), -1, 0)
        visible: Floats = np.clip(exposed - lashes - glare, 0, 1)
        return visible


def locate(network: Network, frame: Pyramid, near: Ellipse | None = None) -> Location | None:
    """`near` is where the iris just was. The whole frame is searched only if it is not clearly there."""
    if near and (location := _close_in(network, frame, near)) and location.doubt < _SURE:
        return location
    view = frame_view(*frame.shape)
    logits = network(standardised(frame.sample(view, LOCATOR_SIZE)))
    blob = _strongest_blob(logits, _FAINT_LOGIT)
    if blob is None:
        return None
    faint = logits[..., 0].max() < EDGE_LOGITS / 2
    iris_sums = _sum_maps(logits - np.float32(_FAINT_LOGIT) if faint else logits, blob)[0]
    return _close_in(network, frame, _ellipse(iris_sums[0], cell_view(view, STRIDE)))


def _close_in(network: Network, frame: Pyramid, guess: Ellipse) -> Location | None:
    for _ in range(_MOST_ZOOMS):
        location = _zoom(network, frame, guess)
        if location is None:
            return None
        iris = location.iris
        if math.hypot(iris.x - guess.x, iris.y - guess.y) + abs(iris.major - guess.major) < _SETTLED * iris.major:
            break
        guess = iris
    return location


def _zoom(network: Network, frame: Pyramid, guess: Ellipse) -> Location | None:
    view = zoom_view(guess)
    logits = network(standardised(frame.sample(view, LOCATOR_SIZE)))
    blob = _strongest_blob(logits, -EDGE_LOGITS / 2)
    if blob is None:
        return None
    (iris, pupil), (exposed, lashes, glare, unsure) = _sum_maps(logits, blob)
    if iris[0] < _LEAST_IRIS_CELLS or not _LEAST_PUPIL_CELLS < pupil[0] < 0.8 * iris[0]:
        return None
    coverage = Coverage(min(exposed / (iris[0] - pupil[0]), 1.0), lashes / max(exposed, 1), glare / max(exposed, 1))
    cells = cell_view(view, STRIDE)
    return Location(_ellipse(iris, cells), _ellipse(pupil, cells), coverage, unsure / iris[0], logits, cells)


def _strongest_blob(logits: Floats, floor: float) -> Integers | None:
    """The connected part of the iris map that holds the most evidence."""
    evidence = logits[..., 0] - np.float32(floor)
    count, labels = cv2.connectedComponents((evidence > 0).view(np.uint8))
    if count == 1:
        return None
    strongest = 1 if count == 2 else np.bincount(labels.ravel(), evidence.ravel())[1:].argmax() + 1
    blob: Integers = labels == strongest
    return blob


@jit
def _sum_maps(logits: Floats, blob: Integers) -> tuple[Floats, Floats]:
    """Within the blob: raw moments of iris and pupil; the other maps' areas, and the undecided area."""
    moments, areas = np.zeros((2, 6)), np.zeros(4)
    for y in range(blob.shape[0]):
        for x in range(blob.shape[1]):
            if not blob[y, x]:
                continue
            for part in range(2):
                filled = min(max(logits[y, x, part] / EDGE_LOGITS + 0.5, 0.0), 1.0)
                for index, power in enumerate((1, x, y, x * x, x * y, y * y)):
                    moments[part, index] += filled * power
                areas[3] += 4 * filled * (1 - filled)
            for part in range(3):
                if logits[y, x, 2 + part] > -4:
                    areas[part] += 1 / (1 + math.exp(-logits[y, x, 2 + part]))
    return moments, areas


def _ellipse(moments: Floats, cells: Floats) -> Ellipse:
    x, y, xx, xy, yy = (moments[1:] / max(moments[0], 1e-6)).tolist()
    # The floor keeps a blob of one cell from collapsing to a line.
    in_cells = Ellipse.from_covariance(x, y, max(xx - x * x, 0.1), xy - x * y, max(yy - y * y, 0.1))
    return in_cells.mapped(cells)
