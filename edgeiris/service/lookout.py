"""Keep the cameras open for presence, at a few frames a second, and lend the same stream to each job."""

import logging
import threading
import time
from collections.abc import Callable, Generator

from edgeiris.decision.presence import GONE_NS, INTERVAL_NS, Change, Presence, Wearer
from edgeiris.decision.tracking import Tracker
from edgeiris.recognition.recognizer import Recognizer
from edgeiris_capture.errors import InputError
from edgeiris_capture.frame import Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.rig import CameraRig
from edgeiris_capture.throttle import Throttle

_log = logging.getLogger(__name__)
_REOPEN_NS = 1_000_000_000


def now_ns() -> int:
    """Unlike the monotonic clock, this one runs on through a suspend."""
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


class Lookout:
    """For the worker's thread, except `wearer` and `report`."""

    def __init__(self, rig: CameraRig, recognizer: Recognizer, on_change: Callable[[Change], None]) -> None:
        self._rig, self._tracker, self._on_change = rig, Tracker(recognizer), on_change
        self.presence = Presence(recognizer)
        self._stream: Generator[Frame | None, None, None] | None = None
        self._reopen_ns = self._polled_ns = 0
        self._reported_worn, self._was_off = True, threading.Event()
        self._last_fault = ""

    def wearer(self) -> Wearer | None:
        return None if self._was_off.is_set() else self.presence.wearer(now_ns())

    def report(self, worn: bool) -> None:
        self._reported_worn = worn
        if not worn:
            self._was_off.set()

    def announce(self, change: Change | None) -> None:
        if change:
            self._on_change(change)

    def look(self) -> None:
        """Between jobs. It does not wait."""
        self._heed_reports()
        if not self._reported_worn or (self._stream is None and now_ns() < self._reopen_ns):
            return
        self._rig.throttle(INTERVAL_NS)
        try:
            if frame := self._next():
                self._see(frame)
                self._last_fault = ""
        except EOFError:
            pass
        except (InputError, OSError) as error:
            if str(error) != self._last_fault:
                self._last_fault = str(error)
                _log.warning("%r", self._last_fault)

    def watch(self) -> Generator[Frame | None, None, None]:
        """Every frame, for a job. Presence goes on seeing its few."""
        self._heed_reports()
        self._rig.throttle(0)
        if not self._reported_worn:
            yield from self._rig.watch()
            return
        few = Throttle(INTERVAL_NS)
        while True:
            try:
                frame = self._next()
            except EOFError:
                return
            if frame and few.admits(frame.eye, now_ns()):
                self._see(frame)
            yield frame

    def show(self, prompt: Prompt) -> None:
        self._rig.show(prompt)

    def close(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _heed_reports(self) -> None:
        if self._was_off.is_set():
            self.announce(self.presence.end("taken_off"))
            self.close()
            self._was_off.clear()

    def _next(self) -> Frame | None:
        """Raises EOFError at the end of a recording."""
        try:
            if self._stream is None:
                self._stream, self._polled_ns = self._rig.watch(), now_ns()
            frame = next(self._stream)
        except Exception as error:
            self._stream, self._reopen_ns = None, now_ns() + _REOPEN_NS
            self.announce(self.presence.end("lost"))
            raise EOFError if isinstance(error, StopIteration) else error from None
        stalled, self._polled_ns = now_ns() - self._polled_ns > GONE_NS, now_ns()
        self.announce(self.presence.tick(self._polled_ns))
        if stalled:  # After a suspend, the camera's buffers may still show the last wearer.
            self.close()
        return None if stalled else frame

    def _see(self, frame: Frame) -> None:
        if not self._was_off.is_set():
            self.announce(self.presence.see(frame, self._tracker.read(frame), now_ns()))
