import json
import pickle
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import zmq

from benchmarks.harness import open_eye_frames
from edgeiris import Client, InputError, Remote, ServiceError
from edgeiris.service.protocol import Hint, Prompt
from edgeiris_capture.errors import CameraError
from tests.mocks import Scripted, mjpeg_camera, wait_until

BLACK = [np.zeros((640, 640), np.uint8)]


def code_of(call, *arguments, **options):
    with pytest.raises(ServiceError) as raised:
        call(*arguments, **options)
    return raised.value.code


def failures(client):
    return {user.name: user.failures for user in client.user_details()}


def test_enrolments_outlive_the_daemon_and_so_does_the_client(start, owner, owner_later, stranger):
    client = start()
    enrolled = client.enroll("ada", frames=owner)
    start.stop()
    assert code_of(client.users) == "unavailable"
    start()
    accept, reject = (client.verify("ada", frames=owner_later[:2], context="pay 5"), client.verify("ada", stranger))
    assert client.users() == ["ada"]
    assert accept and (accept.enrolment_id, accept.context, accept.far) == (enrolled.enrolment_id, "pay 5", 1e-6)
    assert not reject and reject.outcome == "reject"


def test_one_client_serves_many_calls_threads_and_a_copy(start):
    client = start()
    with ThreadPoolExecutor(4) as pool:
        assert not any(pool.map(lambda _: client.users(), range(2000)))
    assert pickle.loads(pickle.dumps(client)).users() == []


def test_retry_is_free_and_five_rejects_lock_until_unlocked(start, owner, stranger):
    client = start()
    client.enroll("ada", owner)
    assert {(each.outcome, each.reason) for each in (client.verify("ada", BLACK) for _ in range(6))} == {
        ("retry", "no_eye")
    }
    assert [client.verify("ada", stranger).outcome for _ in range(6)] == ["reject"] * 5 + ["locked"]
    locked = start().verify("ada", owner)
    assert locked.outcome == "locked" and 0 < locked.wait_ms <= 30_000 and failures(client) == {"ada": 5}
    client.unlock("ada")
    assert client.verify("ada", owner)


def test_identify_finds_one_of_ten_and_a_failure_counts_against_all(start):
    client = start()
    for subject in range(1, 11):
        client.enroll(f"user{subject}", open_eye_frames(subject, 5))
    missed = client.identify(open_eye_frames(11))
    assert (missed.outcome, missed.user, set(failures(client).values())) == ("reject", None, {1})
    assert client.identify(open_eye_frames(7, wearing=2)).user == "user7"
    assert failures(client) == {f"user{subject}": int(subject != 7) for subject in range(1, 11)}
    for _ in range(5):
        client.verify("user7", open_eye_frames(11))
    assert not client.identify(open_eye_frames(7))


def test_pushed_frames_cannot_pass_liveness(start, owner):
    client = start()
    client.enroll("ada", owner)
    assert not client.verify("ada", owner, liveness=True)


def test_a_failed_enrolment_leaves_the_old_one(start, owner, stranger):
    client = start()
    old = client.enroll("ada", owner).enrolment_id
    assert code_of(client.enroll, "ada", BLACK * 3) == "too_few_frames"
    assert code_of(client.enroll, "ada", owner + stranger) == "different_irises"
    assert client.verify("ada", owner).enrolment_id == old


@pytest.mark.parametrize("name", ["'; DROP TABLE regions; --", "../../etc", "%s {0}", "Zoë 虹"])
def test_names_stay_text(name, start, owner):
    client = start()
    client.enroll(name, owner)
    assert start().users() == [name] and client.verify(name, owner).user == name
    client.remove(name)
    assert client.users() == []


def test_bad_calls_are_named(start, owner):
    client = start()
    assert code_of(client.identify, owner) == "no_users"
    assert {code_of(call, "nobody") for call in (client.verify, client.remove, client.unlock)} == {"unknown_user"}
    assert {code_of(client.enroll, name, owner) for name in ("", "a\nb", "x" * 200, "\ud800", None)} == {"bad_request"}
    assert code_of(client.verify, "ada", owner * 100) == "too_large"
    with pytest.raises(InputError):
        client.verify("ada", [np.zeros(5)])


def test_frames_are_refused_unless_the_source_is_push(start, owner):
    client = start(rig=Scripted(owner).rig)
    client.enroll("ada")
    assert code_of(client.verify, "ada", owner) == code_of(client.enroll, "eve", owner) == "frames_refused"


def test_guided_enrolment_takes_both_eyes_of_the_simulator(start):
    client, messages = start("simulator"), []
    enrolled = client.enroll("ada", on_progress=messages.append)
    prompts = [message for message in messages if isinstance(message, Prompt)]
    assert enrolled.views == {"left": 9, "right": 9}
    assert sorted(prompt.point for prompt in prompts) == list(range(1, 10))
    assert [prompt.progress for prompt in prompts] == sorted({prompt.progress for prompt in prompts})
    decision = client.verify("ada", timeout_ms=30_000)
    assert (decision.outcome, decision.source) == ("accept", "simulator")


@pytest.fixture
def camera(start, owner):
    """A daemon with "ada" enrolled, and the camera that it watches."""
    camera = Scripted(owner)
    camera.client = start(rig=camera.rig)
    camera.client.enroll("ada")
    return camera


def test_the_camera_is_open_only_for_an_attempt(camera):
    assert camera.client.verify("ada")
    wait_until(lambda: not camera.is_open)


def test_a_camera_fault_is_a_retry_before_comparing_a_reject_after_and_then_recovers(camera, owner, stranger):
    camera.images, camera.fault, camera.lasts = stranger, CameraError("camera_unplugged", "gone"), 0
    before = camera.client.verify("ada")
    assert (before.outcome, before.reason, failures(camera.client)) == ("retry", "camera_unplugged", {"ada": 0})
    assert code_of(camera.client.enroll, "ada") == camera.client.status().camera_fault == "camera_unplugged"
    camera.lasts = 20
    assert (camera.client.verify("ada").outcome, failures(camera.client)) == ("reject", {"ada": 1})
    camera.images, camera.lasts = owner, None
    assert camera.client.verify("ada")


def test_a_camera_frozen_on_the_owner_lets_nobody_in(start, owner):
    start().enroll("ada", owner)
    with mjpeg_camera(owner) as server:
        server.mode, client = "frozen", start(server.url)
        frozen = client.verify("ada")
        assert (frozen.outcome, frozen.reason, failures(client)) == ("retry", "camera_frozen", {"ada": 0})
        server.mode = "live"
        assert client.verify("ada").source == "stream" and client.verify("ada")


def test_an_unforeseen_error_is_no_accept_and_the_daemon_goes_on(camera):
    camera.fault, camera.lasts = RuntimeError("driver"), 0
    assert code_of(camera.client.verify, "ada") == "internal"
    camera.lasts = None
    assert camera.client.verify("ada")


def test_cancelling_after_the_first_comparison_is_charged(camera, stranger, background):
    camera.images, cancel = [*stranger, *BLACK * 9], threading.Event()
    background(lambda stop: (wait_until(lambda: failures(camera.client)["ada"]), cancel.set()))
    decision = camera.client.verify("ada", timeout_ms=30_000, cancel=cancel)
    assert (decision.outcome, decision.reason, failures(camera.client)) == ("reject", "cancelled", {"ada": 1})


def test_disconnecting_ends_the_attempt_and_keeps_the_charge(camera, stranger):
    camera.images = [*stranger, *BLACK * 400]

    def leave(hint):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        camera.client.verify("ada", timeout_ms=30_000, on_progress=leave)
    wait_until(lambda: not camera.client.status().requests)
    assert failures(camera.client) == {"ada": 1}


def test_a_cancelled_enrolment_leaves_the_old_one(camera, stranger):
    before, cancel, camera.images = camera.client.user_details(), threading.Event(), stranger

    def cancel_half_way(prompt):
        if prompt.progress > 0.3:
            cancel.set()

    assert code_of(camera.client.enroll, "ada", on_progress=cancel_half_way, cancel=cancel) == "cancelled"
    assert camera.client.user_details() == before


def test_hints_reach_the_requester_and_events_carry_no_name(camera, state):
    camera.images, hints = BLACK, []
    with zmq.Context.instance().socket(zmq.SUB) as events:
        events.rcvtimeo = 10_000
        events.subscribe(b"")
        events.connect(f"ipc://{state}/events.sock")
        beat = events.recv_json()
        decision = camera.client.verify("ada", timeout_ms=1000, on_progress=hints.append)
        while (event := events.recv_json())["type"] == "heartbeat":
            pass
    assert decision.outcome == "retry" and isinstance(hints[0], Hint) and hints[0].reason == "no_eye"
    assert event["number"] > beat["number"] and "ada" not in json.dumps(event)


def test_nothing_but_the_public_key_is_open_to_others(start, state, owner):
    start().enroll("ada", owner)
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in state.rglob("*")}
    assert modes.pop("signing.pub") == 0o644 and modes["private"] == 0o700
    assert {"store.db", "store.key", "app.sock", "admin.sock"} <= modes.keys()
    assert not any(mode & 0o077 for mode in modes.values())


def test_a_group_opens_only_its_own_socket(start, state):
    start(groups={"app": state.parent.group()})
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in state.glob("*.sock")}
    assert modes == {"app.sock": 0o660, "events.sock": 0o660, "admin.sock": 0o600}


def test_a_state_folder_that_others_can_write_is_refused(start, state):
    state.mkdir()
    state.chmod(0o777)
    assert code_of(start) == "unsafe_state"


def test_a_path_too_long_for_a_socket_works(start, tmp_path):
    assert start(folder=tmp_path / ("long " * 30) / "é").users() == []


def test_tcp_serves_listed_keys_only_and_no_administration(start, state, owner):
    (public, secret), (_, unlisted) = zmq.curve_keypair(), zmq.curve_keypair()
    with zmq.Context.instance().socket(zmq.PULL) as probe:
        address = f"tcp://127.0.0.1:{probe.bind_to_random_port('tcp://127.0.0.1')}"
    start(tcp={"address": address, "client_keys": [public.decode()]}).enroll("ada", owner)
    keys = [(state / name).read_text() for name in ("curve.pub", "signing.pub")]
    listed = Client(Remote(address, *keys, secret.decode()))
    assert listed.verify("ada", owner)
    assert code_of(listed.remove, "ada") == "forbidden"
    assert code_of(Client(Remote(address, *keys, unlisted.decode()), timeout=0.5).status) in ("unavailable", "timeout")
