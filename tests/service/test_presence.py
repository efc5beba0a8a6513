import time

import numpy as np
import pytest
import zmq

from edgeiris import InputError, ServiceError
from edgeiris.service import lookout
from edgeiris_capture.errors import CameraError
from tests.mocks import Scripted, mjpeg_camera, wait_until

DARK = [np.full((640, 640), 5, np.uint8)]


@pytest.fixture
def camera(start, state, owner):
    """A daemon that watches, with "ada" enrolled and the headset lying on the table."""
    start().enroll("ada", owner)
    camera, changes = Scripted(DARK, real_time=True), []
    camera.client = start(None, camera.rig, presence=True)
    with zmq.Context.instance().socket(zmq.SUB) as events:
        events.rcvtimeo = 10_000
        events.subscribe(b"")
        events.connect(f"ipc://{state}/events.sock")
        events.recv()

        def announced(*expected):
            deadline = time.monotonic() + 20
            while len(changes) < len(expected):
                assert time.monotonic() < deadline, changes
                event = events.recv_json()
                assert "ada" not in str(event)
                changes.extend([event["change"]] if event["type"] == "presence" else [])
            assert [changes.pop(0) for _ in expected] == list(expected)

        camera.announced = announced
        yield camera


def put_on(camera, images):
    camera.images = images
    camera.announced("put_on", "verified")


def test_put_on_swapped_and_taken_off(camera, owner, stranger):
    client = camera.client
    assert (client.wearer().outcome, client.wearer().reason) == ("retry", "not_worn")
    put_on(camera, owner)
    wearer = client.wearer(context="menu")
    assert wearer and (wearer.op, wearer.user, wearer.context) == ("wearer", "ada", "menu")
    assert client.verify("ada") and client.wearer()
    camera.images = stranger
    camera.announced("wearer_changed")
    wait_until(lambda: client.wearer().reason == "unverified")
    camera.images = owner
    time.sleep(1)
    assert not client.wearer() and client.user_details()[0].failures == 1
    camera.images = DARK
    camera.announced("taken_off")
    put_on(camera, owner)
    assert client.wearer().user == "ada" and client.user_details()[0].failures == 0


def test_a_lost_camera_a_suspend_and_a_removal_each_end_it(camera, owner, monkeypatch):
    put_on(camera, owner)
    camera.fault, camera.lasts = CameraError("camera_unplugged", "gone"), 0
    camera.announced("lost")
    assert not camera.client.wearer()
    camera.lasts = None
    put_on(camera, owner)
    clock = lookout.now_ns
    monkeypatch.setattr("time.clock_gettime_ns", lambda _: time.monotonic_ns() + 10**15)
    assert clock() > 10**15 and not camera.client.wearer()
    camera.announced("lost", "put_on", "verified")
    camera.client.remove("ada")
    assert not camera.client.wearer()
    camera.announced("lapsed")


def test_watching_takes_few_frames_and_none_while_the_platform_says_off(camera, owner):
    put_on(camera, owner)
    time.sleep(0.2)
    before, started = camera.sent, time.monotonic()
    time.sleep(1)
    assert 0 < camera.sent - before <= 6 * (time.monotonic() - started)
    camera.client.headset(worn=False)
    assert not camera.client.wearer()
    camera.announced("taken_off")
    wait_until(lambda: not camera.is_open)
    before = camera.sent
    time.sleep(0.5)
    assert camera.sent == before
    camera.client.headset(worn=True)
    camera.announced("put_on", "verified")


def test_a_stream_is_watched_without_decoding_every_frame(start, owner, monkeypatch):
    from edgeiris_capture import cameras

    start().enroll("ada", owner)
    with mjpeg_camera(owner) as server:
        client, decoded, decode = start(server.url, presence=True), [], cameras.decode_image
        wait_until(client.wearer)
        time.sleep(0.2)
        monkeypatch.setattr(cameras, "decode_image", lambda data: decoded.append(time.monotonic()) or decode(data))
        wait_until(lambda: len(decoded) > 4)
        assert client.wearer() and decoded[4] - decoded[0] > 0.7
        start.stop()


def test_presence_is_off_unless_asked_for_and_needs_a_camera(start):
    with pytest.raises(ServiceError, match="presence = true"):
        start().wearer()
    with pytest.raises(InputError, match="presence needs"):
        start(presence=True)
