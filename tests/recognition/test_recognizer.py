import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from edgeiris import InputError, Recognizer, Template
from edgeiris_capture.synthetic.behaviour import Moment, put_on_headset
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.simulator import Grid
from edgeiris_models.bundle import SHIPPED
from tests.mocks import drawn_disc

NOT_EYES = {
    "black": np.zeros((640, 640), np.uint8),
    "white": np.full((640, 640), 255, np.uint8),
    "noise": np.random.default_rng(0).integers(256, size=(640, 640), dtype=np.uint8),
    "strip": np.random.default_rng(0).integers(256, size=(16, 4000), dtype=np.uint8),
    "disc": drawn_disc(),
    "small dark disc": drawn_disc(radius=55, level=60),
    "disc with sensor noise": drawn_disc(noise=2),
}


@pytest.mark.parametrize("name", NOT_EYES)
def test_what_shows_no_iris_is_refused_with_a_reason(name, recognizer):
    reading = recognizer.read(NOT_EYES[name])
    assert reading.template is None and not reading.quality.usable and reading.quality.reasons


def test_the_ellipses_and_the_gate_agree_with_the_renderers_truth(recognizer):
    errors, shut = [], []
    for shot in Grid(subjects=4, brightness=[6], frames=1, seed=9):
        image, truth = render(shot.scene())
        reading = recognizer.read(image)
        assert all(0 <= score <= 1 for score in reading.quality.scores.values())
        if truth.scores["eyelid"] > 0.55:
            found, true = reading.location.iris, truth.iris
            errors.append(math.hypot(found.x - true.x, found.y - true.y) / true.major)
        elif truth.scores["eyelid"] < 0.1:
            shut.append(reading.quality.usable)
    assert len(errors) > 40 and np.median(errors) < 0.04 and max(errors) < 0.2
    assert shut and not any(shut)


def test_the_owner_matches_and_a_stranger_does_not(recognizer, owner, owner_later, stranger):
    enrolled, later, other = (
        [recognizer.read(image).template for image in each] for each in (owner, owner_later, stranger)
    )
    assert recognizer.compare_all(later, enrolled).min() > recognizer.threshold(1e-6)
    assert recognizer.compare_all(other, enrolled).max() < recognizer.threshold(1e-3)


def test_a_very_wide_pupil_still_matches(recognizer):
    def template(subject, radius):
        scene = put_on_headset(0, subject, 1).scene("left", Moment(15, -11, 0), np.random.default_rng(subject))
        return recognizer.read(render(replace(scene, pose=replace(scene.pose, pupil_radius=radius)))[0]).template

    scores = [recognizer.compare(template(subject, 3.8), template(subject, 3.4)) for subject in range(1, 7)]
    assert min(scores) > recognizer.threshold(1e-4)


def test_reading_keeps_no_state_and_leaves_the_frame_alone(recognizer, owner, stranger):
    frame = owner[0].copy()
    first = bytes(recognizer.read(frame).template)
    recognizer.read(stranger[0])
    assert bytes(recognizer.read(frame).template) == first
    assert frame.flags.writeable and np.array_equal(frame, owner[0])


def test_with_the_gate_off_a_refused_iris_still_gets_a_template(recognizer, owner):
    small = cv2.resize(owner[0], None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    assert "too_small" in recognizer.read(small).quality.reasons
    assert recognizer.read(small).template is None
    assert recognizer.read(small, gate=False).template is not None


def test_a_template_survives_as_bytes_but_not_a_change_of_model(recognizer, owner):
    template = recognizer.read(owner[0]).template
    assert len(bytes(template)) <= 8192
    assert np.array_equal(Template.from_bytes(bytes(template)).cells, template.cells)
    with pytest.raises(InputError, match="cannot be compared"):
        recognizer.compare(template, Template("0" * 16, template.cells))
    with pytest.raises(InputError, match="cannot be compared"):
        recognizer.compare(template, Template.from_bytes(bytes(template)[:528]))
    with pytest.raises(InputError, match="not a template"):
        Template.from_bytes(bytes(template)[:-1])


def test_thresholds_rise_as_the_rate_falls(recognizer):
    fars = [0.5, 1e-2, 3e-4, 1e-6, 1e-12]
    thresholds = [recognizer.threshold(far) for far in fars]
    assert thresholds[0] > 0 and thresholds == sorted(set(thresholds))
    assert [recognizer.thresholds.far_of(score) for score in thresholds] == pytest.approx(fars)
    for far in (0, 1, -1, math.nan):
        with pytest.raises(InputError):
            recognizer.threshold(far)


def test_bad_settings_are_named(tmp_path):
    with pytest.raises(InputError, match="backend"):
        Recognizer(backend="cuda")
    with pytest.raises(InputError, match="does not load"):
        Recognizer(model=tmp_path)


def test_the_shipped_model_is_under_2_mb():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 2_000_000


def test_warming_up_reaches_the_matcher(monkeypatch):
    recognizer, compared = Recognizer(), []
    monkeypatch.setattr(recognizer, "compare", lambda *pair: compared.append(pair))
    recognizer.warm_up()
    assert compared
