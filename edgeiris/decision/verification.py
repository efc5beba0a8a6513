"""A whole attempt: the iris must match, and on a stream the same eye must show that it is alive."""

from typing import Literal

from edgeiris.decision.attempt import Attempt, views_for
from edgeiris.decision.challenge import Challenge
from edgeiris.decision.enrolment import view_of
from edgeiris.decision.passive import WATCH_NS, PassiveCheck
from edgeiris.decision.witness import Sighting, Witness
from edgeiris.recognition.deformation import Patch
from edgeiris.recognition.recognizer import Reading
from edgeiris_capture.frame import Eye, Frame

_INTERVAL_NS = 25_000_000
_RECENT_SIGHTINGS, _CHALLENGE_SIGHTINGS = 64, 640  # more than an attempt compares


class Verification:
    def __init__(self, attempt: Attempt, streamed: bool = True, challenge: Challenge | None = None) -> None:
        self.attempt, self.challenge = attempt, challenge
        self.witness = Witness(attempt.recognizer, _CHALLENGE_SIGHTINGS if challenge else _RECENT_SIGHTINGS)
        self._passive = PassiveCheck() if streamed else None
        self._first_ns: int | None = None
        self.watched_ns = 0
        self._last_ns: dict[Eye, int] = {}

    @property
    def checks(self) -> list[str]:
        """The liveness checks that have passed."""
        passive = ["passive"] if self._passive and self._passive.passed else []
        return passive + (self.challenge.passed if self.challenge else [])

    @property
    def accepted(self) -> str | None:
        needed = bool(self._passive) + 2 * bool(self.challenge)
        return self.attempt.matched if len(self.checks) == needed else None

    @property
    def outcome(self) -> Literal["accept", "reject", "retry"]:
        """What the answer is if it ends now."""
        return "accept" if self.accepted else "reject" if self.attempt.frames_compared else "retry"

    @property
    def reason(self) -> str | None:
        if self.challenge and self.challenge.not_shown:
            return "not_shown"
        return "not_live" if self.attempt.matched and not self.accepted else None

    @property
    def finished(self) -> bool:
        if self.challenge and self.challenge.finished:
            return True
        if self.accepted:
            return not self._passive or self.watched_ns >= WATCH_NS
        return self.attempt.finished and not self.attempt.matched

    def wants(self, eye: Eye, timestamp_ns: int) -> bool:
        """Whether such a frame is worth reading."""
        if self.challenge and not self.challenge.begun:
            return False
        user, attempt = self.attempt.matched, self.attempt
        watches = self.challenge or (user and not self.accepted and views_for(attempt.users[user], eye))
        due = eye not in self._last_ns or abs(timestamp_ns - self._last_ns[eye]) >= _INTERVAL_NS
        return attempt.wants(eye, timestamp_ns) or bool(watches and due)

    def see(self, frame: Frame, reading: Reading | None) -> None:
        """Every frame, with its reading if it was wanted."""
        now_ns = frame.timestamp_ns
        self._first_ns = now_ns if self._first_ns is None else self._first_ns
        self.watched_ns = now_ns - self._first_ns
        if reading:
            self._last_ns[frame.eye] = now_ns
            if reading.template:
                self.attempt.compare(reading.template, frame.eye, now_ns)
            self._witness(frame, reading)
        if self.challenge:
            self.challenge.advance(now_ns, self.witness.sightings, self.witness.users_sightings)

    def end(self) -> None:
        """No more frames will come, so those that were passed over get their turn."""
        if self._passive:
            self._passive.examine_again(self.witness.users_sightings)

    def _witness(self, frame: Frame, reading: Reading) -> None:
        if not (self._passive and reading.location and (view := view_of(frame, reading))):
            return
        iris, pupil = reading.location.iris, reading.location.pupil
        sighting = Sighting(
            view, frame.timestamp_ns, iris, pupil, reading.quality.normal, Patch.around(frame.image, iris)
        )
        self.witness.sightings.append(sighting)
        if user := self.attempt.matched:
            self.witness.examine(self.attempt.users[user])
            self._passive.examine(self.witness.users_sightings)
