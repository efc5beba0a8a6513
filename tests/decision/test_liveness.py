import random
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.adaptation import Learner, Morph
from benchmarks.harness import open_eye_frames
from benchmarks.liveness import clip_rows, filmed, looped, textured_clips
from benchmarks.spoofs import Print, Splice
from benchmarks.wearers import challenge, new_attempt, verify
from edgeiris.decision.adaptation import MOST_LEARNT, lacking_views, newest
from edgeiris.decision.challenge import _draw_prompts
from edgeiris.decision.passive import WATCH_NS
from edgeiris.decision.response import _error_degrees
from edgeiris_capture.frame import BOTH_EYES, Frame
from edgeiris_capture.synthetic.simulator import Simulator


@pytest.fixture(scope="module")
def irises(recognizer):
    return {eye: [recognizer.read(image).template for image in open_eye_frames(1, eye=eye)] for eye in BOTH_EYES}


@pytest.fixture(scope="module")
def answered(irises):
    """The owner's answer to a challenge, and a film of it."""
    wearer, video = Simulator(1, wearing=1), []
    return challenge(new_attempt(irises), filmed(wearer.frames(), video), wearer.show, random.Random(1)), video


def test_a_living_owner_passes_the_passive_check_after_a_moment(irises, answered):
    ended = verify(new_attempt(irises), answered[1])
    assert (ended.accepted, ended.checks) == ("owner", ["passive"]) and ended.watched_ns >= WATCH_NS
    assert lacking_views(ended, {}) == []


@pytest.mark.parametrize("movement", [{}, {"shake": 0.002}, {"shake": 0.02}, {"tilt": 0.03}])
def test_a_still_matches_and_is_never_accepted_however_it_moves(movement, irises, owner):
    ended = verify(new_attempt(irises), Print(owner[0], 0, **movement).frames())
    assert (ended.attempt.matched, ended.outcome, ended.reason) == ("owner", "reject", "not_live")


def test_a_frozen_recording_is_never_accepted(irises, owner):
    assert verify(new_attempt(irises), (Frame(owner[0], "left", n * 10**8) for n in count())).reason == "not_live"


def test_the_owner_passes_the_challenge_and_a_film_of_it_fails_the_next(irises, answered):
    live, video = answered
    assert (live.accepted, live.checks) == ("owner", ["passive", "gaze", "pupil"])
    for seed in (2, 3, 4):
        replayed = challenge(new_attempt(irises), looped(video), lambda prompt: None, random.Random(seed))
        assert replayed.outcome == "reject" and "passive" in replayed.checks and "gaze" not in replayed.checks


def test_an_eye_that_follows_with_a_fixed_pupil_fails(irises):
    wearer = Simulator(1, wearing=1)

    def always_dark(prompt):
        wearer.show(replace(prompt, brightness=0))

    assert challenge(new_attempt(irises), wearer.frames(), always_dark, random.Random(1)).checks == ["passive", "gaze"]


@pytest.mark.parametrize("way", Splice.WAYS)
def test_an_impostors_eye_lends_no_life_to_the_owners_still(way, irises, owner):
    spliced = Splice(Print(owner[0], 0), Simulator(2), way)
    ended = challenge(new_attempt(irises), spliced.frames(), spliced.show, random.Random(1))
    assert (ended.attempt.matched, ended.outcome, ended.checks) == ("owner", "reject", [])


@given(st.integers())
def test_a_challenge_moves_the_eye_and_brightens_without_flashing(seed):
    for before, after in pairwise(_draw_prompts(random.Random(seed))):
        assert np.hypot(after.right_degrees - before.right_degrees, after.up_degrees - before.up_degrees) > 9.9
        assert 0 <= after.brightness - before.brightness <= 0.46 and after.brightness <= 1


@given(st.integers(), st.floats(0, 7), st.booleans())
def test_a_path_fits_however_the_camera_is_turned_but_not_at_another_size(seed, turn, mirrored):
    targets = np.array([complex(each.right_degrees, each.up_degrees) for each in _draw_prompts(random.Random(seed))])
    seen = (targets.conj() if mirrored else targets) * np.exp(1j * turn) + 30
    assert _error_degrees(targets, seen) < 1e-6 and _error_degrees(targets, seen / 5) > 3


def test_the_real_clips_pass_the_passive_check_and_prints_of_them_do_not(real_data):
    for clip in textured_clips(real_data):
        assert [("accepted" in passed) for _, passed, _ in clip_rows(clip, starts=2)] == [True, False] * 2


def test_the_owner_teaches_and_an_impostor_or_a_morph_does_not(recognizer):
    enrolled = {eye: [recognizer.read(image).template for image in open_eye_frames(4, eye=eye)] for eye in BOTH_EYES}
    learner = Learner(enrolled, "seed")
    learner.meet(Simulator(2), "impostor")
    assert learner.meet(Morph(4, 0, 1, impostor=6, share=0.5), "morph")["morph: accepted"] and not learner.learnt
    learner.meet(Simulator(4, wearing=1), "owner")
    assert learner.learnt and all(len(views) == 1 for views in learner.learnt.values())


def test_a_view_that_was_wrongly_learnt_lets_nobody_in(recognizer, irises, stranger):
    wrong = recognizer.read(stranger[0]).template
    attempt = new_attempt(irises, learnt={"left": [wrong]})
    attempt.compare(wrong, "left", 0)
    assert attempt.outcome == "reject"


def test_learnt_views_keep_to_a_fixed_number():
    items = [("right", 0), *(("left", number) for number in range(9))]
    assert newest(items) == [("right", 0), *items[-MOST_LEARNT:]]
