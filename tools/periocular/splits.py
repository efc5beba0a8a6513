"""The study's partitions of a data set, and a method's equal error rate on each."""

import numpy as np

from edgeiris.evaluation.metrics import equal_error_rate
from edgeiris.evaluation.scoring import FAILED
from edgeiris_capture.arrays import Floats, Integers

COMPLETE = "complete"
_CLOSED_TRAIN_SHARE = 2 / 3


def split_frames(eyes: Integers) -> dict[str, Integers]:
    """The closed world divides each eye's frames, and the open world divides the eyes. `eyes` must rise."""
    first, end = (np.searchsorted(eyes, eyes, side) for side in ("left", "right"))
    early = np.arange(len(eyes)) - first < np.floor(_CLOSED_TRAIN_SHARE * (end - first))
    known = eyes < np.median(np.unique(eyes))
    halves = {"closed train": early, "closed test": ~early, "open train": known, "open test": ~known}
    return {COMPLETE: np.ones(len(eyes), bool), **halves}


class Splits:
    """A split that lacks genuine or impostor pairs is left out."""

    def __init__(self, eyes: Integers, found: Integers) -> None:
        first, second = np.triu_indices(len(eyes), 1)
        same, place = eyes[first] == eyes[second], first * len(eyes) + second
        self._failed = ~np.logical_and.outer(found, found).ravel()
        self._pairs = {}
        for name, frames in split_frames(eyes).items():
            inside = frames[first] & frames[second]
            genuine, impostors = place[inside & same], place[inside & ~same & ~self._failed[place]]
            if len(genuine) and len(impostors):
                self._pairs[name] = genuine, impostors

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        return {name: (len(genuine), len(impostors)) for name, (genuine, impostors) in self._pairs.items()}

    def error_rates(self, scores: Floats) -> dict[str, float]:
        flat = np.where(self._failed, FAILED, scores.ravel())
        return {name: equal_error_rate(flat[own], np.sort(flat[others])) for name, (own, others) in self._pairs.items()}
