"""The feed, through its specification and the examples."""

import os
import shutil
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import msgspec
import pytest
import zmq

from benchmarks.harness import open_eye_frames
from tests.mocks import with_noise

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def owner_later():
    """Enough that the passive check meets two which differ, whichever frames the daemon drops."""
    return open_eye_frames(1, 7, wearing=2)


@pytest.fixture
def client(start, owner):
    start().enroll("ada", {"left": owner})
    return start("feed")


@pytest.fixture
def spawn():
    processes = []
    yield lambda *command, **options: processes.append(subprocess.Popen(command, **options)) or processes[-1]
    for process in processes:
        process.kill()
        process.wait()


def publisher(state, images, age_ns=0, corrupt=False):
    def publish(stop):
        with zmq.Context.instance().socket(zmq.PUB) as socket:
            socket.linger = 0
            socket.connect(f"ipc://{state}/feed.sock")
            for number in count():
                if stop.wait(0.01):
                    return
                header = {"version": 1, "eye": "left", "width": 640, "height": 640, "format": "gray16"}
                header["timestamp_ns"] = time.monotonic_ns() - age_ns
                pixels = (with_noise(images[number % len(images)], number).astype("<u2") * 4).tobytes()
                if corrupt:
                    socket.send_multipart([msgspec.json.encode(header), pixels[:-1]])
                    socket.send(b"\xff")
                socket.send_multipart([msgspec.json.encode(header), pixels])

    return publish


def test_corrupt_messages_are_skipped_and_counted(client, state, background, owner_later):
    background(publisher(state, owner_later, corrupt=True))
    assert client.verify("ada").outcome == client.verify("ada").outcome == "accept"
    assert client.status().corrupt_frames > 0


def test_frames_from_before_the_attempt_let_nobody_in(client, state, background, owner):
    background(publisher(state, owner, age_ns=10**9))
    decision = client.verify("ada")
    assert (decision.outcome, decision.reason) == ("retry", "camera_stale")


def test_the_c_examples_feed_and_verify(client, state, tmp_path, spawn, background, owner_later, stranger):
    headers = b"#include <zmq.h>\n#include <sodium.h>\n"
    buildable = (
        shutil.which("cc") and not subprocess.run(["cc", "-E", "-"], input=headers, capture_output=True).returncode
    )
    if not buildable and not os.environ.get("EDGEIRIS_REQUIRE_TOOLS"):
        pytest.skip("needs a C compiler, libzmq3-dev and libsodium-dev")
    for name in ("feed", "verify"):
        flags = ["-Wall", "-Wextra", "-Werror", "-lzmq", "-lsodium"]
        subprocess.run(["cc", EXAMPLES / f"{name}.c", *flags, "-o", tmp_path / name], check=True)
    feed, shown = spawn(tmp_path / "feed", state, "left", "640", "640", stdin=subprocess.PIPE), [stranger]

    def camera(stop):
        with feed.stdin:
            for number in count():
                if stop.wait(0.01) or feed.poll() is not None:
                    return
                images = shown[0]
                feed.stdin.write(with_noise(images[number % len(images)], number).tobytes())

    def verify(user):
        return subprocess.run([tmp_path / "verify", state, user], capture_output=True, timeout=60).returncode

    background(camera)
    assert verify("ada") == 1 and client.user_details()[0].failures == 1
    shown[0] = owner_later
    assert (verify("ada"), verify("nobody")) == (0, 2)
    (state / "signing.pub").write_text("ab" * 32)
    assert verify("ada") == 2


def test_the_pupil_bridge_passes_frames_from_a_mock_tracker(client, state, spawn, background, owner_later):
    context = zmq.Context.instance()
    remote, frames = context.socket(zmq.REP), context.socket(zmq.PUB)
    port, frames_port = (socket.bind_to_random_port("tcp://127.0.0.1") for socket in (remote, frames))

    def pupil(stop):
        form = "jpeg"
        with remote, frames:
            for number in count():
                if stop.is_set():
                    return
                now = time.monotonic() - 5000
                if remote.poll(10):
                    command, *payload = remote.recv_multipart()
                    form = msgspec.msgpack.decode(payload[0])["format"] if payload else form
                    remote.send_string(str({b"SUB_PORT": frames_port, b"t": now}.get(command, "OK")))
                description = {"width": 640, "height": 640, "index": number, "timestamp": now, "format": form}
                frames.send_multipart(
                    [b"frame.eye.1", msgspec.msgpack.encode(description), with_noise(owner_later[number % 7], number)]
                )

    background(pupil)
    spawn(sys.executable, EXAMPLES / "pupil_bridge.py", state, "--port", str(port))
    assert any(client.verify("ada") for _ in range(5))
