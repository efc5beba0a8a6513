"""From many usable frames to a few views of each iris."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from edgeiris.recognition.crop import eye_region
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris.recognition.template import Template
from edgeiris_capture.arrays import Floats, Grey, Integers
from edgeiris_capture.frame import Eye, Frame

LEAST_FRAMES = 3
MOST_VIEWS = 9
_MIXING_RATE = 1e-3  # that any pair of frames joins two irises into one
_ALIKE_FAR = 1e-2
_SAME_IRIS_FAR = 1e-9  # A person's two irises are a little more alike than strangers' are.


@dataclass(frozen=True, slots=True)
class View:
    eye: Eye
    template: Template
    region: Grey = field(repr=False)  # of the frame, so that a later model can encode it again


def view_of(frame: Frame, reading: Reading) -> View | None:
    if reading.template and reading.location:
        return View(frame.eye, reading.template, eye_region(frame.image, reading.location.iris))
    return None


def irises_of(templates: Iterable[tuple[Eye, Template]]) -> dict[Eye, list[Template]]:
    irises: dict[Eye, list[Template]] = {}
    for eye, template in templates:
        irises.setdefault(eye, []).append(template)
    return irises


class EnrolmentError(Exception):
    def __init__(self, code: Literal["too_few_frames", "different_irises", "same_iris"], message: str) -> None:
        super().__init__(message)
        self.code = code


def choose_views(recognizer: Recognizer, candidates: Sequence[View]) -> list[View]:
    """An eye with too few frames is left out, as long as the other has enough."""
    eyes = sorted({view.eye for view in candidates})
    if "unknown" in eyes and len(eyes) > 1:
        eyes.remove("unknown")  # It would be one of the others again, and count twice in an attempt.
    chosen = [_views_of_one_iris(recognizer, [view for view in candidates if view.eye == eye]) for eye in eyes]
    irises = [views for views in chosen if views]
    if not irises:
        raise EnrolmentError(
            "too_few_frames",
            f"enrolment needs {LEAST_FRAMES} usable frames of one iris that match each other; "
            f"{len(candidates)} were usable",
        )
    if len(irises) == 2:
        across = recognizer.compare_all(*([view.template for view in views] for views in irises))
        if np.median(across.max(axis=1)) >= recognizer.threshold(_SAME_IRIS_FAR):
            raise EnrolmentError("same_iris", "the left and the right frames show the same iris")
    return [view for views in irises for view in views]


def enrolled_irises(recognizer: Recognizer, candidates: Sequence[View]) -> dict[Eye, list[Template]]:
    """An enrolment that is only compared with, and not stored."""
    return irises_of((view.eye, view.template) for view in choose_views(recognizer, candidates))


def _views_of_one_iris(recognizer: Recognizer, views: list[View]) -> list[View]:
    if len(views) < LEAST_FRAMES:
        return []
    templates = [view.template for view in views]
    scores = recognizer.compare_all(templates, templates)
    threshold = recognizer.threshold(_MIXING_RATE / 10 / len(views) ** 2)
    groups = _groups(scores >= threshold)
    # A faint iris falls into groups by gaze, which are alike but not provably one. They are only left out.
    shares = np.array([np.isin(np.arange(len(views)), group) / len(group) for group in groups])
    kindred = _groups(shares @ scores @ shares.T >= recognizer.threshold(_ALIKE_FAR))
    largest, strays = groups[0], [sum(len(groups[each]) for each in kin) for kin in kindred if 0 not in kin]
    # A few strays are outliers. More, and nobody can say whose enrolment this is.
    if strays and (max(strays) >= max(2, len(largest) / 4) or sum(strays) >= len(largest) > 1):
        raise EnrolmentError("different_irises", "the frames of one eye show different irises")
    if len(largest) < LEAST_FRAMES:
        return []
    return [views[largest[index]] for index in _representatives(scores[np.ix_(largest, largest)])]


def _groups(matches: Integers) -> list[Integers]:
    """Frames that are joined by chains of matches, largest group first."""
    labels = np.arange(len(matches))
    for frame, row in enumerate(matches):
        labels[np.isin(labels, labels[row])] = labels[frame]
    return sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)


def _representatives(scores: Floats) -> list[int]:
    """Each in turn is the frame that most helps those matched worst so far, which spreads gaze and pupil size."""
    benefit = np.log1p(scores)
    covered, chosen = np.zeros(len(scores)), list[int]()
    for _ in range(min(MOST_VIEWS, len(scores))):
        totals = np.maximum(benefit, covered).sum(axis=1)
        totals[chosen] = -1
        chosen.append(int(totals.argmax()))
        covered = np.maximum(covered, benefit[chosen[-1]])
    return chosen
