"""Simulated wearers through the daemon's own enrolment and attempt rules, with no daemon."""

import random
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import takewhile

from edgeiris import Recognizer
from edgeiris.decision.attempt import Attempt, Irises
from edgeiris.decision.challenge import Challenge
from edgeiris.decision.enrolment import enrolled_irises
from edgeiris.decision.guide import Guide
from edgeiris.decision.streams import gather_views, prompted, run_attempt
from edgeiris.decision.tracking import Tracker
from edgeiris.decision.verification import Verification
from edgeiris.service.config import Config
from edgeiris_capture.frame import Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.source import Source

_DISPLAY_LAG_NS = (20_000_000, 150_000_000)

recognizer = cache(Recognizer)


def enrol(wearer: Source) -> Irises:
    guide = Guide()
    views = gather_views(prompted(wearer.frames(), guide, wearer.show), Tracker(recognizer()).read, guide)
    return enrolled_irises(recognizer(), views)


def new_attempt(irises: Irises, learnt: Irises | None = None) -> Attempt:
    return Attempt(recognizer(), {"owner": irises}, Config().far, learnt={"owner": learnt or {}})


def verify(attempt: Attempt, frames: Iterable[Frame]) -> Verification:
    """With the default settings. The frames' timestamps begin at 0."""
    in_time = takewhile(lambda frame: frame.timestamp_ns < Config().timeout_ms * 10**6, frames)
    run_attempt(verification := Verification(attempt), in_time, Tracker(recognizer()).read)
    return verification


def challenge(
    attempt: Attempt, frames: Iterable[Frame], show: Callable[[Prompt], None], rng: random.Random
) -> Verification:
    """The display lags. Half of the apps know it, and the rest say "shown" too early."""
    steps, lag_ns, knows = Challenge(rng), rng.randrange(*_DISPLAY_LAG_NS), rng.random() < 0.5

    def displayed() -> Iterator[Frame]:
        asked, appears_ns = None, 0
        for frame in frames:
            if steps.number != asked:
                asked, appears_ns = steps.number, frame.timestamp_ns + lag_ns
            if appeared := frame.timestamp_ns >= appears_ns:
                show(steps.prompt)
            if appeared or not knows:
                steps.shown(frame.timestamp_ns)
            yield frame

    run_attempt(verification := Verification(attempt, challenge=steps), displayed(), Tracker(recognizer()).read)
    return verification
