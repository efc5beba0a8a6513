"""How long each stage takes on this machine, and whether it keeps up with a stream."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from edgeiris.decision.tracking import Tracker
from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye, Frame

Clip = Mapping[Eye, Sequence[Grey]]  # each eye's frames, in order
_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Timing:
    p50_ms: float
    p99_ms: float
    worst_ms: float
    runs: int

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Timing":
        p50, p99, worst = np.round(1000 * np.quantile(seconds, (0.5, 0.99, 1)), 4).tolist()
        return cls(p50, p99, worst, len(seconds))


@dataclass(frozen=True, slots=True)
class Stream:
    rate_hz: float  # of each eye
    frames: int
    dropped: int
    core_share: float
    reads: dict[str, Timing]  # of the frames that gave a template, and of the rest


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def forth_and_back(clip: Sequence[_Item], tick: int) -> _Item:
    """So that a short clip plays for long, without a jump."""
    place = tick % (2 * len(clip))
    return clip[min(place, 2 * len(clip) - 1 - place)]


def time_stages(recognizer: Recognizer, frames: Sequence[Grey], runs: int) -> dict[str, Timing]:
    """Over the frames that give a template: refused ones are cheaper, and would flatter the figures."""
    usable = [(frame, template) for frame in frames if (template := recognizer.read(frame).template)]
    if not usable:
        raise InputError("no frame is usable, so there is nothing to time")
    recognizer.compare(usable[0][1], usable[0][1])
    seconds: dict[str, list[float]] = defaultdict(list)
    marks = [0.0]

    def lap(stage: str) -> None:
        marks.append(time.perf_counter())
        seconds[stage].append(marks[-1] - marks[-2])

    for run in range(runs):
        (frame, template), (_, other) = usable[run % len(usable)], usable[(run + 1) % len(usable)]
        marks[:] = [time.perf_counter()]
        recognizer.read(frame, lap=lap)
        seconds["frame_to_template"].append(time.perf_counter() - marks[0])
        seconds["compare"].append(seconds_of(recognizer.compare, template, other))
    return {stage: Timing.of(times) for stage, times in seconds.items()}


def time_stream(recognizer: Recognizer, clip: Clip, rate_hz: float, seconds: float) -> Stream:
    """Plays the clip in real time. As in the daemon, a frame is dropped once its successor has come."""
    tracker, ticks, dropped = Tracker(recognizer), max(round(rate_hz * seconds), 1), 0
    reads: dict[str, list[float]] = defaultdict(list)
    started, cpu_before = time.perf_counter(), time.process_time()
    for tick in range(ticks):
        time.sleep(max(started + tick / rate_hz - time.perf_counter(), 0))
        for eye, images in clip.items():
            if (now := time.perf_counter()) > started + (tick + 1) / rate_hz:
                dropped += 1
                continue
            reading = tracker.read(Frame(forth_and_back(images, tick), eye, 0))
            reads["tracked" if reading.template else "refused"].append(time.perf_counter() - now)
    core_share = (time.process_time() - cpu_before) / max(ticks / rate_hz, time.perf_counter() - started)
    timings = {kind: Timing.of(times) for kind, times in sorted(reads.items(), reverse=True)}
    return Stream(rate_hz, ticks * len(clip), dropped, round(core_share, 3), timings)
