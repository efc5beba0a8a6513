"""Whole attempts, replayed from templates through the daemon's own enrolment and attempt rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from edgeiris.decision.attempt import STREAM_FRAMES, Attempt, Irises
from edgeiris.decision.enrolment import LEAST_FRAMES, EnrolmentError, View, enrolled_irises
from edgeiris.evaluation.labels import Labels
from edgeiris.evaluation.metrics import Rate, rate
from edgeiris.evaluation.scoring import Templates
from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.dataset import Sample

_ENROLMENT_FRAMES = 72  # both eyes together, about what a guided enrolment sees
_IMPOSTORS_AN_ATTEMPT = 3
_NO_REGION = np.zeros((0, 0), np.uint8)


@dataclass(frozen=True, slots=True)
class AttemptRates:
    far_setting: float
    failures_to_enrol: Rate
    frr: Rate  # the owner's attempts that were not accepted, retries and failures to enrol included
    retry: Rate
    far: Rate
    far_extrapolated: bool  # there are too few impostor attempts to show the setting
    median_frames_to_accept: float | None


def replay_attempts(
    recognizer: Recognizer, templates: Templates, samples: Sequence[Sample], labels: Labels, far: float, seed: int
) -> AttemptRates | None:
    """None if nobody has frames left over after enrolling."""
    rng, sittings = np.random.default_rng(seed), _sittings(samples, labels)

    def usable(frames: Sequence[int]) -> list[View]:
        kept = (frame for frame in frames if templates.present[frame] and templates.qualities[frame].usable)
        return [View(samples[frame].eye, templates[frame], _NO_REGION) for frame in kept]

    def enrol(frames: list[int]) -> Irises | None:
        try:
            return enrolled_irises(recognizer, usable(rng.permutation(frames)[:_ENROLMENT_FRAMES].tolist()))
        except EnrolmentError:
            return None

    def attempt(irises: Irises, views: list[View]) -> Attempt:
        attempt = Attempt(recognizer, {"owner": irises}, far, STREAM_FRAMES)
        for view in views:
            attempt.compare(view.template, view.eye, 0)
        return attempt

    enrolled = {subject: enrol(frames) for subject, (frames, _) in sittings.items()}
    owners, impostors = [], []
    for subject, (_, glances) in tqdm(sittings.items(), "attempts", leave=False, disable=None):
        others = [irises for other, irises in enrolled.items() if irises and other != subject]
        for views in map(usable, glances):
            own = (irises := enrolled[subject]) and attempt(irises, views)
            owners.append((subject, own.outcome if own else "not enrolled", own.frames_compared if own else 0))
            for target in rng.permutation(len(others))[:_IMPOSTORS_AN_ATTEMPT]:
                if (outcome := attempt(others[target], views).outcome) != "retry":
                    impostors.append((subject, outcome == "accept"))
    if not owners:
        return None
    who, outcomes, frames = map(np.array, zip(*owners, strict=True))
    intruders, let_in = np.array(impostors, int).reshape(-1, 2).T
    return AttemptRates(
        far_setting=far,
        failures_to_enrol=rate(np.array([irises is None for irises in enrolled.values()]), np.array(list(enrolled))),
        frr=rate(outcomes != "accept", who),
        retry=rate(outcomes == "retry", who),
        far=rate(let_in, intruders),
        far_extrapolated=far * len(impostors) < 1,
        median_frames_to_accept=float(np.median(frames[outcomes == "accept"])) if "accept" in outcomes else None,
    )


def _sittings(samples: Sequence[Sample], labels: Labels) -> dict[int, tuple[list[int], list[list[int]]]]:
    """For each subject, the frames that enrol and those of each attempt.

    The first of several wearings enrols; of a single one, the first half at each gaze point. An attempt is what
    is left of one wearing at one gaze point.
    """
    groups: dict[int, dict[tuple[int, int], list[int]]] = defaultdict(lambda: defaultdict(list))
    for frame in np.argsort(labels.instant, kind="stable").tolist():
        groups[int(labels.subject[frame])][samples[frame].wearing or 0, int(labels.gaze[frame])].append(frame)
    sittings = {}
    for subject, glances in groups.items():
        wearings, enrolling, attempts = sorted({wearing for wearing, _ in glances}), [], []
        for (wearing, _), frames in glances.items():
            if len(wearings) > 1:
                taken = len(frames) if wearing == wearings[0] else 0
            else:
                least = LEAST_FRAMES * len({samples[frame].eye for frame in frames}) if len(glances) == 1 else 0
                taken = max(len(frames) // 2, least)
            enrolling += frames[:taken]
            attempts += [frames[taken : taken + STREAM_FRAMES]] if frames[taken:] else []
        sittings[subject] = enrolling, attempts
    return sittings
