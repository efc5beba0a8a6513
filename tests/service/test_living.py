"""Liveness and adaptation, through the daemon."""

import json
import random

import pytest
import zmq

from benchmarks.harness import open_eye_frames
from edgeiris.service.protocol import Prompt
from edgeiris_capture.frame import BOTH_EYES
from edgeiris_capture.rig import CameraRig
from edgeiris_capture.synthetic.simulator import Simulator
from tests.mocks import Scripted

SUBJECT = 4  # whose iris is clear enough to learn from


def wearer():
    return CameraRig({Simulator(SUBJECT): {}})


@pytest.fixture
def enrolled(start, monkeypatch):
    monkeypatch.setattr("random.SystemRandom", lambda: random.Random(1))
    return start().enroll("ada", {eye: open_eye_frames(SUBJECT, eye=eye) for eye in BOTH_EYES})


def test_a_still_before_a_live_camera_is_a_charged_reject(enrolled, start):
    client = start(rig=Scripted(open_eye_frames(SUBJECT)[:1]).rig)
    decision = client.verify("ada", timeout_ms=1000)
    assert (decision.outcome, decision.reason, decision.checks) == ("reject", "not_live", [])
    assert client.user_details()[0].failures == 1


def test_a_challenge_is_signed_and_teaches_until_a_reset(enrolled, start):
    client, messages = start(rig=wearer()), []
    passive = client.verify("ada", timeout_ms=30_000)
    assert passive and (passive.checks, passive.liveness_passed, client.user_details()[0].learnt) == (
        ["passive"],
        False,
        {},
    )
    for _ in range(5):  # Not every wearing is close enough to the enrolment to teach.
        live = client.identify(liveness=True, timeout_ms=30_000, on_progress=messages.append)
        if client.user_details()[0].learnt:
            break
    assert (live.user, live.liveness_passed, live.checks) == ("ada", True, ["passive", "gaze", "pupil"])
    assert [each.step for each in messages if isinstance(each, Prompt)][:5] == [0, 1, 2, 3, 4]
    (user,) = start().user_details()
    assert user.learnt and (user.views, user.enrolment_id) == (enrolled.views, enrolled.enrolment_id)
    client.reset("ada")
    assert start().user_details()[0].learnt == {}


def test_adaptation_can_be_switched_off(enrolled, start):
    client = start(rig=wearer(), adapt=False)
    assert client.verify("ada", liveness=True, timeout_ms=30_000)
    assert client.user_details()[0].learnt == {}


def test_a_challenge_that_is_never_shown_is_a_free_retry(enrolled, start, state, owner):
    client = start(rig=Scripted(owner).rig)
    with zmq.Context.instance().socket(zmq.DEALER) as app:
        app.rcvtimeo = 10_000
        app.connect(f"ipc://{state}/app.sock")
        app.send_json({"version": 1, "id": "a", "op": "verify", "user": "ada", "nonce": "0" * 32, "liveness": True})
        while len(parts := app.recv_multipart()) == 1:
            app.send_json({"version": 1, "id": "a", "op": "shown", "step": 3})
    decision = json.loads(parts[1])
    assert (decision["outcome"], decision["reason"], client.user_details()[0].failures) == ("retry", "not_shown", 0)
