"""The quality gate. It scores every frame, and refuses only what cannot be recognised."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edgeiris.recognition.encode import IrisCrop
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse, invert
from edgeiris_capture.jit import jit
from edgeiris_capture.scores import NORMAL_FROM, SHUT_BELOW, degradations, quality_scores

Reason = Literal["no_eye", "closed", "out_of_frame", "too_small", "no_texture"]
ADVICE: dict[Reason, str] = {
    "no_eye": "Put the headset on and open your eyes.",
    "closed": "Open your eyes wider.",
    "out_of_frame": "Centre the headset on your eyes.",
    "too_small": "Bring the headset closer, and open your eyes wide.",
    "no_texture": "Hold still, and clean the lenses.",
}

LEAST_IRIS_WIDTH_PX = 80  # Errors rise below 50 px, which is what this leaves across an iris seen from 50 degrees.
LEAST_TEXTURE = 0.0035
_CLEAR_TEXTURE, _CLEAR_BLUR, _LEAST_TRUST = 0.007, 0.28, 0.4
_LEAST_SHOWN_PX = 3300
_LEAST_IN_FRAME = 0.45  # of the iris's outline
_MOST_DOUBT = 0.45
_NOISE_IN_DETAIL = 0.35
_RIM_POINTS = 32
_EDGE_REACH = 0.12  # to each side of the pupil's edge, in iris radii
_EDGE_STEPS = 17


@dataclass(frozen=True, slots=True)
class Quality:
    scores: dict[str, float]  # six, from 0 to 1; higher is better
    reasons: tuple[Reason, ...]  # why the frame is refused
    texture: float = 0.0  # the pattern's contrast; measured only if nothing else refuses the frame

    @property
    def usable(self) -> bool:
        return not self.reasons

    @property
    def degradations(self) -> tuple[str, ...]:
        """The scores that are below their line."""
        return degradations(self.scores)

    @property
    def normal(self) -> bool:
        return self.usable and not self.degradations

    @property
    def summary(self) -> str:
        if self.reasons:
            return f"refused: {', '.join(self.reasons)}"
        return f"usable, degraded: {', '.join(self.degradations)}" if self.degradations else "usable, normal"


def no_eye() -> Quality:
    return Quality(dict.fromkeys(NORMAL_FROM, 0.0), ("no_eye",))


def assess(frame: Grey, location: Location) -> Quality:
    """All but the texture."""
    iris, pupil = location.iris, location.pupil
    blur = _edge_blur(frame, pupil, _EDGE_REACH * iris.major)
    scores = quality_scores(iris, pupil, location.coverage, blur / iris.major)
    reasons: list[Reason] = []
    if location.doubt > _MOST_DOUBT:
        reasons.append("no_eye")
    elif _share_in_frame(iris, *frame.shape) < _LEAST_IN_FRAME:
        reasons.append("out_of_frame")
    elif scores["eyelid"] < SHUT_BELOW:
        reasons.append("closed")
    shown_px = math.pi * (iris.major * iris.minor - pupil.major * pupil.minor) * scores["eyelid"]
    if 2 * iris.major < LEAST_IRIS_WIDTH_PX or (not reasons and shown_px < _LEAST_SHOWN_PX):
        reasons.append("too_small")
    return Quality(scores, tuple(reasons))


def _share_in_frame(iris: Ellipse, height: int, width: int) -> float:
    return sum(0 <= x < width and 0 <= y < height for x, y in iris.outline(_RIM_POINTS).tolist()) / _RIM_POINTS


def with_texture(quality: Quality, crop: IrisCrop, location: Location) -> Quality:
    texture = _contrast(crop, location)
    return Quality(quality.scores, quality.reasons + (() if texture >= LEAST_TEXTURE else ("no_texture",)), texture)


def trust(quality: Quality) -> float:
    """Below 1 for a faint or blurred iris, where what the camera adds outweighs the pattern, and strangers share it."""
    faint, blurred = min(quality.texture / _CLEAR_TEXTURE, 1), min(quality.scores["blur"] / _CLEAR_BLUR, 1)
    return max(float(faint**0.75 * blurred), _LEAST_TRUST)


def _contrast(iris: IrisCrop, location: Location) -> float:
    """Typical detail as a share of the brightness, less what noise explains, where the iris shows best.

    The encoder's input is equalised, so noise looks like a pattern to it. This looks at the pixels.
    """
    # The first and last rings would see the pupil's edge and the limbus.
    places = iris.places[:, 1:-1].reshape(-1, 2)
    bareness = _bareness(location.maps, invert(location.maps_view), iris.view, places)
    best = places[bareness.argsort()[len(places) // 2 :]]
    crop = iris.pixels.astype(np.float32)
    smooth = cv2.GaussianBlur(crop, (5, 5), 1.0)
    bands = _bands(crop, smooth, cv2.GaussianBlur(smooth, (11, 11), 2.0), best)
    detail, noise, level = np.sort(bands)[:, len(best) // 2].tolist()
    return float(math.sqrt(max(detail**2 - (_NOISE_IN_DETAIL * noise) ** 2, 0.0)) / (level + 1))


@jit
def _bareness(maps: Floats, to_maps: Floats, view: Floats, places: Floats) -> Floats:
    """At each place in the crop, the logit of being exposed, with no lash and no glare."""
    bareness = np.empty(len(places), np.float32)
    for index in range(len(places)):
        x, y = _mapped(view, places[index, 0], places[index, 1])
        x, y = _mapped(to_maps, x, y)
        cell = maps[_nearest(y, len(maps)), _nearest(x, len(maps))]
        bareness[index] = min(cell[2], -cell[3], -cell[4])
    return bareness


@jit
def _bands(crop: Floats, smooth: Floats, shading: Floats, places: Floats) -> Floats:
    """Detail, noise and brightness at each place."""
    bands = np.empty((3, len(places)), np.float32)
    for index in range(len(places)):
        at = _nearest(places[index, 1], len(crop)), _nearest(places[index, 0], len(crop))
        bands[0, index], bands[1, index] = abs(smooth[at] - shading[at]), abs(crop[at] - smooth[at])
        bands[2, index] = shading[at]
    return bands


@jit
def _mapped(affine: Floats, x: float, y: float) -> tuple[float, float]:
    return affine[0, 0] * x + affine[0, 1] * y + affine[0, 2], affine[1, 0] * x + affine[1, 1] * y + affine[1, 2]


@jit
def _nearest(position: float, side: int) -> int:
    return min(max(int(position + 0.5), 0), side - 1)


def _edge_blur(frame: Grey, pupil: Ellipse, reach: float) -> float:
    """Sigma in pixels of the blur that would soften a step as much as the pupil's edge is softened."""
    sigmas = np.sort(_edge_sigmas(frame, pupil.outline(_RIM_POINTS), pupil.x, pupil.y, reach))
    # Motion blurs in one direction only, so look past the median.
    return float(sigmas[len(sigmas) * 6 // 10]) if len(sigmas) >= 4 else reach / 3


@jit
def _edge_sigmas(frame: Grey, rim: Floats, centre_x: float, centre_y: float, reach: float) -> Floats:
    step = 2 * reach / (_EDGE_STEPS - 1)
    profile, sigmas, found = np.empty(_EDGE_STEPS), np.empty(len(rim)), 0
    for ray in range(len(rim)):
        across, down = rim[ray, 0] - centre_x, rim[ray, 1] - centre_y
        length = math.hypot(across, down)
        for index in range(_EDGE_STEPS):
            outwards = 1 + (index * step - reach) / length
            profile[index] = _bilinear(frame, centre_x + across * outwards, centre_y + down * outwards)
        rise = profile[-4:].mean() - profile[:4].mean()
        # A glint or a lash on the way is no clean step.
        if rise > 0.6 * (profile.max() - profile.min()) > 0:
            steepest = 0.0
            for index in range(2, _EDGE_STEPS):
                steepest = max(steepest, (profile[index] - profile[index - 2]) / (2 * step))
            sigmas[found] = math.sqrt(max((rise / steepest) ** 2 / (2 * math.pi) - step**2 / 2, 0.0))
            found += 1
    return sigmas[:found]


@jit
def _bilinear(frame: Grey, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), frame.shape[1] - 1.001), min(max(y, 0.0), frame.shape[0] - 1.001)
    column, row = int(x), int(y)
    right, below = x - column, y - row
    upper = frame[row, column] * (1 - right) + frame[row, column + 1] * right
    lower = frame[row + 1, column] * (1 - right) + frame[row + 1, column + 1] * right
    return float(upper * (1 - below) + lower * below)
