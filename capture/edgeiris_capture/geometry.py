"""Ellipses and affine maps, in pixels: x to the right, y down, pixel centres on whole numbers."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats


@dataclass(frozen=True, slots=True)
class Ellipse:
    x: float
    y: float
    major: float  # half the long axis
    minor: float
    angle: float  # of the long axis, in radians from x towards y

    @classmethod
    def from_covariance(cls, x: float, y: float, xx: float, xy: float, yy: float) -> "Ellipse":
        """The filled ellipse that has this centroid and these second central moments."""
        mean, spread = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        major, minor = (2 * math.sqrt(max(variance, 1e-9)) for variance in (mean + spread, mean - spread))
        return cls(float(x), float(y), major, minor, math.atan2(2 * xy, xx - yy) / 2)

    @classmethod
    def around(cls, points: Floats) -> "Ellipse":
        """The ellipse with the moments of the points' convex hull."""
        moments = cv2.moments(cv2.convexHull(points.astype(np.float32)))
        area = max(moments["m00"], 1e-9)
        return cls.from_covariance(*(moments[name] / area for name in ("m10", "m01", "mu20", "mu11", "mu02")))

    @property
    def aspect(self) -> float:
        return self.minor / self.major

    @property
    def stretch(self) -> Floats:
        """The symmetric 2x2 map from the unit circle onto this ellipse. It turns nothing."""
        return _symmetric(self.major, self.minor, self.angle)

    @property
    def to_circle(self) -> Floats:
        """The inverse of `stretch`."""
        return _symmetric(1 / self.major, 1 / self.minor, self.angle)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        half_width, half_height = (math.hypot(*row) for row in self.stretch.tolist())
        return self.x - half_width, self.y - half_height, self.x + half_width, self.y + half_height

    def outline(self, count: int) -> Floats:
        """The points (count, 2) that `stretch` makes of even steps around the unit circle."""
        points: Floats = _unit_circle(count) @ self.stretch + (self.x, self.y)
        return points

    def mapped(self, affine: Floats) -> "Ellipse":
        # In plain floats, as numpy's calls would cost more than the sums.
        (a, b, right), (c, d, down) = affine.tolist()
        cos, sin = math.cos(self.angle) / 2, math.sin(self.angle) / 2
        long_x, long_y = self.major * (a * cos + b * sin), self.major * (c * cos + d * sin)
        short_x, short_y = self.minor * (b * cos - a * sin), self.minor * (d * cos - c * sin)
        xx, xy, yy = long_x**2 + short_x**2, long_x * long_y + short_x * short_y, long_y**2 + short_y**2
        return Ellipse.from_covariance(a * self.x + b * self.y + right, c * self.x + d * self.y + down, xx, xy, yy)


def _symmetric(along: float, across: float, angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    skew = (along - across) * cos * sin
    return np.array([[along * cos * cos + across * sin * sin, skew], [skew, along * sin * sin + across * cos * cos]])


@cache
def _unit_circle(count: int) -> Floats:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def map_points(affine: Floats, points: Floats) -> Floats:
    mapped: Floats = points @ affine[:, :2].T + affine[:, 2]
    return mapped


def invert(affine: Floats) -> Floats:
    return cv2.invertAffineTransform(affine)
