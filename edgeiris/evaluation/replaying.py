"""One recording through the daemon's enrolment and attempt rules, with the scores that the daemon keeps to itself."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Literal

from edgeiris.decision.attempt import Attempt, views_for
from edgeiris.decision.enrolment import LEAST_FRAMES, EnrolmentError, View, choose_views, irises_of, view_of
from edgeiris.decision.guide import Guide
from edgeiris.decision.streams import gather_views, prompted
from edgeiris.decision.tracking import Tracker
from edgeiris.decision.verification import Verification
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris.recognition.template import Template
from edgeiris_capture.dataset import Sample
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.replay import Replay
from edgeiris_capture.source import Source

Labelled = Iterable[tuple[Sample, Frame]]

_MOST_CANDIDATES = 128  # of each eye
_SIMULATED_NS = 3_000_000_000


@dataclass(frozen=True, slots=True)
class Step:
    sample: Sample
    frame: Frame
    reading: Reading
    role: Literal["enrol", "verify"] = "enrol"
    score: float | None = None  # against the best enrolled view
    nearest: Template | None = None  # that view
    chance: float | None = None  # that an impostor comes this far; only where the attempt compared the frame
    live: bool = False  # the passive check has passed
    decides: bool = False  # the daemon would answer here


@dataclass(frozen=True, slots=True)
class Result:
    outcome: Literal["accept", "reject", "retry"]
    frames_compared: int
    reason: str | None
    views: Sequence[View]  # enrolled


Show = Callable[[Step], None]


def replay_recording(recognizer: Recognizer, played: Replay, owner: Replay | None, far: float, show: Show) -> Result:
    """Without an owner's recording, the first half of `played` enrols."""
    frames = played.labelled_frames()
    if owner:
        return _attempt(recognizer, frames, _owners_views(recognizer, owner), far, show)
    try:
        views = _enrol(recognizer, islice(frames, max(played.count() // 2, LEAST_FRAMES)), show)
    except EnrolmentError as error:
        _attempt(recognizer, frames, [], far, show)
        return Result("retry", 0, f"the first half does not enrol: {error}", [])
    return _attempt(recognizer, frames, views, far, show)


def replay_wearer(recognizer: Recognizer, wearer: Source, owner: Replay | None, far: float, show: Show) -> Result:
    """A simulated wearer enrols with the guide, and then puts the headset on again."""
    guide, tracker = Guide(), Tracker(recognizer)

    def read(frame: Frame) -> Reading:
        reading = tracker.read(frame)
        sample = Sample(_clock(frame), gaze=guide.prompt.point, brightness=guide.prompt.level)
        show(Step(sample, frame, reading))
        return reading

    if owner:
        views = _owners_views(recognizer, owner)
    else:
        views = choose_views(recognizer, gather_views(prompted(wearer.frames(), guide, wearer.show), read, guide))
    frames = takewhile(lambda frame: frame.timestamp_ns < _SIMULATED_NS, wearer.frames())
    return _attempt(recognizer, ((Sample(_clock(frame)), frame) for frame in frames), views, far, show)


def _clock(frame: Frame) -> str:
    return f"{frame.timestamp_ns / 1e9:.2f}s"


def _owners_views(recognizer: Recognizer, owner: Replay) -> list[View]:
    try:
        return _enrol(recognizer, owner.labelled_frames(), lambda step: None)
    except EnrolmentError as error:
        raise InputError(f"the owner's recording does not enrol: {error}") from error


def _attempt(recognizer: Recognizer, frames: Labelled, views: list[View], far: float, show: Show) -> Result:
    """Frames after the decision are still shown."""
    irises, tracker = irises_of((view.eye, view.template) for view in views), Tracker(recognizer)
    verification = Verification(attempt := Attempt(recognizer, {"owner": irises}, far))
    for sample, frame in frames:
        reading, score, nearest = tracker.read(frame), None, None
        if reading.template and (rivals := views_for(irises, frame.eye)):
            scores = recognizer.compare_all([reading.template], rivals)[0]
            score, nearest = float(scores.max()), rivals[scores.argmax()]
        compared, running = attempt.frames_compared, not verification.finished
        if running:
            verification.see(frame, reading if verification.wants(frame.eye, frame.timestamp_ns) else None)
        chance = attempt.impostor_chance if attempt.frames_compared > compared else None
        live, decides = bool(verification.checks), running and verification.finished
        show(Step(sample, frame, reading, "verify", score, nearest, chance, live, decides))
    verification.end()
    return Result(verification.outcome, attempt.frames_compared, verification.reason, views)


def _enrol(recognizer: Recognizer, frames: Labelled, show: Show) -> list[View]:
    kept: dict[Eye, list[tuple[int, View]]] = {}
    counts: dict[Eye, int] = {}
    stride, tracker = 1, Tracker(recognizer)
    for sample, frame in frames:
        reading = tracker.read(frame)
        show(Step(sample, frame, reading))
        if view := view_of(frame, reading):
            number = counts[frame.eye] = counts.get(frame.eye, -1) + 1
            if number % stride == 0:
                kept.setdefault(frame.eye, []).append((number, view))
            # A long recording is thinned evenly as it comes.
            if len(kept[frame.eye]) > _MOST_CANDIDATES:
                stride *= 2
                kept = {eye: [each for each in views if each[0] % stride == 0] for eye, views in kept.items()}
    return choose_views(recognizer, [view for views in kept.values() for _, view in views])
