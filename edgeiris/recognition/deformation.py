"""Did the eye change between two frames in a way that no flat picture can?

However a print is moved, turned or tilted, one homography carries each frame onto the other. In a living eye the
iris moves against the lids and the glints, and the pupil against the iris. So points are followed from one frame to
the other, and those that the best homography leaves behind are counted. A point that is lost counts for nothing.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edgeiris.recognition.crop import Pyramid, square_view
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.geometry import Ellipse, map_points

LEAST_DEFORMATION = 0.22  # that counts as life
_SIZE, _SPAN = 160, 3.6  # of a patch, in pixels and in iris radii
_WINDOW = 15
_GRID = np.mgrid[17:144:9, 17:144:9].reshape(2, -1).T.astype(np.float32)
_OFFSETS = (np.mgrid[:_WINDOW, :_WINDOW].reshape(2, -1).T - _WINDOW // 2).astype(np.float32)
_FRAME_MARGIN = 0.05  # A picture that is shifted in software has its borders filled in.
_LEAST_LIKENESS = 0.8
_MOST_LINEAR = 0.7
_LEAST_POINTS = 14
_LEAST_SLIP_PX, _SLIP_PER_NOISE = 0.15, 1.5
_SLIP_PER_SHIFT = 0.07  # A lens bends a moving picture a little.
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)


@dataclass(frozen=True)
class Patch:
    """The eye and its lids."""

    pixels: Grey
    view: Floats
    frame_shape: tuple[int, ...]

    @classmethod
    def around(cls, frame: Grey, iris: Ellipse) -> "Patch":
        view = square_view(iris.x, iris.y, _SPAN * iris.major, _SIZE)
        return cls(Pyramid(frame).sample(view, _SIZE), view, frame.shape)

    @cached_property
    def detail(self) -> Grey:
        """At an even contrast, whatever the light."""
        fine = cv2.GaussianBlur(self.pixels.astype(np.float32), (5, 5), 0.9)
        detail = fine - cv2.blur(fine, (9, 9))
        even: Grey = (128.5 + 40 * (detail / (cv2.blur(np.abs(detail), (15, 15)) + 0.7)).clip(-3, 3)).astype(np.uint8)
        return even

    @cached_property
    def trusted(self) -> Integers:
        """A mask without the frame's border, nor the edge of what is saturated, which moves with the exposure."""
        smooth, square = cv2.blur(self.pixels, (3, 3)), np.ones((7, 7), np.uint8)
        saturated = cv2.morphologyEx((smooth > 0.94 * smooth.max()).view(np.uint8), cv2.MORPH_OPEN, square)
        margin = _FRAME_MARGIN * min(self.frame_shape) + _WINDOW / 2 * self.view[0, 0]
        x, y = map_points(self.view, np.repeat(np.arange(_SIZE)[:, None], 2, axis=1)).T
        rows, columns = (
            (at > margin) & (at < side - margin) for at, side in zip((y, x), self.frame_shape, strict=True)
        )
        trusted: Integers = np.outer(rows, columns) > cv2.dilate(saturated, square, iterations=3)
        return trusted

    @cached_property
    def corners(self) -> Floats:
        """Points that can be placed in both directions. One on a line would slide along it."""
        x, y = (_windows(cv2.Sobel(self.detail, cv2.CV_32F, *order), _GRID) for order in ((1, 0), (0, 1)))
        xx, xy, yy = ((a * b).sum(axis=1) for a, b in ((x, x), (x, y), (y, y)))
        corners: Floats = _GRID[(np.hypot(xx - yy, 2 * xy) < _MOST_LINEAR * (xx + yy)) & self.trusts(_GRID)]
        return corners

    def trusts(self, points: Floats) -> Integers:
        x, y = points.clip(0, _SIZE - 1).astype(np.intp).T
        trusted: Integers = self.trusted[y, x]
        return trusted


def deformation(first: Patch, second: Patch) -> float:
    """The share of the points that moved against the rest. 0 where too few can be followed."""
    if (rough := _homography(*_follow(first, second.detail)[:2])) is None:
        return 0.0
    # Once more with the turn and the tilt taken out, which would bias each point.
    aligned = cv2.warpPerspective(second.detail, rough, (_SIZE, _SIZE), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    starts, ends, likeness = _follow(first, aligned)
    if (fine := _homography(starts, ends)) is None:
        return 0.0
    landed = _through(rough, ends)
    shifts = np.hypot(*(map_points(second.view, landed) - map_points(first.view, starts)).T) / first.view[0, 0]
    slips = np.hypot(*(ends - _through(fine, starts)).T)
    chance = _LEAST_SLIP_PX + _SLIP_PER_NOISE * np.sqrt(1 - likeness) + _SLIP_PER_SHIFT * np.median(shifts)
    slipped = (slips > chance) & second.trusts(landed)
    return float(slipped.sum() / max(len(starts), 3 * _LEAST_POINTS))


def _follow(first: Patch, second: Grey) -> tuple[Floats, Floats, Floats]:
    """Those of the corners that are found again, where, and how alike they look."""
    if not len(points := first.corners):
        return points, points, points
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        first.detail, second, points, points.copy(), winSize=(_WINDOW, _WINDOW), maxLevel=3, criteria=_STOP
    )
    windows = _windows(first.detail, points), _windows(second, ends)
    here, there = (each - each.mean(axis=1, keepdims=True) for each in windows)
    likeness = (here * there).sum(axis=1) / np.sqrt((here**2).sum(axis=1) * (there**2).sum(axis=1) + 1e6)
    kept = (found.ravel() > 0) & (likeness > _LEAST_LIKENESS)
    return points[kept], ends[kept], likeness[kept]


def _windows(image: Grey, points: Floats) -> Floats:
    """A row of pixels for each point."""
    x, y = (points[:, None, axis] + _OFFSETS[:, axis] for axis in (0, 1))
    return cv2.remap(image.astype(np.float32), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _homography(starts: Floats, ends: Floats) -> Floats | None:
    if len(starts) < _LEAST_POINTS:
        return None
    homography, agreeing = cv2.findHomography(starts, ends, cv2.RANSAC, 0.7, maxIters=100)
    return homography if homography is not None and agreeing.sum() >= _LEAST_POINTS else None


def _through(homography: Floats, points: Floats) -> Floats:
    mapped: Floats = cv2.perspectiveTransform(points[None], homography)[0]
    return mapped
