"""Is the headset worn, and still by the user who put it on? These checks can end a verified state, never grant one."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edgeiris.decision.attempt import Irises, best_score, views_for
from edgeiris.decision.enrolment import irises_of
from edgeiris.decision.verification import Verification
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.frame import Eye, Frame

Change = Literal["put_on", "verified", "wearer_changed", "lapsed", "taken_off", "lost"]

INTERVAL_NS = 190_000_000  # between two frames
GONE_NS = 700_000_000  # without a face
_UNCONFIRMED_NS = 15_000_000_000  # with the eyes shut or narrowed
_UNLIKE_NS = 5_000_000_000  # the same, if the whole picture has changed, as it does in a close-up
_AFTER_GAP_NS = 2_000_000_000  # the same, once the face has been out of sight
_CONFIRMING_FAR, _DOUBTING_FAR = 1e-4, 1e-3
_MOST_DOUBTS = 4  # clear frames in a row that are not the user's
_HIDING = {"eyelid", "blur"}  # degradations that excuse a poor match
_THUMBNAIL = (32, 32)
_LEAST_LIKENESS = 0.7
_LEVELS, _DETAILS = (0.55, 1.8), (0.25, 1.6)  # of shut lids, relative to the open eye


@dataclass(frozen=True, slots=True)
class Wearer:
    user: str
    enrolment_id: str
    irises: Irises

    @classmethod
    def accepted_by(cls, verification: Verification, user: str, enrolment_id: str) -> "Wearer":
        """The frames that have just matched show best how this wearing looks, so they join the enrolled views."""
        enrolled = verification.attempt.users[user].items()
        views = [(eye, view) for eye, each in enrolled for view in each]
        views += [(eye, anchor.view.template) for eye, anchor in verification.witness.anchors.items()]
        return cls(user, enrolment_id, irises_of(views))


class Presence:
    """Fed a few frames a second, and a clock that runs through a suspend."""

    def __init__(self, recognizer: Recognizer) -> None:
        self._recognizer = recognizer
        self.worn = False
        self.wants_identifying = False  # This putting-on has not had its one attempt.
        self.sees_iris = False  # in the last frame, well enough to compare
        self._wearer: Wearer | None = None
        self._faces: dict[Eye, Floats] = {}  # each camera's last picture that showed an iris
        self._frame_ns = self._face_ns = self._confirm_by_ns = self._doubts = 0

    def wearer(self, now_ns: int) -> Wearer | None:
        """Any thread may ask. The answer runs out by itself if the frames stop."""
        fresh = now_ns - self._face_ns <= GONE_NS and now_ns <= self._confirm_by_ns
        return self._wearer if fresh else None

    def grant(self, wearer: Wearer, now_ns: int) -> Change | None:
        """After the attempt that this putting-on asked for."""
        if not self.worn:
            return None
        self.wants_identifying = False
        self._doubts, self._confirm_by_ns, self._wearer = 0, now_ns + _UNCONFIRMED_NS, wearer
        return "verified"

    def lapse(self) -> Change | None:
        """Still worn, but by nobody in particular."""
        wearer, self._wearer = self._wearer, None
        return "lapsed" if wearer else None

    def end(self, change: Literal["taken_off", "lost"]) -> Change | None:
        worn, self._wearer, self.worn, self.wants_identifying = self.worn, None, False, False
        self._faces.clear()
        return change if worn else None

    def tick(self, now_ns: int) -> Change | None:
        """Before each frame, and between them."""
        if now_ns - self._face_ns > GONE_NS:
            return self.end("lost" if now_ns - self._frame_ns > GONE_NS else "taken_off")
        return self.lapse() if now_ns > self._confirm_by_ns else None

    def see(self, frame: Frame, reading: Reading, now_ns: int) -> Change | None:
        self._frame_ns, self.sees_iris, thumbnail = now_ns, bool(reading.template), _thumbnail(frame.image)
        if "no_eye" not in reading.quality.reasons:
            self._faces[frame.eye], self._face_ns = thumbnail, now_ns
        elif frame.eye in self._faces:
            self._see_no_iris(thumbnail, self._faces[frame.eye], now_ns)
        if reading.template and not self.worn:
            self.worn = self.wants_identifying = True
            return "put_on"
        if not (reading.template and self._wearer and (views := views_for(self._wearer.irises, frame.eye))):
            return None
        score = best_score(self._recognizer, reading.template, views)
        if score >= self._recognizer.threshold(_CONFIRMING_FAR):
            self._doubts, self._confirm_by_ns = 0, now_ns + _UNCONFIRMED_NS
        elif score < self._recognizer.threshold(_DOUBTING_FAR) and _HIDING.isdisjoint(reading.quality.degradations):
            self._doubts += 1
        if self._doubts < _MOST_DOUBTS:
            return None
        self._wearer, self.wants_identifying = None, True
        return "wearer_changed"

    def _see_no_iris(self, picture: Floats, face: Floats, now_ns: int) -> None:
        """Shut lids are still lit and in focus, and a room is not."""
        level, detail = picture.mean() / face.mean(), _detail(picture) / _detail(face)
        if not (_LEVELS[0] < level < _LEVELS[1] and _DETAILS[0] < detail < _DETAILS[1]):
            patience_ns = _AFTER_GAP_NS
        else:
            alike = cv2.matchTemplate(picture, face, cv2.TM_CCOEFF_NORMED).item() > _LEAST_LIKENESS
            self._face_ns, patience_ns = now_ns, _UNCONFIRMED_NS if alike else _UNLIKE_NS
        self._confirm_by_ns = min(self._confirm_by_ns, now_ns + patience_ns)


def _thumbnail(image: Grey) -> Floats:
    step = max(min(image.shape) // 128, 1)
    return cv2.resize(image[::step, ::step].astype(np.float32), _THUMBNAIL, interpolation=cv2.INTER_AREA)


def _detail(thumbnail: Floats) -> float:
    return float(np.abs(cv2.Laplacian(thumbnail, cv2.CV_32F)[1:-1, 1:-1]).mean()) + 1e-6
