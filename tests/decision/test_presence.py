from dataclasses import replace

import cv2
import numpy as np
import pytest

from edgeiris.decision.presence import Presence, Wearer
from edgeiris_capture.frame import Frame
from edgeiris_capture.synthetic.behaviour import Moment, put_on_headset
from edgeiris_capture.synthetic.render import render

STEP = 200_000_000
DARK = [np.full((640, 640), 5, np.uint8)]


def narrowed(openness):
    moment = replace(Moment(0, 0, 0.5), openness=openness)
    return [render(put_on_headset(0, 1, 1).scene("left", moment, np.random.default_rng(0)))[0]]


class Worn:
    """By a verified owner."""

    def __init__(self, recognizer, owner):
        self.recognizer, self.presence, self.now = recognizer, Presence(recognizer), 0
        assert self.show(owner, 0.2) == ["put_on"] and not self.verified
        self.presence.grant(Wearer("ada", "id", {"left": [recognizer.read(each).template for each in owner]}), self.now)

    @property
    def verified(self):
        return self.presence.wearer(self.now) is not None

    def show(self, images, seconds, eye="left"):
        changes, readings = [], [self.recognizer.read(image) for image in images]
        for number in range(round(seconds * 1e9 / STEP)):
            self.now += STEP
            frame, reading = Frame(images[number % len(images)], eye, 0), readings[number % len(images)]
            changes += filter(None, [self.presence.tick(self.now), self.presence.see(frame, reading, self.now)])
        return changes


@pytest.fixture
def worn(recognizer, owner):
    return Worn(recognizer, owner)


@pytest.mark.parametrize("room", ["dark", "out of focus", "noise"])
def test_taking_it_off_ends_the_state_within_a_second_and_the_owners_eye_does_not_grant_it_again(room, worn, owner):
    noise = np.random.default_rng(0).integers(200, size=(640, 640), dtype=np.uint8)
    rooms = {"dark": DARK, "out of focus": [cv2.GaussianBlur(owner[0], (0, 0), 100)], "noise": [noise]}
    assert worn.show(rooms[room], 0.8) == ["taken_off"] and not worn.verified
    assert worn.show(owner, 5) == ["put_on"] and not worn.verified and worn.presence.wants_identifying


@pytest.mark.parametrize("openness", [0, 0.2, 0.4])
def test_a_long_squint_does_not_but_an_endless_one_does(openness, worn, owner):
    assert worn.show(narrowed(openness), 10) + worn.show(owner, 1) == [] and worn.verified
    assert worn.show(narrowed(0), 16) == ["lapsed"]
    assert worn.show(owner, 2) == [] and not worn.verified and not worn.presence.wants_identifying


def test_a_swap_is_caught_with_or_without_a_gap(recognizer, owner, stranger):
    for gap in (0, 0.4):
        worn = Worn(recognizer, owner)
        assert worn.show(DARK, gap) + worn.show(stranger, 1.2) == ["wearer_changed"] and not worn.verified


def test_lids_that_change_the_whole_picture_are_borne_for_less_long(worn):
    close_up = [np.ascontiguousarray(narrowed(0)[0][::-1, ::-1])]
    assert worn.show(close_up, 4) == [] and worn.show(close_up, 2) == ["lapsed"]


def test_after_a_gap_the_iris_must_show_soon(worn):
    assert worn.show(DARK, 0.4) + worn.show(narrowed(0), 2) == ["lapsed"]


def test_an_eye_that_is_not_enrolled_raises_no_doubt(worn, stranger):
    assert worn.show(stranger, 3, eye="right") == [] and worn.verified


def test_a_suspend_ends_it_before_any_frame_comes(worn):
    worn.now += 10**9
    assert not worn.verified and worn.presence.tick(worn.now) == "lost"
