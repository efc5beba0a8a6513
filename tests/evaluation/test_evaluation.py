import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from benchmarks.harness import open_eye_frames
from edgeiris.evaluation.calibrate import calibrate
from edgeiris.evaluation.evaluate import Settings, evaluate
from edgeiris.evaluation.metrics import FARS, Scored, verification
from edgeiris.recognition.thresholds import Thresholds
from edgeiris_capture.dataset import load_dataset
from edgeiris_capture.errors import InputError
from edgeiris_capture.images import write_png


def scored(rng, mean, count, decimals=6):
    return Scored(rng.normal(mean, 1, count).round(decimals), *rng.integers(30, size=(2, count)))


@given(st.integers(0, 1000), st.integers(1, 3000), st.sampled_from([0, 1, 6]))
def test_rates_agree_with_scikit_learn_ties_included(seed, count, decimals):
    rng = np.random.default_rng(seed)
    genuine, impostors = scored(rng, 3, 200, decimals), scored(rng, 0, count, decimals)
    labels = [1] * len(genuine) + [0] * len(impostors)
    fars, accepts, _ = roc_curve(labels, [*genuine.scores, *impostors.scores], drop_intermediate=False)
    rates = verification(genuine, impostors)
    assert rates.eer == pytest.approx(np.maximum(fars, 1 - accepts).min())
    for name, far in FARS.items():
        assert rates.frr_at_far[name] == pytest.approx(1 - accepts[fars <= far + 1e-12].max())
        assert rates.points[name].extrapolated == (count < round(1 / far))


def test_the_interval_holds_the_true_rate():
    rng = np.random.default_rng(0)
    trials = [verification(scored(rng, 2.326, 1000), scored(rng, 0, 5000)) for _ in range(12)]
    lows, highs = np.transpose([trial.points["1e-2"].frr_interval for trial in trials])
    assert ((lows < 0.5) & (highs > 0.5)).sum() >= 10 and (highs - lows).max() < 0.25
    lows, highs = np.transpose([trial.eer_interval for trial in trials])
    assert ((lows < 0.1224) & (highs > 0.1224)).sum() >= 10 and (highs - lows).max() < 0.06


def test_a_frame_with_no_template_is_a_false_reject_in_each_of_its_pairs(tmp_path):
    for subject, eye in ((1, "left"), (1, "right"), (2, "left")):
        (folder := tmp_path / str(subject) / eye[0].upper()).mkdir(parents=True)
        for number, image in enumerate(open_eye_frames(subject, eye=eye)):
            write_png(folder / f"{number}.png", image)
    write_png(tmp_path / "1/L/black.png", np.zeros((64, 64), np.uint8))
    (tmp_path / "2/L/broken.png").write_bytes(b"")
    (tmp_path / "notes.txt").write_text("stray")
    before = sorted(tmp_path.rglob("*"))
    result = evaluate(load_dataset(tmp_path), Settings(["all-pairs"])).summary
    rates = result.protocols["all-pairs"]
    assert (result.frames, result.failures_to_acquire, len(result.unreadable_files), result.stray_files) == (
        11,
        2,
        1,
        1,
    )
    assert (rates.genuine_pairs, rates.impostor_pairs, rates.frr_at_far["1e-3"]) == (15, 27, 6 / 15)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_calibration_holds_for_its_worst_camera_and_errs_safe_beyond_its_data():
    rng = np.random.default_rng(0)
    thresholds = Thresholds(calibrate("m", {"easy": rng.normal(0, 0.5, 100_000), "hard": rng.normal(0, 1, 100_000)}))
    assert thresholds.measured_down_to == 1e-4
    assert thresholds.score_for(1e-3) == pytest.approx(3.09, abs=0.1)
    assert thresholds.score_for(1e-8) > 5.62
    with pytest.raises(InputError, match="10,000 impostor pairs"):
        calibrate("m", {"few": np.zeros(500)})
