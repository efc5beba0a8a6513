"""Read a headset's sources together, without ever blocking on one or falling behind."""

import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import closing

import numpy as np

from edgeiris_capture.errors import CameraError
from edgeiris_capture.frame import Eye, Frame
from edgeiris_capture.gaze import Prompt
from edgeiris_capture.mounting import Mount, mounted
from edgeiris_capture.source import SILENCE_SECONDS, Source

_TICK_SECONDS = 0.02
_FROZEN_SECONDS = 1.0


class _Inbox:
    """The newest frame of each eye, handed from the readers' threads to the consumer."""

    def __init__(self, readers: int) -> None:
        self.changed = threading.Condition()
        self.frames: dict[Eye, Frame] = {}
        self.readers = readers
        self.error: Exception | None = None
        self.closed = False

    def put(self, frame: Frame, may_replace: bool) -> None:
        with self.changed:
            self.changed.wait_for(lambda: may_replace or self.closed or frame.eye not in self.frames)
            self.frames[frame.eye] = frame
            self.changed.notify_all()

    def reader_ended(self, error: Exception | None) -> None:
        with self.changed:
            self.readers -= 1
            self.error = self.error or error
            self.changed.notify_all()

    def drain(self, patience: Callable[[], float]) -> Generator[Frame | None, None, None]:
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.frames or self.error or not self.readers, patience())
                if self.error:
                    raise self.error
                if not self.frames and not self.readers:
                    return
                frame = self.frames.pop(next(iter(self.frames))) if self.frames else None
                self.changed.notify_all()
            yield frame

    def close(self) -> None:
        with self.changed:
            self.closed = True
            self.changed.notify_all()


class _Freshness:
    """A live sensor's noise changes every frame. A repeat is dropped, and a run of them is a fault.

    The first frame is dropped too: it may be all that a frozen camera has, and show an earlier wearer.
    """

    def __init__(self) -> None:
        self._last: dict[Eye, tuple[Frame, float]] = {}

    def is_new(self, frame: Frame) -> bool:
        last, since = self._last.get(frame.eye, (None, 0.0))
        if last is None or not np.array_equal(last.image, frame.image):
            self._last[frame.eye] = (frame, time.monotonic())
            return last is not None
        if time.monotonic() - since > _FROZEN_SECONDS:
            raise CameraError("camera_frozen", "the camera repeats one picture")
        return False


class CameraRig:
    def __init__(self, sources: Mapping[Source, Mapping[Eye, Mount]]) -> None:
        self._mounts = sources
        self._owners = {source: threading.Lock() for source in sources}
        self._patience = _TICK_SECONDS
        self.kind = "+".join(sorted({source.kind for source in sources}))
        self.timed = all(source.timed for source in sources)

    @property
    def corrupt_frames(self) -> int:
        return sum(source.corrupt_frames for source in self._mounts)

    def warm_up(self) -> None:
        for source in self._mounts:
            source.warm_up()

    def show(self, prompt: Prompt) -> None:
        for source in self._mounts:
            source.show(prompt)

    def throttle(self, interval_ns: int) -> None:
        """Between two decoded frames of all sources together. 0 decodes every frame.

        With an interval, `watch` does not wait for a frame: its caller looks in now and then.
        """
        self._patience = 0 if interval_ns else _TICK_SECONDS
        for source in self._mounts:
            source.throttle.set(interval_ns * len(self._mounts))

    def watch(self) -> Generator[Frame | None, None, None]:
        """Open the sources and yield their frames. None comes between slow frames, so a caller can give up."""
        inbox = _Inbox(len(self._mounts))
        for source in self._mounts:
            threading.Thread(target=self._read, args=(source, inbox), name="camera", daemon=True).start()
        with closing(inbox):
            yield from inbox.drain(lambda: self._patience)

    def wait_until_released(self) -> None:
        for owner in self._owners.values():
            if owner.acquire(timeout=2 * SILENCE_SECONDS):
                owner.release()

    def _read(self, source: Source, inbox: _Inbox) -> None:
        # The last attempt's reader may still be letting go.
        if not self._owners[source].acquire(timeout=2 * SILENCE_SECONDS):
            inbox.reader_ended(CameraError("camera_silent", "the camera hangs"))
            return
        failure, freshness = None, _Freshness()
        try:
            with closing(source.frames()) as frames:
                while not inbox.closed and (frame := next(frames, None)):
                    if not source.live or freshness.is_new(frame):
                        for part in mounted(frame, self._mounts[source]):
                            inbox.put(part, may_replace=source.live)
        except Exception as error:  # Raised again in the consumer's thread.
            failure = error
        finally:
            self._owners[source].release()
            inbox.reader_ended(failure)
