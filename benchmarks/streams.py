"""A daemon on a feed of both eyes at 90 Hz, with ten users: python -m benchmarks.streams"""

import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path

import cv2
import msgspec
import numpy as np
import zmq

from benchmarks.harness import Daemon, open_eye_frames
from benchmarks.interfaces import print_timing
from edgeiris import Client, Recognizer
from edgeiris.decision.tracking import Tracker
from edgeiris.evaluation.timing import forth_and_back, seconds_of
from edgeiris.service.config import Config
from edgeiris.service.daemon import serving
from edgeiris_capture.feed import FeedHeader
from edgeiris_capture.frame import BOTH_EYES, Frame
from edgeiris_capture.ipc import Socket
from edgeiris_capture.rig import CameraRig
from edgeiris_capture.source import Frames, Source
from edgeiris_capture.synthetic.simulator import Simulator

_RATE_HZ, _USERS, _OWNER, _ATTEMPTS, _SECONDS = 90, 10, 21, 100, 4


class Camera(Source):
    """Plays a clip in real time, and goes on where it stopped."""

    kind, live = "camera", True

    def __init__(self, clip: list[Frame]) -> None:
        self._instants, self._ticks = list(zip(clip[::2], clip[1::2], strict=True)), count()

    def frames(self) -> Frames:
        for tick in self._ticks:
            time.sleep(-time.monotonic() % (1 / _RATE_HZ))
            now_ns = time.monotonic_ns()
            yield from (Frame(each.image, each.eye, now_ns) for each in forth_and_back(self._instants, tick))


class NotingRig(CameraRig):
    last_ns = 0  # when the newest frame that the daemon took had come

    def watch(self) -> Generator[Frame | None, None, None]:
        for frame in super().watch():
            self.last_ns = frame.timestamp_ns if frame else self.last_ns
            yield frame


@contextmanager
def publishing(state: Path, camera: Source) -> Iterator[None]:
    def publish() -> None:
        socket: Socket = zmq.Context.instance().socket(zmq.PUB)
        with socket:
            socket.linger = 0
            socket.connect(f"ipc://{state}/feed.sock")
            for frame in camera.frames():
                if stop.is_set():
                    return
                height, width = frame.image.shape
                header = FeedHeader(
                    version=1, eye=frame.eye, timestamp_ns=frame.timestamp_ns, width=width, height=height
                )
                socket.send_multipart([msgspec.json.encode(header), frame.image.data])

    stop, thread = threading.Event(), threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _reading(clip: list[Frame]) -> None:
    """Back to back, so that the kinds of frame can be compared."""
    recognizer, seconds = Recognizer(), defaultdict(list)
    tracker, dark = Tracker(recognizer), np.random.default_rng(0).integers(8, size=(640, 640), dtype=np.uint8)
    for frame in clip + clip:
        started = time.perf_counter()
        kind = "tracked" if tracker.read(frame).template else "a blink"
        seconds[kind].append(time.perf_counter() - started)
        if kind == "tracked":
            seconds["the same frames without tracking"].append(seconds_of(recognizer.read, frame.image))
        seconds["an empty frame"].append(seconds_of(tracker.read, Frame(dark, "unknown", 0)))
    for kind, times in seconds.items():
        print_timing(kind, times)


def _latency(state: Path, camera: Camera) -> None:
    """In this process, so that the last frame's arrival is known."""
    rig, client, after_frame, whole = NotingRig({camera: {}}), Client(state), [], []
    with serving(Config(state=state), rig):
        for _ in range(_ATTEMPTS):
            started_ns = time.monotonic_ns()
            assert client.identify()
            after_frame.append((time.monotonic_ns() - rig.last_ns) / 1e9)
            whole.append((time.monotonic_ns() - started_ns) / 1e9)
    print_timing("last needed frame to decision", after_frame)
    print_timing("the whole attempt, opening the source included", whole)


def _core_share(daemon: Daemon, seconds: float = 10) -> str:
    before = daemon.cpu_seconds
    time.sleep(seconds)
    return f"{(daemon.cpu_seconds - before) / seconds:.1%} of a core"


def _presence(state: Path, camera: Camera) -> None:
    with Daemon(state, "--source", "feed", "--presence") as daemon, publishing(state, camera):
        while not daemon.client.wearer():
            time.sleep(0.01)
        print(f"presence on a feed: {_core_share(daemon)}, {daemon.resident_mb:.0f} MB resident")
        print_timing("Client.wearer", [seconds_of(daemon.client.wearer) for _ in range(200)])
        assert daemon.client.wearer()
        daemon.client.headset(worn=False)
        print(f"presence with the headset reported off: {_core_share(daemon, 5)}")


def main(state: Path) -> None:
    cv2.setNumThreads(1)
    with Daemon(state, "--source", "push") as daemon:
        for subject in range(_OWNER, _OWNER + _USERS):
            daemon.client.enroll(str(subject), {eye: open_eye_frames(subject, 9, eye=eye) for eye in BOTH_EYES})
    clip = list(islice(Simulator(_OWNER, wearing=1, rate_hz=_RATE_HZ).frames(), _SECONDS * 2 * _RATE_HZ))
    _reading(clip)
    _latency(state, camera := Camera(clip))
    _presence(state, camera)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "state")
