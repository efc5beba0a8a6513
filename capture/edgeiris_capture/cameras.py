"""Live cameras: a V4L2 device, or an MJPEG stream over HTTP."""

import time
from abc import abstractmethod
from urllib.parse import urlsplit

import cv2

from edgeiris_capture.arrays import Grey
from edgeiris_capture.errors import CameraError, CameraFault, InputError
from edgeiris_capture.frame import Frame
from edgeiris_capture.images import decode_image, to_grey
from edgeiris_capture.source import SILENCE_SECONDS, Frames, Source

_MOST_FAILED_READS = 10


class _Camera(Source):
    live = True
    name: str  # safe to log

    @abstractmethod
    def _open(self) -> cv2.VideoCapture: ...

    @abstractmethod
    def _decoded(self, retrieved: Grey) -> Grey: ...

    def frames(self) -> Frames:
        started = time.monotonic()
        capture = self._open()
        try:
            if not capture.isOpened():
                fault: CameraFault = "camera_silent" if _timed_out(started) else "camera_missing"
                raise CameraError(fault, f"{self.name} does not open")
            while True:
                yield self._next_frame(capture)
        finally:
            capture.release()

    def _next_frame(self, capture: cv2.VideoCapture) -> Frame:
        started = time.monotonic()
        for failures in range(_MOST_FAILED_READS):
            try:
                image = self._decoded(self._next_admitted(capture))
            except (InputError, cv2.error):
                if _timed_out(started):
                    raise CameraError("camera_silent", f"{self.name} sends no frames") from None
            else:
                self.corrupt_frames += failures
                return Frame(image, "unknown", time.monotonic_ns())
        raise CameraError("camera_unplugged", f"{self.name} has gone")

    def _next_admitted(self, capture: cv2.VideoCapture) -> Grey:
        while capture.grab():
            if self.throttle.admits("unknown", time.monotonic_ns()):
                if (retrieved := capture.retrieve()[1]) is None:
                    break
                return retrieved
        raise InputError("no frame")


def _timed_out(started: float) -> bool:
    return time.monotonic() - started > 0.9 * SILENCE_SECONDS


class Device(_Camera):
    kind = "camera"

    def __init__(self, path: str, size: tuple[int, int] | None = None, fps: float | None = None) -> None:
        self.name = path
        self._settings = {cv2.CAP_PROP_FPS: fps} if fps else {}
        if size:
            self._settings |= {cv2.CAP_PROP_FRAME_WIDTH: size[0], cv2.CAP_PROP_FRAME_HEIGHT: size[1]}

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(self.name, cv2.CAP_V4L2)
        for setting, value in self._settings.items():
            capture.set(setting, value)
        return capture

    def _decoded(self, retrieved: Grey) -> Grey:
        return to_grey(retrieved)


class MjpegStream(_Camera):
    kind = "stream"

    def __init__(self, url: str) -> None:
        self._url = url
        self.name = "the stream from " + urlsplit(url).netloc.rpartition("@")[2]  # no password, no token

    def _open(self) -> cv2.VideoCapture:
        wait = int(1000 * SILENCE_SECONDS)
        limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, wait, cv2.CAP_PROP_READ_TIMEOUT_MSEC, wait]
        # As packets, since FFmpeg would decode even the frames that are passed over.
        return cv2.VideoCapture(self._url, cv2.CAP_FFMPEG, [*limits, cv2.CAP_PROP_FORMAT, -1])

    def _decoded(self, retrieved: Grey) -> Grey:
        return decode_image(retrieved.tobytes())
