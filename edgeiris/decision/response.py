"""Does an eye answer a challenge? Directions are complex numbers, in degrees.

Nothing is known of how the camera is mounted. But the iris moves in its own plane, so once its ellipse is made round
its path is that of the targets, turned and perhaps mirrored, at a scale that all human eyes share.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np

from edgeiris.decision.witness import Sighting
from edgeiris_capture.arrays import Floats
from edgeiris_capture.gaze import Prompt

_LEAST_REACTION_NS = 80_000_000  # Until then the eye is still on the last target.
_RADII_PER_DEGREE = 0.033
_SCALES = (0.7, 1.35)
_MOST_ERROR_DEGREES = 1.9  # root mean square
_STEADY_DEGREES, _STEADY_NS = 1.5, 50_000_000
_FIXATION_NS = 110_000_000
_LEAST_STEP_NS = 380_000_000  # An earlier arrival may be a late answer to the step before.
_FIRST_LOOK_NS = 550_000_000  # Nobody knows how far the eye has to go to the first target.
_WIDEST_NS, _NARROWED_NS, _LAST_NS = (-100_000_000, 450_000_000), 700_000_000, 300_000_000
_LEAST_NARROWING = 0.06


@dataclass(frozen=True, slots=True)
class Step:
    prompt: Prompt
    shown_ns: int

    @property
    def target(self) -> complex:
        return complex(self.prompt.right_degrees, self.prompt.up_degrees)


def has_arrived(steps: Sequence[Step], sightings: Sequence[Sighting]) -> bool:
    """Whether an eye has gone about far enough for the last step, and rests."""
    if not sightings or sightings[-1].timestamp_ns - steps[-1].shown_ns < _LEAST_STEP_NS:
        return False
    now, since_ns = sightings[-1], steps[-1].shown_ns + _LEAST_REACTION_NS
    own = [each for each in sightings if each.view.eye == now.view.eye]
    resting = [each for each in own if since_ns < each.timestamp_ns <= now.timestamp_ns - _STEADY_NS]
    if not resting or abs(_turn(resting[-1], now)) > _STEADY_DEGREES:
        return False
    before = [each for each in own if each.timestamp_ns <= since_ns]
    if len(steps) == 1 or not before:
        return now.timestamp_ns - steps[-1].shown_ns >= _FIRST_LOOK_NS
    return abs(_turn(before[-1], now)) > 0.6 * abs(steps[-1].target - steps[-2].target)


def gaze_follows(steps: Sequence[Step], sightings: Sequence[Sighting], may_miss_one: bool) -> bool:
    ends = [*(step.shown_ns + _LEAST_REACTION_NS for step in steps[1:]), 2**63]
    fixations = {}
    for step, end_ns in zip(steps, ends, strict=True):
        during = [each for each in sightings if step.shown_ns + _LEAST_REACTION_NS < each.timestamp_ns <= end_ns]
        if during:
            fixations[step] = [each for each in during if each.timestamp_ns > during[-1].timestamp_ns - _FIXATION_NS]
    if not fixations:
        return False
    # The middle of the path is the origin, since the ellipse changes along the way.
    origin = min(sightings, key=lambda each: max(abs(_turn(each, last)) for *_, last in fixations.values()))
    turns = {step: np.array([_turn(origin, each) for each in seen]) for step, seen in fixations.items()}
    looks = [(step.target, complex(np.median(each.real), np.median(each.imag))) for step, each in turns.items()]
    subsets = combinations(looks, len(steps) - may_miss_one)
    return any(_error_degrees(*np.transpose(subset)) <= _MOST_ERROR_DEGREES for subset in subsets)


def pupil_answers(steps: Sequence[Step], sightings: Sequence[Sighting]) -> bool:
    """It ends narrower than it was when the screen began to brighten, before the reflex could set in."""
    rise_ns = next(step.shown_ns for step in steps if step.prompt.brightness > steps[0].prompt.brightness)
    widths = [(each.timestamp_ns - rise_ns, each.pupil.major / each.iris.major) for each in sightings]
    before = [width for since_ns, width in widths if _WIDEST_NS[0] < since_ns < _WIDEST_NS[1]]
    after = [width for since_ns, width in widths if since_ns > max(_NARROWED_NS, widths[-1][0] - _LAST_NS)]
    return bool(before) and len(after) > 1 and median(after) < (1 - _LEAST_NARROWING) * median(before)


def _turn(start: Sighting, end: Sighting) -> complex:
    shift = (end.iris.x - start.iris.x, end.iris.y - start.iris.y)
    return complex(*(start.iris.to_circle + end.iris.to_circle) @ shift) / (2 * _RADII_PER_DEGREE)


def _error_degrees(targets: Floats, looks: Floats) -> float:
    """What is left after the best shift, turn, mirroring and plausible scale."""
    targets, looks, errors = targets - targets.mean(), looks - looks.mean(), []
    for path in (targets, targets.conj()):
        fit = np.vdot(path, looks) / np.vdot(path, path)
        scale = np.clip(abs(fit), *_SCALES)
        errors.append(np.sqrt(np.mean(np.abs(looks / scale - np.exp(1j * np.angle(fit)) * path) ** 2)))
    return float(min(errors))
