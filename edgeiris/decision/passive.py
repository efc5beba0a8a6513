"""The passive liveness check: the user's eye must change as no still picture can."""

from collections.abc import Sequence

from edgeiris.decision.witness import Sighting
from edgeiris.recognition.deformation import LEAST_DEFORMATION, deformation
from edgeiris_capture.frame import Eye

WATCH_NS = 300_000_000
_INTERVAL_NS = 60_000_000
_LAST_FEW = 12


class PassiveCheck:
    def __init__(self) -> None:
        self.passed = False
        self._examined: dict[Eye, tuple[Sighting, Sighting]] = {}  # the first and the last

    def examine(self, sightings: Sequence[Sighting], interval_ns: int = _INTERVAL_NS) -> None:
        """Each against the first, where slow drift shows, and against the last, which is easier to follow."""
        for each in sightings:
            first, last = self._examined.setdefault(each.view.eye, (each, each))
            if not self.passed and each.timestamp_ns - last.timestamp_ns >= interval_ns:
                earlier = dict.fromkeys((first, last))
                self.passed = any(deformation(other.patch, each.patch) >= LEAST_DEFORMATION for other in earlier)
                self._examined[each.view.eye] = first, each

    def examine_again(self, sightings: Sequence[Sighting]) -> None:
        """Passing over none of the last few, since a short recording has no more to show."""
        self._examined.clear()
        self.examine(sightings[-_LAST_FEW:], interval_ns=1)
