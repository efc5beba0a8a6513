import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeiris import Recognizer, ServiceError
from edgeiris.service.lockout import Lockout
from edgeiris.service.state import KEY_FILE, STORE_FILE
from edgeiris.service.store import FORMAT, Store
from edgeiris_capture.images import read_image
from edgeiris_models.bundle import CALIBRATION_FILE, LATTICE_FILE, SHIPPED, load_model
from tests.mocks import wait_until

RELEASED = Path(__file__).parent / "released_stores"
KEY = bytes(32)
ITEMS = [("left", b"region")]


def sql(state, statement, *values):
    with closing(sqlite3.connect(state / STORE_FILE)) as db, db:
        return db.execute(statement, values).fetchall()


def on_disk(state):
    return b"".join(path.read_bytes() for path in sorted((state / "private").iterdir()))


names = st.sampled_from(["ada", "Ada", "'--", "虹"])
items = st.lists(st.tuples(st.sampled_from(["left", "right", "unknown"]), st.binary()), max_size=3)


@given(st.lists(st.tuples(names, st.none() | items), max_size=8))
def test_the_store_holds_what_a_dictionary_would(changes):
    with tempfile.TemporaryDirectory() as folder:
        path, expected = Path(folder) / "store.db", {}
        with closing(Store(path, KEY)) as store:
            for user, views in changes:
                if views is None:
                    store.remove(user)
                    expected.pop(user, None)
                else:
                    expected[user] = (store.enrol(user, views, views[::-1]), views, views[::-1])
        with closing(Store(path, KEY)) as store:
            assert {user: store.read(user) for user in store.users()} == expected


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_store_of_each_released_format_opens_whole(version, start, state):
    shutil.copytree(RELEASED / str(version) / "private", state / "private")
    client = start()
    probes = {path.stem: [read_image(path)] for path in (RELEASED / str(version)).glob("*.png")}
    assert client.users() == sorted(probes) == ["ada", "locked"]
    assert client.verify("locked", probes["locked"]).outcome == "locked"
    assert [user.learnt for user in client.user_details()] == [{"left": 1} if version > 1 else {}, {}]
    assert sql(state, "PRAGMA user_version") == [(FORMAT,)]
    client.unlock()
    assert [client.identify(probes[user]).user for user in client.users()] == client.users()


def test_rows_are_sealed_and_removing_erases_them(start, state, recognizer, owner, stranger):
    client = start()
    client.enroll("erased-user", owner)
    client.enroll("kept", stranger)
    sealed = [
        row[0]
        for table in ("regions", "templates")
        for row in sql(state, f"SELECT sealed FROM {table} WHERE user != 'kept'")
    ]
    assert b"IHDR" not in on_disk(state) and bytes(recognizer.read(owner[0]).template)[4000:4032] not in on_disk(state)
    client.verify("erased-user", stranger)
    client.remove("erased-user")
    left = on_disk(state)
    assert b"erased-user" not in left
    assert not any(blob[at : at + 32] in left for blob in sealed for at in range(0, len(blob) - 32, 2000))
    assert client.verify("kept", stranger)


@pytest.mark.parametrize(
    ("harm", "code"),
    [
        (lambda state: (state / KEY_FILE).write_bytes(KEY), "wrong_key"),
        (lambda state: (state / KEY_FILE).write_bytes(b"short"), "wrong_key"),
        (lambda state: (state / KEY_FILE).unlink(), "missing_key"),
        (lambda state: sql(state, f"PRAGMA user_version = {FORMAT + 1}"), "newer_format"),
        (lambda state: (state / STORE_FILE).write_bytes(b"not a database" * 100), "store_failed"),
    ],
)
def test_a_store_that_cannot_open_is_named_and_left_alone(harm, code, start, state, owner):
    start().enroll("ada", owner)
    start.stop()
    harm(state)
    before = on_disk(state), (state / "signing.pub").read_bytes()
    with pytest.raises(ServiceError) as raised:
        start()
    assert raised.value.code == code
    assert (on_disk(state), (state / "signing.pub").read_bytes()) == before


@pytest.mark.parametrize("damage", ["x'00'", "'text'", "(SELECT sealed FROM regions WHERE user = 'bob')"])
def test_a_damaged_or_swapped_row_disables_only_its_user(damage, start, state, owner, stranger):
    client = start()
    client.enroll("ada", owner)
    client.enroll("bob", stranger)
    start.stop()
    sql(state, f"UPDATE regions SET sealed = {damage} WHERE user = 'ada'")
    start()
    assert [user.state for user in client.user_details()] == ["damaged", "ready"]
    with pytest.raises(ServiceError, match="damaged"):
        client.verify("ada", stranger)
    assert client.identify(stranger).user == "bob"
    client.enroll("ada", owner)
    assert client.verify("ada", owner)


def test_a_new_model_reencodes_in_the_background_and_keeps_the_regions(start, state, tmp_path, owner, owner_later):
    changed = shutil.copytree(SHIPPED, tmp_path / "model")
    np.save(changed / LATTICE_FILE, np.load(changed / LATTICE_FILE) * np.float32(0.99))
    calibration = changed / CALIBRATION_FILE
    calibration.write_text(calibration.read_text().replace(Recognizer().model, load_model(changed).digest))
    enrolled = start().enroll("ada", owner)
    regions, templates = (sql(state, f"SELECT * FROM {table}") for table in ("regions", "templates"))
    client = start(model={"folder": changed})
    wait_until(lambda: client.user_details()[0].state == "ready")
    assert sql(state, "SELECT * FROM regions") == regions and sql(state, "SELECT * FROM templates") != templates
    assert client.user_details()[0].views == enrolled.views
    assert client.verify("ada", owner_later).enrolment_id == enrolled.enrolment_id


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store.db", KEY)) as store:
        store.enrol("ada", ITEMS, ITEMS)
        yield store


def test_learnt_views_go_with_their_enrolment_and_damage_costs_only_them(store):
    enrolment_id = store.read("ada")[0]
    store.replace_learnt("ada", enrolment_id, ITEMS, [("left", b"template")])
    assert store.read_learnt("ada", enrolment_id) == (ITEMS, [("left", b"template")])
    store._db.execute("UPDATE learnt SET templates = regions")
    assert store.read_learnt("ada", enrolment_id) == ([], []) and store.read("ada")[1] == ITEMS
    for replace in (lambda: store.enrol("ada", ITEMS, ITEMS), lambda: store.remove("ada")):
        store.replace_learnt("ada", enrolment_id, ITEMS, ITEMS)
        replace()
        assert not store._db.execute("SELECT * FROM learnt").fetchall()


def test_a_full_disk_is_named_and_the_old_enrolment_stays(store):
    before = store.read("ada")
    store._db.execute("PRAGMA max_page_count = 20")
    with pytest.raises(ServiceError) as raised:
        store.enrol("ada", [("left", bytes(10**6))], ITEMS)
    assert raised.value.code == "disk_full" and store.read("ada") == before


def test_an_attempt_that_cannot_be_charged_compares_nothing(start, owner, monkeypatch):
    def full(*_):
        raise ServiceError("disk_full", "full")

    client = start()
    client.enroll("ada", owner)
    monkeypatch.setattr(Store, "set_failures", full)
    with pytest.raises(ServiceError, match="full"):
        client.verify("ada", owner)


def test_waits_double_from_30_seconds_to_15_minutes(store):
    now, waits = [0.0], []
    lockout = Lockout(store, lambda: now[0])
    for _ in range(12):
        lockout.charge(["ada"])
        now[0] += 3  # The wait begins when the attempt ends.
        lockout.settle(["ada"], None)
        waits.append(lockout.wait_ms("ada") // 1000)
        now[0] += waits[-1]
        assert lockout.wait_ms("ada") == 0
    assert waits == [0, 0, 0, 0, 30, 60, 120, 240, 480, 900, 900, 900]


def test_a_restart_begins_a_running_wait_afresh_but_not_a_served_one(store):
    now = [0.0]
    lockout = Lockout(store, lambda: now[0])
    for _ in range(5):
        lockout.charge(["ada"])  # and a crash before it is settled
    now[0] += 29
    lockout.note_served_waits()
    assert Lockout(store, lambda: now[0]).wait_ms("ada") == 30_000
    now[0] += 2
    lockout.note_served_waits()
    restarted = Lockout(store, lambda: now[0])
    assert (restarted.wait_ms("ada"), restarted.failures("ada")) == (0, 5)
