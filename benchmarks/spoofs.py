"""Simulated spoofs, as sources. Each starts from a picture of the owner. The tests use these too."""

from itertools import count

import cv2
import numpy as np

from edgeiris_capture.arrays import Grey
from edgeiris_capture.frame import Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.images import through_jpeg
from edgeiris_capture.source import Frames, Source
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.simulator import Simulator

INTERVAL_NS = 10**9 // 15
_SHIFT_PER_DEGREE = 0.0045  # of the frame, about as far as the simulator's iris moves


class Print(Source):
    """A flat picture before the left camera, under sensor noise and flicker. A hand moves it after the targets."""

    kind = "camera"

    def __init__(self, image: Grey, seed: int, shake: float = 0.0, tilt: float = 0.0) -> None:
        """`shake` and `tilt` are shares of the frame's side."""
        self._image, self._rng, self._shake, self._tilt = image, np.random.default_rng(seed), shake, tilt
        self._aim = np.zeros(2)

    def show(self, prompt: Prompt) -> None:
        self._aim = np.array([prompt.right_degrees, prompt.up_degrees]) * _SHIFT_PER_DEGREE * (self._shake > 0)

    def frames(self) -> Frames:
        rng, (height, width) = self._rng, self._image.shape
        corners, side = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32), min(height, width)
        noise = rng.uniform(0.5, 4) * rng.standard_normal((2 * height, width), np.float32)
        compressed = rng.random() < 0.3
        for number in count():
            degrees, zoom = rng.normal(0, 100 * self._shake), rng.lognormal(0, self._shake)
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
            shift = side * (self._aim + rng.normal(0, self._shake, 2) + rng.normal(0, self._tilt, (4, 2)))
            warp = cv2.getPerspectiveTransform(
                corners, (corners @ turn[:, :2].T + turn[:, 2] + shift).astype(np.float32)
            )
            image = cv2.warpPerspective(self._image, warp, (width, height), borderMode=cv2.BORDER_REFLECT)
            if self._shake and rng.random() < 0.3:
                image = cv2.blur(image, (5, 1) if rng.random() < 0.5 else (3, 3))
            grain = noise[rng.integers(height) :][:height]
            image = cv2.addWeighted(image, rng.lognormal(0, 0.05), grain, 1, 0, dtype=cv2.CV_8U)
            yield Frame(through_jpeg(image, 60) if compressed else image, "left", number * INTERVAL_NS)


class Splice(Source):
    """An impostor's living eye follows the challenge, and the owner's still is cut in."""

    kind = "camera"
    WAYS = ("every other frame", "the other eye", "first and last")

    def __init__(self, still: Print, impostor: Simulator, way: str) -> None:
        self._still, self._impostor, self._way = still, impostor, way

    def show(self, prompt: Prompt) -> None:
        self._impostor.show(prompt)

    def frames(self) -> Frames:
        stills = self._still.frames()
        for eye, timestamp_ns, scene in self._impostor.scenes():
            tick = round(timestamp_ns / INTERVAL_NS)
            if self._way == "the other eye":
                cut_in = eye == "left"
            elif eye == "left":
                cut_in = tick % 2 == 0 if self._way == "every other frame" else not 5 <= tick < 32
            else:
                continue
            yield Frame(next(stills).image if cut_in else render(scene)[0], eye, timestamp_ns)
