"""The six quality scores, defined once for the gate's estimates and the renderer's truth."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A client reads the lines from here, and must not import OpenCV.
    from edgeiris_capture.geometry import Ellipse

# Below these a frame is degraded. They are the lines of the ImmerIris paper; the formulas are ours.
NORMAL_FROM = {"eyelid": 0.60, "eyelash": 0.30, "dilation": 0.60, "gaze": 0.59, "reflection": 0.93, "blur": 0.36}
SHUT_BELOW = 0.4  # eyelid score under which too little iris shows to recognise it
_LASH_SHARE_AT_ZERO = 0.15
_BLUR_AT_HALF = 0.022


@dataclass(frozen=True, slots=True)
class Coverage:
    """What lies over the iris ring."""

    exposed: float  # share of the ring that is inside the frame and between the lids
    lashes: float  # share of the exposed part
    glare: float  # share of the exposed part


def quality_scores(iris: "Ellipse", pupil: "Ellipse", coverage: Coverage, blur: float) -> dict[str, float]:
    """Each from 0 to 1, higher is better. `blur` is the point spread's sigma, in iris radii."""
    scores = {
        "eyelid": coverage.exposed,
        "eyelash": 1 - coverage.lashes / _LASH_SHARE_AT_ZERO,
        "dilation": 1 - (pupil.major / iris.major) ** 2,
        "gaze": 1 - (math.acos(iris.aspect) / (math.pi / 2)) ** 2,
        "reflection": 1 - coverage.glare,
        "blur": 1 / (1 + (blur / _BLUR_AT_HALF) ** 2),
    }
    return {name: min(max(float(score), 0.0), 1.0) for name, score in scores.items()}


def degradations(scores: dict[str, float]) -> tuple[str, ...]:
    return tuple(name for name, line in NORMAL_FROM.items() if scores[name] < line)
