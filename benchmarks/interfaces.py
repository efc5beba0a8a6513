"""Time the same work through Python, ZeroMQ and the command line: python -m benchmarks.interfaces"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import Daemon, open_eye_frames
from edgeiris import Client, Recognizer
from edgeiris.evaluation.timing import Timing, seconds_of
from edgeiris_capture.arrays import Grey
from edgeiris_capture.images import write_png


def show(name: str, work: Callable[[], object], runs: int = 200) -> None:
    work()
    print_timing(name, [seconds_of(work) for _ in range(runs)])


def print_timing(name: str, seconds: list[float]) -> None:
    timing = Timing.of(seconds)
    print(f"{name:<70}p50 {timing.p50_ms:8.2f} ms   p99 {timing.p99_ms:8.2f} ms   {timing.runs} runs", flush=True)


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "edgeiris", *map(str, words)], capture_output=True, check=True)


def _round_trips(recognizer: Recognizer, client: Client, probe: Grey) -> None:
    """Each call takes turns with its recognition alone. A frame that is refused costs no write to disk."""
    views = [template for frame in open_eye_frames(21, 9) if (template := recognizer.read(frame).template)]

    def recognise(frame: Grey) -> None:
        if template := recognizer.read(frame).template:
            recognizer.compare_all([template], views)

    for name, frame in (("a refused frame", np.zeros_like(probe)), ("an accept, with two writes to disk", probe)):
        beyond = [seconds_of(client.verify, "owner", [frame]) - seconds_of(recognise, frame) for _ in range(500)]
        print_timing(f"Client.verify beyond recognition, {name}", beyond)


def _daemon_calls(daemon: Daemon, sizes: dict[str, Grey], image: Path) -> None:
    client, other = daemon.client, open_eye_frames(22, 9)
    for size, frame in sizes.items():
        show(f"Client.verify, one {size} frame", partial(client.verify, "owner", [frame]))
    show("Client.status", client.status)
    for users in (1, 10, 100):
        for number in range(len(client.users()), users):
            client.enroll(f"user{number}", other)
        show(f"Client.identify, one frame, {users} users", partial(client.identify, [sizes["640x640"]]), 100)
        if users != 10:
            show(f"Client.users, {users} users", client.users, 50)
            show(f"Client.unlock, {users} users", client.unlock, 50)
            show(f"Client.reset, {users} users", partial(client.reset, "owner"), 50)
    show("edgeiris --help", partial(command, "--help"), 10)
    for words in (("users",), ("status",), ("unlock",), ("verify", "owner", image), ("identify", image)):
        show(f"edgeiris {words[0]}, 100 users", partial(command, *words, "--state", daemon.state), 10)
    print(f"daemon with 100 users: {daemon.resident_mb:.0f} MB resident")
    print_timing("Client.remove", [seconds_of(client.remove, f"user{number}") for number in range(1, 100)])


def main(folder: Path) -> None:
    cv2.setNumThreads(1)
    enrolled, probe = open_eye_frames(21, 9), open_eye_frames(21, wearing=2)[0]
    sizes = {"320x240": cv2.resize(probe[80:560], (320, 240), interpolation=cv2.INTER_AREA), "640x640": probe}
    sizes["2000x2000"] = cv2.resize(probe, (2000, 2000))
    recognizer = Recognizer()
    for size, frame in sizes.items():
        write_png(folder / f"{size}.png", frame)
        show(f"Recognizer.read, {size}", partial(recognizer.read, frame))
    started = time.perf_counter()
    with Daemon(folder / "state", "--source", "push") as daemon:
        print(f"daemon ready in {time.perf_counter() - started:.1f} s, {daemon.resident_mb:.0f} MB resident")
        daemon.client.enroll("owner", enrolled)
        print_timing("the first Client.verify", [seconds_of(daemon.client.verify, "owner", [probe])])
        print(f"daemon after an enrolment and an attempt: {daemon.resident_mb:.0f} MB resident")
        show("Client.enroll, nine frames", partial(daemon.client.enroll, "owner", enrolled), 20)
        _round_trips(recognizer, daemon.client, probe)
        _daemon_calls(daemon, sizes, folder / "640x640.png")
    for size in ("320x240", "2000x2000"):
        image = folder / f"{size}.png"
        show(f"edgeiris inspect, {size}", partial(command, "inspect", image), 3)
        show(f"edgeiris compare, {size}", partial(command, "compare", image, image), 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
