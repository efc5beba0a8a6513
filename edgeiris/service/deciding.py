"""One verify or identify, from the lockout to the decision."""

import logging
import time
from contextlib import closing
from dataclasses import dataclass, replace

from edgeiris.decision.adaptation import lacking_views
from edgeiris.decision.attempt import Attempt
from edgeiris.decision.challenge import Challenge
from edgeiris.decision.streams import run_attempt
from edgeiris.decision.verification import Verification
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.service.config import Config
from edgeiris.service.job import Job
from edgeiris.service.lockout import Lockout
from edgeiris.service.protocol import VERSION, Decision, Identify, Outcome, Question, ServiceError, Verify, op_of
from edgeiris.service.roster import Enrolment, Roster
from edgeiris.service.watching import Cameras, Watch
from edgeiris_capture.errors import CameraFault

_log = logging.getLogger(__name__)
_CHALLENGE_MS = 10_000  # on top of the configured deadline


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None
    user: str | None = None  # who was accepted
    enrolment_id: str | None = None
    checks: tuple[str, ...] = ()
    wait_ms: int = 0

    def answering(self, request: Question, far: float, source: str) -> Decision:
        challenged = isinstance(request, Verify | Identify) and request.liveness
        return Decision(
            version=VERSION,
            op=op_of(request),
            nonce=request.nonce,
            context=request.context,
            user=request.user if isinstance(request, Verify) else self.user,
            enrolment_id=self.enrolment_id,
            outcome=self.outcome,
            reason=self.reason,
            wait_ms=self.wait_ms,
            far=far,
            source=source,
            liveness_asked=challenged,
            liveness_passed=challenged and self.outcome == "accept",
            time_ms=time.time_ns() // 10**6,
            checks=list(self.checks),
        )


class Decider:
    def __init__(
        self, config: Config, recognizer: Recognizer, roster: Roster, lockout: Lockout, cameras: Cameras | None
    ) -> None:
        self._config, self._recognizer, self._cameras = config, recognizer, cameras
        self._roster, self._lockout = roster, lockout
        self.camera_fault: CameraFault | None = None  # in the last job that watched

    @property
    def can_identify(self) -> bool:
        enrolments = self._roster.snapshot().items()
        return any(each.state != "damaged" and not self._lockout.wait_ms(user) for user, each in enrolments)

    def decide(self, job: Job, request: Verify | Identify) -> tuple[Verdict, Verification | None]:
        named = request.user if isinstance(request, Verify) else None
        enrolments, verification = self._candidates(named), None
        free = {user: each for user, each in enrolments.items() if not self._lockout.wait_ms(user)}
        if not free:
            verdict = Verdict("locked")
        elif request.liveness and not self._cameras:
            verdict = Verdict("retry", "liveness_unavailable")
        else:
            verdict, verification = self._attempt(job, request, free)
        if not verdict.user:
            verdict = replace(verdict, wait_ms=min(map(self._lockout.wait_ms, enrolments)))
        reason = f" ({verdict.reason})" if verdict.reason else ""
        _log.info("%s %r: %s%s", op_of(request), named or verdict.user, verdict.outcome, reason)
        return verdict, verification

    def _candidates(self, named: str | None) -> dict[str, Enrolment]:
        enrolments = {user: self._roster.current(user) for user in ([named] if named else self._roster.snapshot())}
        ready = {user: enrolment for user, enrolment in enrolments.items() if enrolment.state == "ready"}
        if named and not ready:
            raise ServiceError("damaged_enrolment", f"the enrolment of {named!r} is damaged; enrol this user again")
        if not ready:
            raise ServiceError("no_users", "nobody is enrolled")
        return ready

    def _attempt(
        self, job: Job, request: Verify | Identify, users: dict[str, Enrolment]
    ) -> tuple[Verdict, Verification]:
        irises = {user: enrolment.irises for user, enrolment in users.items()}
        learnt = {user: enrolment.learnt for user, enrolment in users.items() if self._config.adapt}
        attempt = Attempt(self._recognizer, irises, self._config.far, len(job.pushed) or None, learnt)
        challenge = Challenge() if request.liveness else None
        verification = Verification(attempt, streamed=bool(self._cameras), challenge=challenge)
        timeout_ms = request.timeout_ms or self._config.timeout_ms + _CHALLENGE_MS * request.liveness
        watch = Watch(job, self._cameras, self._recognizer, timeout_ms / 1000)
        with closing(watch.frames()) as frames:
            shown = watch.challenged(frames, challenge) if challenge else frames
            run_attempt(verification, shown, watch.read, before_comparing=lambda: self._lockout.charge(users))
        self.camera_fault = watch.fault
        cut_short = "cancelled" if job.cancelled.is_set() else watch.fault
        user, checks = None if cut_short else verification.accepted, tuple(verification.checks)
        if not attempt.frames_compared:
            reason = cut_short or verification.reason or watch.commonest_refusal or "no_frames"
            return Verdict("retry", reason), verification
        self._lockout.settle(users, user)
        if not user:
            return Verdict("reject", cut_short or verification.reason, checks=checks), verification
        if self._config.adapt:
            self._roster.learn(user, lacking_views(verification, users[user].learnt))
        return Verdict("accept", None, user, users[user].id, checks), verification
