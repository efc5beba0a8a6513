"""One recording through the daemon's enrolment and attempt rules, with the scores that the daemon keeps to itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from edgeiris.decision.attempt import Attempt, Irises
from edgeiris.decision.enrolment import LEAST_FRAMES, EnrolmentError, View, enrolled_irises
from edgeiris.decision.streams import view_of
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.replay import Replay

_MOST_CANDIDATES = 128  # of each eye


@dataclass(frozen=True, slots=True)
class Step:
    name: str
    eye: Eye
    role: Literal["enrol", "verify"]
    reading: Reading
    score: float | None  # against the best enrolled view


@dataclass(frozen=True, slots=True)
class Result:
    outcome: Literal["accept", "reject", "retry"]
    frames_compared: int
    reason: str | None = None


def replay_attempt(
    recognizer: Recognizer, played: Replay, owner: Replay | None, far: float, show: Callable[[Step], None]
) -> Result:
    """Without an owner's recording, the first half of `played` enrols. Frames after the decision are still shown."""
    recognizer.threshold(far)  # Refuse a bad rate before the work.
    frames, reason = played.named_frames(), None
    enrolling = owner.named_frames() if owner else islice(frames, max(played.count() // 2, LEAST_FRAMES))
    try:
        irises = _enrol(recognizer, enrolling, (lambda step: None) if owner else show)
    except EnrolmentError as error:
        if owner:
            raise InputError(f"the owner's recording does not enrol: {error}") from error
        irises, reason = {}, f"the first half does not enrol: {error}"
    attempt = Attempt(recognizer, {"owner": irises}, far)
    for name, frame in frames:
        reading, score = recognizer.read(frame.image), None
        if reading.template:
            score = max(attempt.best_scores("owner", reading.template, frame.eye).values(), default=None)
            attempt.compare(reading.template, frame.eye, frame.timestamp_ns)
        show(Step(name, frame.eye, "verify", reading, score))
    return Result(attempt.outcome, attempt.frames_compared, reason)


def _enrol(recognizer: Recognizer, frames: Iterable[tuple[str, Frame]], show: Callable[[Step], None]) -> Irises:
    kept: dict[Eye, list[tuple[int, View]]] = {}
    counts: dict[Eye, int] = {}
    stride = 1
    for name, frame in frames:
        reading = recognizer.read(frame.image)
        show(Step(name, frame.eye, "enrol", reading, None))
        if view := view_of(frame, reading):
            number = counts[frame.eye] = counts.get(frame.eye, -1) + 1
            if number % stride == 0:
                kept.setdefault(frame.eye, []).append((number, view))
            # A long recording is thinned evenly as it comes.
            if len(kept[frame.eye]) > _MOST_CANDIDATES:
                stride *= 2
                kept = {eye: [each for each in views if each[0] % stride == 0] for eye, views in kept.items()}
    return enrolled_irises(recognizer, [view for views in kept.values() for _, view in views])
