"""The simulated headset: as a stream, and as the grid of gaze points and brightness levels."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product

import numpy as np

from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import BOTH_EYES, Eye, Frame
from edgeiris_capture.gaze import BRIGHTNESS_LEVELS, GAZE_POINTS, Prompt
from edgeiris_capture.source import Frames, Source
from edgeiris_capture.synthetic.attention import Attention
from edgeiris_capture.synthetic.behaviour import looking_at, put_on_headset
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.scene import Scene

FRAMES_PER_LEVEL = 5
_STREAM_HZ = 15  # what one core renders for two eyes, with time to spare
_GRID_HZ = 90
_UNREST = 0.05


class Simulator(Source):
    """One wearer, who follows every prompt. Each opening is a new wearing."""

    kind = "simulator"

    def __init__(self, subject: int = 1, seed: int = 0, wearing: int = 0, rate_hz: float = _STREAM_HZ) -> None:
        self.subject = subject
        self._seed, self._wearing, self._rate_hz = seed, wearing, rate_hz
        self._attention: Attention | None = None

    def frames(self) -> Frames:
        for eye, timestamp_ns, scene in self.scenes():
            if self.throttle.admits(eye, timestamp_ns):
                yield Frame(render(scene)[0], eye, timestamp_ns)
            elif self.throttle.interval_ns:  # Otherwise it runs as fast as it is read.
                time.sleep(1 / self._rate_hz / len(BOTH_EYES))

    def scenes(self) -> Iterator[tuple[Eye, int, Scene]]:
        """What `frames` renders, with each one's timestamp."""
        self._wearing += 1
        wearing = put_on_headset(self._seed, self.subject, self._wearing)
        rng = np.random.default_rng([self._seed, self.subject, 2, self._wearing])
        self._attention = attention = Attention(rng)
        for tick in count():
            moment = attention.advance(1 / self._rate_hz)
            for eye in BOTH_EYES:
                yield eye, round(tick * 1e9 / self._rate_hz), wearing.scene(eye, moment, rng, _UNREST)

    def warm_up(self) -> None:
        render(next(iter(Grid(seed=self._seed))).scene())

    def show(self, prompt: Prompt) -> None:
        if self._attention:
            self._attention.show(prompt)


@dataclass(frozen=True, slots=True)
class Shot:
    """One frame of the grid. It looks the same whichever other frames are asked for."""

    seed: int
    subject: int
    wearing: int
    gaze: int
    brightness: int
    index: int
    eye: Eye

    @property
    def timestamp_ns(self) -> int:
        level = (self.gaze - 1) * len(BRIGHTNESS_LEVELS) + self.brightness - 1
        return (level * FRAMES_PER_LEVEL + self.index - 1) * 10**9 // _GRID_HZ

    def scene(self) -> Scene:
        instant = [self.seed, self.subject, 3, self.wearing, self.gaze, self.brightness, self.index]
        moment = looking_at(Prompt.at(self.gaze, self.brightness), np.random.default_rng(instant))
        rng = np.random.default_rng([*instant, 1 + BOTH_EYES.index(self.eye)])
        return put_on_headset(self.seed, self.subject, self.wearing).scene(self.eye, moment, rng)


@dataclass(frozen=True, slots=True)
class Grid:
    subjects: int = 1
    wearings: Sequence[int] = (1,)
    gaze: Sequence[int] = GAZE_POINTS
    brightness: Sequence[int] = BRIGHTNESS_LEVELS
    frames: int = FRAMES_PER_LEVEL
    eyes: Sequence[Eye] = BOTH_EYES
    seed: int = 0

    def __post_init__(self) -> None:
        for name, values, allowed in (
            ("subjects", [self.subjects], range(1, 100_001)),
            ("wearings", self.wearings, range(1, 1001)),
            ("gaze points", self.gaze, GAZE_POINTS),
            ("brightness levels", self.brightness, BRIGHTNESS_LEVELS),
            ("frames", [self.frames], range(1, FRAMES_PER_LEVEL + 1)),
            ("the seed", [self.seed], range(1 << 32)),
        ):
            if not all(value in allowed for value in values):
                raise InputError(f"{name} must lie between {allowed[0]} and {allowed[-1]}")

    def __len__(self) -> int:
        choices = len(self.wearings) * len(self.gaze) * len(self.brightness) * len(self.eyes)
        return self.subjects * self.frames * choices

    def __iter__(self) -> Iterator[Shot]:
        subjects, indices = range(1, self.subjects + 1), range(1, self.frames + 1)
        for labels in product(subjects, self.wearings, self.gaze, self.brightness, indices, self.eyes):
            yield Shot(self.seed, *labels)
