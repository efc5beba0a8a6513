"""What each request does. Only the worker's thread calls `run` and `tidy`, and the sockets' thread the rest."""

import logging
from collections.abc import Callable
from contextlib import closing

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from edgeiris.decision.enrolment import EnrolmentError, choose_views
from edgeiris.decision.guide import Guide
from edgeiris.decision.streams import gather_views
from edgeiris.recognition.recognizer import Recognizer
from edgeiris.service import protocol
from edgeiris.service.config import Config
from edgeiris.service.deciding import Decider, Verdict
from edgeiris.service.job import Answer, Job
from edgeiris.service.lockout import Lockout
from edgeiris.service.protocol import Enroll, Identify, Remove, Reset, ServiceError, Unlock, Verify
from edgeiris.service.roster import Roster, counts
from edgeiris.service.signing import sign
from edgeiris.service.sources import PUSH
from edgeiris.service.store import Store
from edgeiris.service.watching import Watch
from edgeiris.service.wearers import Wearers
from edgeiris_capture.rig import CameraRig

_log = logging.getLogger(__name__)
ENROLMENT_SECONDS = 60
IDLE_SECONDS, _LOOK_SECONDS = 1.0, 0.07


class Operations:
    def __init__(
        self, config: Config, recognizer: Recognizer, store: Store, rig: CameraRig | None, key: Ed25519PrivateKey
    ) -> None:
        self._config, self._recognizer, self._store, self._rig, self._key = (config, recognizer, store, rig, key)
        self._roster, self._lockout = Roster(store, recognizer), Lockout(store)
        self.source = rig.kind if rig else PUSH
        self.announce: Callable[[protocol.Hint | protocol.Presence], None] = lambda event: None
        self._wearers = None
        if rig and config.presence:
            self._wearers = Wearers(rig, recognizer, self._roster, lambda event: self.announce(event))
        self._cameras = self._wearers.lookout if self._wearers else rig
        self._decider = Decider(config, recognizer, self._roster, self._lockout, self._cameras)

    def status(self, requests: int) -> protocol.Health:
        far, corrupt = self._config.far, self._rig.corrupt_frames if self._rig else 0
        extrapolated = far < self._recognizer.thresholds.measured_down_to
        return protocol.Health(
            self.source, self._recognizer.model, far, extrapolated, requests, self._decider.camera_fault, corrupt
        )

    def users(self) -> protocol.UserList:
        lockout = self._lockout
        return protocol.UserList(
            [
                protocol.UserEntry(
                    name,
                    each.state,
                    each.id,
                    each.views,
                    lockout.failures(name),
                    lockout.wait_ms(name),
                    counts(each.learnt),
                )
                for name, each in sorted(self._roster.snapshot().items())
            ]
        )

    def wearer(self, request: protocol.Wearer) -> Answer:
        return self._signed(self._presence().verdict(), request)

    def headset(self, worn: bool) -> None:
        self._presence().report(worn)

    def interrupt(self) -> None:
        """The daemon is stopping."""
        if self._wearers:
            self._wearers.interrupt()

    def close(self) -> None:
        """Once the worker has stopped."""
        if self._wearers:
            self._wearers.lookout.close()

    def tidy(self) -> float:
        """One small piece of background work. Returns the seconds until the next."""
        self._lockout.note_served_waits()
        self._store.finish_erasing()
        if self._wearers:
            self._wearers.step(self._decider)
        return 0 if self._roster.reencode_one() else _LOOK_SECONDS if self._wearers else IDLE_SECONDS

    def run(self, job: Job) -> Answer:
        request = job.request
        if isinstance(request, Verify | Identify):
            return self._signed(self._decider.decide(job, request)[0], request)
        if job.cancelled.is_set():
            raise ServiceError("cancelled", "the request was cancelled")
        if isinstance(request, Enroll):
            return self._enroll(job, request), []
        if isinstance(request, Remove):
            self._remove(request)
        elif isinstance(request, Reset):
            self._roster.reset(request.user)
            _log.info("reset %r", request.user)
        else:
            self._unlock(request)
        return protocol.Done(), []

    def _signed(self, verdict: Verdict, request: protocol.Question) -> Answer:
        return protocol.Signed(), list(sign(self._key, verdict.answering(request, self._config.far, self.source)))

    def _presence(self) -> Wearers:
        if not self._wearers:
            raise ServiceError("presence_off", "this daemon does not watch for a wearer; set presence = true")
        return self._wearers

    def _remove(self, request: Remove) -> None:
        self._roster.remove(request.user)
        self._lockout.forget(request.user)
        _log.info("removed %r", request.user)
        if not self._store.finish_erasing():
            raise ServiceError(
                "erasure_pending", "the user is removed, but a full disk or another reader delays erasing"
            )

    def _unlock(self, request: Unlock) -> None:
        if request.user is not None:
            self._roster.require(request.user)
        self._lockout.unlock(self._roster.snapshot() if request.user is None else [request.user])
        _log.info("unlocked %s", "everybody" if request.user is None else repr(request.user))

    def _enroll(self, job: Job, request: Enroll) -> protocol.Enrolled:
        watch = Watch(job, self._cameras, self._recognizer, ENROLMENT_SECONDS)
        guide = Guide() if self._rig else None
        with closing(watch.frames()) as frames:
            wanted = (frame for frame in frames if request.eye is None or frame.eye in (request.eye, "unknown"))
            candidates = gather_views(watch.guided(wanted, guide) if guide else wanted, watch.read, guide)
        self._decider.camera_fault = watch.fault
        if job.cancelled.is_set():
            raise ServiceError("cancelled", "the enrolment was cancelled")
        if watch.fault:
            raise ServiceError(watch.fault, f"the enrolment failed: {watch.fault}")
        try:
            views = choose_views(self._recognizer, candidates)
        except EnrolmentError as error:
            cause = watch.commonest_refusal if error.code == "too_few_frames" else None
            raise ServiceError(error.code, f"{error}; the gate says {cause}" if cause else str(error)) from error
        enrolment = self._roster.enrol(request.user, views)
        _log.info("enrolled %r", request.user)
        return protocol.Enrolled(request.user, str(enrolment.id), enrolment.views)
