"""Which frames of a stream show the user that was matched. Liveness is judged on those alone."""

from collections import deque
from dataclasses import dataclass

from edgeiris.decision.attempt import Irises, best_score, views_for
from edgeiris.decision.enrolment import View
from edgeiris.recognition.deformation import Patch
from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.frame import Eye
from edgeiris_capture.geometry import Ellipse

_ANCHOR_FAR = 1e-6  # that a stranger's frame vouches for others
_SAME_IRIS_FAR = 1e-4


@dataclass(slots=True, eq=False)
class Sighting:
    view: View
    timestamp_ns: int
    iris: Ellipse
    pupil: Ellipse
    normal: bool  # no quality score is below its line
    patch: Patch
    score: float | None = None  # against the enrolled views, once the user is known
    is_users: bool = False


class Witness:
    """A frame is the user's if it matches their enrolment, or the frame of that eye which matched it best."""

    def __init__(self, recognizer: Recognizer, most_sightings: int) -> None:
        self._recognizer = recognizer
        self.sightings: deque[Sighting] = deque(maxlen=most_sightings)
        self.anchors: dict[Eye, Sighting] = {}

    @property
    def users_sightings(self) -> list[Sighting]:
        return [sighting for sighting in self.sightings if sighting.is_users]

    def examine(self, irises: Irises) -> None:
        """The sightings that have come since the last call."""
        recognizer, new = self._recognizer, [sighting for sighting in self.sightings if sighting.score is None]
        for each in new:
            each.score = best_score(recognizer, each.view.template, views_for(irises, each.view.eye))
        for each in sorted(new, key=lambda sighting: -(sighting.score or 0)):
            view, score = each.view, each.score or 0
            anchor = self.anchors.get(view.eye)
            # The best frame of all made the match, however loose the false accept rate is.
            to_beat = anchor.score or 0 if anchor else recognizer.threshold(_ANCHOR_FAR) if self.anchors else 0
            if score > to_beat:
                self.anchors[view.eye], each.is_users = each, True
            elif anchor:
                same = recognizer.threshold(_SAME_IRIS_FAR)
                each.is_users = score >= same or recognizer.compare(view.template, anchor.view.template) >= same
