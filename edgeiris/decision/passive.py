"""The passive liveness check: the user's eye must change as no still picture can."""

from collections.abc import Sequence

from edgeiris.decision.witness import Sighting
from edgeiris.recognition.deformation import deformation
from edgeiris_capture.frame import Eye

WATCH_NS = 300_000_000
_LEAST_DEFORMATION = 0.22
_INTERVAL_NS = 60_000_000


class PassiveCheck:
    def __init__(self) -> None:
        self.passed = False
        self._examined: dict[Eye, tuple[Sighting, Sighting]] = {}  # the first and the last

    def examine(self, sightings: Sequence[Sighting], last_chance: bool = False) -> None:
        """Each against the first, where slow drift shows, and against the last, which is easier to follow."""
        for each in sightings:
            first, last = self._examined.setdefault(each.view.eye, (each, each))
            if not self.passed and each.timestamp_ns - last.timestamp_ns >= (1 if last_chance else _INTERVAL_NS):
                earlier = dict.fromkeys((first, last))
                self.passed = any(deformation(other.patch, each.patch) >= _LEAST_DEFORMATION for other in earlier)
                self._examined[each.view.eye] = first, each
