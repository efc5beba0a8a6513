"""The frames of one job: until its deadline, its cancellation, the source's end or a camera fault."""

import logging
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict
from typing import Protocol

from edgeiris.decision.challenge import USUAL_STEPS, Challenge
from edgeiris.decision.guide import Guide
from edgeiris.decision.streams import prompted
from edgeiris.decision.tracking import Tracker
from edgeiris.recognition.gate import ADVICE, Reason
from edgeiris.recognition.recognizer import Reading, Recognizer
from edgeiris.service import protocol
from edgeiris.service.job import Job
from edgeiris_capture.errors import CameraError, CameraFault, InputError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.images import to_grey

_log = logging.getLogger(__name__)
_HINT_AFTER_NS = 400_000_000  # longer than a blink


class Cameras(Protocol):
    def watch(self) -> Generator[Frame | None, None, None]: ...

    def show(self, prompt: Prompt) -> None: ...


class Watch:
    def __init__(self, job: Job, rig: Cameras | None, recognizer: Recognizer, seconds: float) -> None:
        self._job, self._rig, self._recognizer, self._seconds = job, rig, recognizer, seconds
        self._tracker = Tracker(recognizer)
        self.fault: CameraFault | None = None
        self._refusals: Counter[Reason] = Counter()
        self._since: dict[Eye, tuple[Reason | None, int]] = {}
        self._hinted: dict[Eye, Reason | None] = {}

    @property
    def commonest_refusal(self) -> Reason | None:
        return self._refusals.most_common(1)[0][0] if self._refusals else None

    def frames(self) -> Generator[Frame, None, None]:
        if self._job.cancelled.is_set():
            return
        deadline, seen = time.monotonic() + self._seconds, False
        try:
            with closing(self._rig.watch() if self._rig else self._pushed()) as frames:
                for frame in frames:
                    if self._job.cancelled.is_set():
                        return
                    if time.monotonic() > deadline:
                        if self._rig and not seen:
                            raise CameraError("camera_silent", "no frame came before the deadline")
                        return
                    if frame:
                        seen = True
                        yield frame
        except (InputError, OSError) as error:
            self.fault = error.fault if isinstance(error, CameraError) else "camera_missing"
            _log.warning("%r", str(error))

    def guided(self, frames: Iterable[Frame], guide: Guide) -> Iterator[Frame]:
        def show(prompt: Prompt) -> None:
            if self._rig:
                self._rig.show(prompt)
            self._job.report(self._job, protocol.Prompt(**asdict(prompt), progress=round(guide.progress, 3)))

        return prompted(frames, guide, show)

    def challenged(self, frames: Iterable[Frame], challenge: Challenge) -> Iterator[Frame]:
        """The same frames. A step appeared at the first one after the app says so, which needs no common clock."""
        asked = None
        for frame in frames:
            if challenge.number != asked:
                asked, self._job.shown_step = challenge.number, None
                progress = min(asked / USUAL_STEPS, 0.9)
                self._job.report(self._job, protocol.Prompt(**asdict(challenge.prompt), progress=progress, step=asked))
            if self._rig and challenge.waits_for_app and self._job.shown_step == asked:
                self._rig.show(challenge.prompt)
                challenge.shown(frame.timestamp_ns)
            yield frame

    def read(self, frame: Frame) -> Reading:
        reading = self._tracker.read(frame) if self._rig else self._recognizer.read(frame.image)
        reason = next(iter(reading.quality.reasons), None)
        if reason:
            self._refusals[reason] += 1
        self._hint(frame, reason)
        return reading

    def _pushed(self) -> Generator[Frame | None, None, None]:
        for eye, image in self._job.pushed:
            yield Frame(to_grey(image), eye, 0)

    def _hint(self, frame: Frame, reason: Reason | None) -> None:
        """Once, when a refusal has lasted, and once when it is over."""
        if frame.eye not in self._since or bool(self._since[frame.eye][0]) != bool(reason):
            self._since[frame.eye] = (reason, frame.timestamp_ns)
        lasted = frame.timestamp_ns - self._since[frame.eye][1] >= _HINT_AFTER_NS
        if reason != self._hinted.get(frame.eye) and (lasted or reason is None):
            self._hinted[frame.eye], self._since[frame.eye] = reason, (reason, frame.timestamp_ns)
            self._job.report(self._job, protocol.Hint(reason, frame.eye, ADVICE[reason] if reason else ""))
