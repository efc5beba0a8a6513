"""A daemon in a process of its own, and simulated frames to feed it. The tests use these too."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path

import psutil
import zmq

from edgeiris import Client, ServiceError
from edgeiris_capture.arrays import Grey
from edgeiris_capture.frame import Eye
from edgeiris_capture.gaze import CENTRE
from edgeiris_capture.ipc import Socket
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.simulator import Grid

_START_SECONDS = 120  # with nothing compiled yet


@cache
def open_eye_frames(subject: int, count: int = 3, wearing: int = 1, eye: Eye = "left") -> tuple[Grey, ...]:
    """Simulated frames at the centre gaze point, chosen by the renderer's truth to be no blink."""
    grid = Grid(subject, [wearing], [CENTRE], range(4, 12), eyes=[eye])
    scenes = (shot.scene() for shot in grid if shot.subject == subject)
    steady = (scene for scene in scenes if scene.pose.openness > 0.8 and not scene.sensor.motion_px)
    return tuple(render(scene)[0] for scene in islice(steady, count))


class Daemon:
    def __init__(self, state: Path, *options: object, environment: Mapping[str, str] | None = None) -> None:
        self.state, self.client, self.log = state, Client(state), state.with_name(f"{state.name}.log")
        self._command = [sys.executable, "-m", "edgeiris", "serve", "--state", str(state), *map(str, options)]
        self._environment = {**os.environ, **(environment or {})}

    def __enter__(self) -> "Daemon":
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self._command, stderr=log, env=self._environment)
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.client.status()
            except ServiceError:
                time.sleep(0.02)
            else:
                return self
        self.kill()
        raise RuntimeError(f"the daemon did not start: {self.log.read_text()}")

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @contextmanager
    def dealer(self, name: str = "app.sock", routing_id: bytes | None = None) -> Iterator[Socket]:
        """A bare connection, for speaking the protocol by hand."""
        socket: Socket = zmq.Context.instance().socket(zmq.DEALER)
        with socket:
            socket.linger, socket.rcvtimeo, socket.sndtimeo = 0, 20_000, 20_000
            if routing_id:
                socket.routing_id = routing_id
            socket.connect(f"ipc://{self.state / name}")
            yield socket

    @property
    def resident_mb(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    @property
    def descriptors(self) -> int:
        return psutil.Process(self.process.pid).num_fds()

    @property
    def cpu_seconds(self) -> float:
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])
