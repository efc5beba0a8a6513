"""The quality gate. It scores every frame, and refuses only what cannot be recognised."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edgeiris.recognition.encode import IrisCrop
from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.geometry import Ellipse, invert, map_points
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
_RIM_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_EDGE_REACH = 0.12  # to each side of the pupil's edge, in iris radii
_EDGE_STEPS = 17
_BARE = np.array([1, -1, -1], np.float32)  # exposed, with no lash and no glare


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
    rim = iris.outline(_RIM_ANGLES)
    reasons: list[Reason] = []
    if location.doubt > _MOST_DOUBT:
        reasons.append("no_eye")
    elif ((rim >= 0) & (rim < frame.shape[::-1])).all(axis=1).mean() < _LEAST_IN_FRAME:
        reasons.append("out_of_frame")
    elif scores["eyelid"] < SHUT_BELOW:
        reasons.append("closed")
    shown_px = math.pi * (iris.major * iris.minor - pupil.major * pupil.minor) * scores["eyelid"]
    if 2 * iris.major < LEAST_IRIS_WIDTH_PX or (not reasons and shown_px < _LEAST_SHOWN_PX):
        reasons.append("too_small")
    return Quality(scores, tuple(reasons))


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
    x, y = _nearest(map_points(invert(location.maps_view), map_points(iris.view, places)), len(location.maps))
    best = (location.maps[y, x, 2:] * _BARE).min(axis=1).argsort()[len(places) // 2 :]
    x, y = _nearest(places[best], len(iris.pixels))
    crop = iris.pixels.astype(np.float32)
    smooth = cv2.GaussianBlur(crop, (5, 5), 1.0)
    pixels, smoothed, shading = crop[y, x], smooth[y, x], cv2.GaussianBlur(smooth, (11, 11), 2.0)[y, x]
    detail, noise, level = np.sort(np.abs([smoothed - shading, pixels - smoothed, shading]))[:, len(best) // 2]
    return float(math.sqrt(max(detail**2 - (_NOISE_IN_DETAIL * noise) ** 2, 0.0)) / (level + 1))


def _nearest(points: Floats, side: int) -> Integers:
    return (points + 0.5).astype(np.intp).clip(0, side - 1).T


def _edge_blur(frame: Grey, pupil: Ellipse, reach: float) -> float:
    """Sigma in pixels of the blur that would soften a step as much as the pupil's edge is softened."""
    sigmas = np.sort(_edge_sigmas(frame, pupil.outline(_RIM_ANGLES), pupil.x, pupil.y, reach))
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
            steepest = (profile[2:] - profile[:-2]).max() / (2 * step)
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
