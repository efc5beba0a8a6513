import cv2
import numpy as np
import pytest

from benchmarks.harness import open_eye_frames
from edgeiris.doctor.checkup import check_up
from edgeiris.doctor.compression import jpeg_quality
from edgeiris.doctor.frames import examine, judge, judge_wink
from edgeiris.service.config import load_config
from edgeiris_capture.frame import Frame
from edgeiris_capture.images import through_jpeg
from tests.mocks import drawn_disc, mjpeg_camera


def complaints(recognizer, images, interval_ns=10**7):
    frames = (Frame(image, "left", number * interval_ns) for number, image in enumerate(images))
    findings = judge(examine(recognizer, frames)["left"])
    return {finding.check: finding.verdict for finding in findings if finding.verdict != "usable"}


def test_the_jpeg_quality_is_read_from_the_pixels(owner):
    assert jpeg_quality(owner[0]) is None and jpeg_quality(drawn_disc(noise=2)) is None
    for quality in (10, 33, 50, 80):
        for turn in range(4):
            assert jpeg_quality(np.rot90(through_jpeg(owner[0], quality), turn)) == pytest.approx(quality, abs=2)


@pytest.mark.parametrize(
    ("change", "check", "verdict"),
    [
        (lambda image: cv2.resize(image, (150, 150), interpolation=cv2.INTER_AREA), "iris size", "unusable"),
        (lambda image: cv2.resize(image, (280, 280), interpolation=cv2.INTER_AREA), "iris size", "marginal"),
        (lambda image: drawn_disc(), "texture", "unusable"),
        (lambda image: image // 5, "exposure", "marginal"),
        (lambda image: through_jpeg(image, 17), "compression", "marginal"),
        (np.zeros_like, "exposure", "unusable"),
        (lambda image: image[::-1, ::-1], "orientation", "marginal"),
    ],
)
def test_each_fault_is_named(change, check, verdict, recognizer):
    images = [image for subject in (1, 2, 3) for image in open_eye_frames(subject)]
    assert complaints(recognizer, images) == {}
    assert complaints(recognizer, map(change, images))[check] == verdict


def test_a_slow_camera_is_named(recognizer, owner):
    assert complaints(recognizer, owner, interval_ns=10**9) == {"frame rate": "unusable"}


def test_a_wink_shows_swapped_eyes(recognizer, owner):
    frames = [Frame(owner[0], "left", 0), Frame(np.zeros_like(owner[0]), "right", 0)]
    records = examine(recognizer, frames)
    assert judge_wink(records, "right").verdict == "usable"
    assert "swapped" in judge_wink(records, "left").detail


def test_a_stream_is_judged_with_no_configuration(owner):
    with mjpeg_camera(owner) as server:
        good = check_up(load_config(None, source=server.url), 0.5, None)
        server.mode = "frozen"
        frozen = check_up(load_config(None, source=server.url), 0.5, None)
    assert good.verdict != "unusable" and len(good.best_frames) == 1
    assert frozen.verdict == "unusable" and any("camera_frozen" in finding.detail for finding in frozen.findings)


def test_a_broken_model_and_loose_permissions_are_named(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private").chmod(0o755)
    checkup = check_up(load_config(None, source="push", state=tmp_path, model={"folder": tmp_path}), 1, None)
    assert {finding.check for finding in checkup.findings if finding.verdict == "unusable"} == {"model", "permissions"}
