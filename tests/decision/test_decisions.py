import math
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.harness import open_eye_frames
from edgeiris.decision.attempt import STREAM_FRAMES, Attempt
from edgeiris.decision.enrolment import MOST_VIEWS, EnrolmentError, View, choose_views, view_of
from edgeiris.decision.guide import Guide
from edgeiris_capture.frame import Frame

SECOND = 10**9


def lottery(seed):
    """A recognizer for which every comparison is a fresh, exactly calibrated chance for an impostor."""
    rng = np.random.default_rng(seed)
    return SimpleNamespace(
        compare_all=lambda probes, gallery: rng.exponential(size=(len(probes), len(gallery))),
        thresholds=SimpleNamespace(far_of=lambda score: math.exp(-score)),
    )


@pytest.mark.parametrize(
    ("users", "eyes", "probe_eyes"),
    [(1, ["unknown"], ["unknown"]), (4, ["left", "right"], ["left", "right"]), (2, ["left", "right"], ["unknown"])],
)
def test_the_far_holds_for_a_whole_attempt(users, eyes, probe_eyes):
    far, attempts, frames, recognizer, accepts = 0.05, 1500, 6, lottery(0), 0
    enrolled = {f"user{number}": {eye: [None] * 9 for eye in eyes} for number in range(users)}
    for _ in range(attempts):
        attempt = Attempt(recognizer, enrolled, far, frames)
        for number in range(frames):
            attempt.compare(None, probe_eyes[number % len(probe_eyes)], 0)
        accepts += attempt.outcome == "accept"
    assert 0 < accepts < far * attempts + 3 * math.sqrt(far * attempts)


def test_an_endless_stream_gets_a_fixed_number_of_comparisons():
    attempt = Attempt(lottery(0), {"ada": {"left": [None]}}, 1e-9)
    assert attempt.outcome == "retry"
    for number in range(1000):
        attempt.compare(None, "left", number * SECOND)
    assert (attempt.frames_compared, attempt.outcome) == (STREAM_FRAMES, "reject")


@pytest.mark.parametrize(("eyes", "outcome"), [(["left"] * 4, "reject"), (["left", "right"] * 2, "accept")])
def test_two_eyes_add_evidence_and_repeated_frames_do_not(eyes, outcome):
    recognizer = lottery(0)
    recognizer.compare_all = lambda probes, gallery: np.array([[-math.log(1e-5)]])
    attempt = Attempt(recognizer, {"ada": {"left": [None], "right": [None]}}, 1e-6, len(eyes))
    for eye in eyes:
        attempt.compare(None, eye, 0)
    assert attempt.outcome == outcome


@pytest.fixture
def views(recognizer):
    return lambda images, eye="left": [view_of(Frame(image, eye, 0), recognizer.read(image)) for image in images]


def test_an_outlier_is_dropped_and_the_set_stays_small(recognizer, views, stranger):
    (outlier,), own = views(stranger[:1]), views(open_eye_frames(1, 12))
    chosen = choose_views(recognizer, [outlier, *own])
    assert len(chosen) == MOST_VIEWS and not any(view is outlier for view in chosen)


def test_the_views_cover_what_was_seen(recognizer, views, owner, owner_later):
    (rare,), common = views(owner_later[:1]), views(owner) * 6
    assert any(view is rare for view in choose_views(recognizer, [*common, rare]))


def test_bad_enrolments_are_named(recognizer, views, owner, owner_later, stranger):
    for code, candidates in [
        ("too_few_frames", views(owner[:2])),
        ("different_irises", views(owner + stranger)),
        ("different_irises", views(owner + stranger[:2])),
        ("same_iris", views(owner) + views(owner_later, "right")),
    ]:
        with pytest.raises(EnrolmentError) as raised:
            choose_views(recognizer, candidates)
        assert raised.value.code == code


def test_a_faint_iris_that_falls_into_groups_enrols_its_largest(recognizer):
    def enrolled(across):
        group = np.repeat([0, 1, 2], [5, 4, 4])
        scores = np.array([20, across, 0])[np.abs(group[:, None] - group)]  # The ends are alike only by the middle.
        known = SimpleNamespace(compare_all=lambda a, b: scores[np.ix_(a, b)], threshold=recognizer.threshold)
        return {view.template for view in choose_views(known, [View("left", frame, None) for frame in range(13)])}

    assert enrolled(recognizer.threshold(1e-3)) == set(range(5))
    with pytest.raises(EnrolmentError, match="different irises"):
        enrolled(recognizer.threshold(0.1))


@pytest.mark.parametrize("usable", [{"left", "right"}, {"left"}, set()])
def test_the_guide_visits_every_gaze_point_with_two_eyes_one_or_none(usable):
    guide, points, clock = Guide(), [], 0
    while not guide.finished:
        points.append(guide.prompt.point)
        clock += SECOND // 90
        for eye in ("left", "right"):
            if guide.wants(eye, clock):
                guide.saw(eye, clock, eye in usable)
    assert set(points) == set(range(1, 10)) and guide.progress == 1
    assert clock < (8 if usable else 20) * SECOND
