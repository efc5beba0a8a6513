"""A simulated wearer's eyes over time: saccades and their latency, drift, blinks and the pupil's reflex."""

import math
from collections import deque

import numpy as np

from edgeiris_capture.gaze import Prompt
from edgeiris_capture.synthetic.behaviour import PUPIL_GAIN, Moment

_STEP_S = 0.01
_BLINK_S = 0.25
_PATIENCE_S = 2.5  # after which a prompt that stays the same is no longer looked at
_LAPSE_SHARE, _LAPSE_S = 0.04, 0.3  # of prompts that are answered late
_AIM_DEGREES = 0.6  # how far beside a target a fixation lies
_DRIFT_DEGREES = 0.12  # in a second
_NARROWING_S, _WIDENING_S = 0.4, 1.3
_HIPPUS, _HIPPUS_S = 0.02, 1.0  # the pupil's own unrest
_BLUR_PX = 0.03  # for each degree a second


class Attention:
    """Follows a prompt after a delay, and wanders when there is none. A direction is right + up * 1j, in degrees."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._clock = rng, 0.0
        self._reaction_s, self._reflex_s = rng.uniform((0.16, 0.2), (0.3, 0.32))
        self._gaze = self._aim = self._anywhere()
        self._flight, self._flight_left_s = 0j, 0.0  # degrees a second
        self._next_saccade, self._wander_at = math.inf, rng.uniform(0, 0.7)
        self._blink_at = rng.uniform(-_BLINK_S, 3)
        self._prompt: Prompt | None = None
        self._targets: deque[tuple[float, complex]] = deque()  # each with the time at which it takes effect
        self._lights: deque[tuple[float, float]] = deque()
        self._width = self._settled_width = _width_in(rng.uniform(0, 1))
        self._hippus = 0.0

    def show(self, prompt: Prompt) -> None:
        if prompt == self._prompt:
            return
        self._prompt, self._wander_at = prompt, self._clock + _PATIENCE_S
        delay = self._reaction_s * self._rng.lognormal(0, 0.18) + _LAPSE_S * (self._rng.random() < _LAPSE_SHARE)
        aim = complex(prompt.right_degrees, prompt.up_degrees) + self._scatter(_AIM_DEGREES)
        self._targets.append((self._clock + delay, aim))
        self._lights.append((self._clock + self._reflex_s, prompt.brightness))

    def advance(self, seconds: float) -> Moment:
        steps = math.ceil(seconds / _STEP_S)
        for _ in range(steps):
            self._clock += seconds / steps
            self._move_gaze(seconds / steps)
            self._move_pupil(seconds / steps)
        phase = (self._clock - self._blink_at) / _BLINK_S
        if phase > 1:
            self._blink_at = self._clock + self._rng.uniform(1, 4)
        return Moment(
            self._gaze.real,
            self._gaze.imag,
            brightness=math.sqrt(max(1 / self._width - 1, 0) / PUPIL_GAIN),
            openness=max(1 - 1.4 * math.sin(math.pi * phase), 0) if 0 < phase < 1 else 1.0,
            motion_px=_BLUR_PX * abs(self._flight) * (self._flight_left_s > 0),
            pupil_scale=1 + self._hippus,
        )

    def _move_gaze(self, seconds: float) -> None:
        rng = self._rng
        if self._clock >= self._wander_at:
            self._targets.append((self._clock, self._anywhere()))
            self._wander_at = self._clock + rng.uniform(0.25, 0.7)
        while self._targets and self._targets[0][0] <= self._clock:
            self._next_saccade, self._aim = self._targets.popleft()
        if self._clock >= self._next_saccade:
            # A saccade falls short, and a small one follows. Still smaller ones go on while the eye rests.
            jump = (self._aim - self._gaze) * rng.normal(0.93, 0.05) + self._scatter(0.15)
            self._flight_left_s = 0.021 + 0.0022 * abs(jump)
            self._flight = jump / self._flight_left_s
            self._next_saccade = self._clock + (rng.uniform(0.16, 0.26) if abs(jump) > 3 else rng.uniform(0.4, 1.2))
        flown = min(seconds, self._flight_left_s)
        self._gaze += self._flight * flown + self._scatter(_DRIFT_DEGREES * math.sqrt(seconds))
        self._flight_left_s -= flown

    def _move_pupil(self, seconds: float) -> None:
        while self._lights and self._lights[0][0] <= self._clock:
            self._settled_width = _width_in(self._lights.popleft()[1])
        gap = self._settled_width - self._width
        self._width += gap * seconds / (_WIDENING_S if gap > 0 else _NARROWING_S)
        share = seconds / _HIPPUS_S
        self._hippus += self._rng.normal(-self._hippus * share, _HIPPUS * math.sqrt(2 * share))

    def _anywhere(self) -> complex:
        return complex(*self._rng.uniform((-17, -13), (17, 13)))

    def _scatter(self, degrees: float) -> complex:
        return complex(*self._rng.normal(0, degrees, 2))


def _width_in(brightness: float) -> float:
    return 1 / (1 + PUPIL_GAIN * brightness**2)
