"""Where in the encoder's crop each point of the iris lies.

Rings between the pupil's ellipse and the iris's would be right for a flat iris in air. The cornea bends the view and
the limbus hides the near rim, so a correction is added. It is a polynomial in the ellipses, fitted on rendered eyes.
"""

import math

import numpy as np

from edgeiris.recognition.template import RINGS, SPOKES
from edgeiris_capture.arrays import Floats
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.jit import jit

# From the pupil's edge at 0 to the iris's root at 1, and once around. Both are SPOKES by RINGS.
RADII, ANGLES = np.meshgrid(np.linspace(0.07, 0.82, RINGS), np.arange(SPOKES) * (2 * np.pi / SPOKES))


def pose_terms(iris: Ellipse, pupil: Ellipse) -> Floats:
    to_circle = iris.to_circle
    centre = to_circle @ (pupil.x - iris.x, pupil.y - iris.y)
    axes = to_circle @ pupil.stretch
    squash = 1 - iris.aspect
    return _terms(centre, axes @ axes.T, squash * math.cos(2 * iris.angle), squash * math.sin(2 * iris.angle))


@jit
def _terms(centre: Floats, spread: Floats, squash_x: float, squash_y: float) -> Floats:
    root = math.sqrt(max(spread[0, 0] * spread[1, 1] - spread[0, 1] ** 2, 0.0))
    scale = math.sqrt(spread[0, 0] + spread[1, 1] + 2 * root)
    size, wide, skew = scale / 2, (spread[0, 0] - spread[1, 1]) / (2 * scale), spread[0, 1] / scale
    linear = np.array([1.0, 3 * centre[0], 3 * centre[1], 3 * (size - 0.4), 5 * wide, 5 * skew, squash_x, squash_y])
    terms = np.empty(len(linear) * (len(linear) + 1) // 2, np.float32)
    count = 0
    for first in range(len(linear)):
        for second in range(first, len(linear)):
            terms[count] = linear[first] * linear[second]
            count += 1
    return terms


def lattice_points(weights: Floats, iris: Ellipse, pupil: Ellipse) -> Floats:
    """(SPOKES, RINGS, 2), where the iris's ellipse is the unit circle."""
    points: Floats = (pose_terms(iris, pupil) @ weights).reshape(SPOKES, RINGS, 2)
    return points
