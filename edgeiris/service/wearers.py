"""Put it on and you are logged in: one identify for each putting-on, and who that left as the wearer."""

import logging
from collections.abc import Callable

from edgeiris.decision.presence import Change, Wearer
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.service import protocol
from edgeiris.service.deciding import Decider, Verdict
from edgeiris.service.job import Job
from edgeiris.service.lookout import Lookout, now_ns
from edgeiris.service.roster import Roster
from edgeiris_capture.rig import CameraRig

_log = logging.getLogger(__name__)
_IDENTIFY = protocol.Identify(protocol.VERSION, "presence", nonce="0" * 32)  # Its answer is never signed.


class Wearers:
    """The worker's thread calls `step`, and any thread the rest."""

    def __init__(
        self,
        rig: CameraRig,
        recognizer: Recognizer,
        roster: Roster,
        announce: Callable[[protocol.Hint | protocol.Presence], None],
    ) -> None:
        self._roster, self._announce = roster, announce
        self.lookout = Lookout(rig, recognizer, self._changed)
        self._identifying: Job | None = None
        self._stopping, self._can_identify = False, True

    def verdict(self) -> Verdict:
        presence = self.lookout.presence
        # In the order in which the worker changes them, so that no moment between two states shows.
        identifying = (presence.wants_identifying and self._can_identify) or self._identifying
        wearer = self.lookout.wearer()
        if wearer and self._is_enrolled(wearer):
            return Verdict("accept", None, wearer.user, wearer.enrolment_id, ("passive",))
        if not presence.worn:
            return Verdict("retry", "not_worn")
        return Verdict("retry", "identifying") if identifying else Verdict("reject", "unverified")

    def report(self, worn: bool) -> None:
        self.lookout.report(worn)
        if not worn:
            self._cancel()

    def interrupt(self) -> None:
        self._stopping = True
        self._cancel()

    def step(self, decider: Decider) -> None:
        lookout, presence = self.lookout, self.lookout.presence
        self._can_identify = decider.can_identify
        lookout.look()
        if (wearer := lookout.wearer()) and not self._is_enrolled(wearer):
            lookout.announce(presence.lapse())
        if presence.wants_identifying and presence.sees_iris and self._can_identify and not self._stopping:
            self._identify(decider)

    def _identify(self, decider: Decider) -> None:
        presence = self.lookout.presence
        self._identifying = job = Job(_IDENTIFY, [], self._hint)
        presence.wants_identifying = False  # Even an error must not lead to a second charge.
        try:
            verdict, verification = decider.decide(job, _IDENTIFY)
            if verdict.outcome == "retry" and presence.worn:
                presence.wants_identifying = True
            elif verdict.user and verdict.enrolment_id and verification and not job.cancelled.is_set():
                wearer = Wearer.accepted_by(verification, verdict.user, verdict.enrolment_id)
                self.lookout.announce(presence.grant(wearer, now_ns()))
        finally:
            self._identifying = None

    def _is_enrolled(self, wearer: Wearer) -> bool:
        enrolment = self._roster.snapshot().get(wearer.user)
        return enrolment is not None and enrolment.id == wearer.enrolment_id

    def _changed(self, change: Change) -> None:
        self._cancel()  # What an attempt has seen so far may be of somebody else.
        _log.info("presence: %s", change)
        self._announce(protocol.Presence(change))

    def _cancel(self) -> None:
        if job := self._identifying:
            job.cancelled.set()

    def _hint(self, job: Job, message: object) -> None:
        if isinstance(message, protocol.Hint):
            self._announce(message)
