import json
import shutil

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from edgeiris import InputError, Recognizer, Template  # noqa: E402
from edgeiris.evaluation.evaluate import Settings, evaluate  # noqa: E402
from edgeiris.evaluation.method import MethodChoice  # noqa: E402
from edgeiris_capture.dataset import load_dataset  # noqa: E402
from edgeiris_capture.synthetic.recording import write_grid  # noqa: E402
from edgeiris_capture.synthetic.simulator import Grid  # noqa: E402
from tools import fine_tune, render_people  # noqa: E402
from tools.baselines import train  # noqa: E402
from tools.baselines.resnet import resnet  # noqa: E402
from tools.periocular import backbones, layers, study  # noqa: E402
from tools.periocular.crops import Framing, load_crops  # noqa: E402
from tools.periocular.splits import Splits, split_frames  # noqa: E402


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    folder = tmp_path_factory.mktemp("people")
    render_people.main(folder, eyes=170, views=2)
    return folder


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    write_grid(folder, Grid(subjects=4, gaze=[5], brightness=[5, 6], frames=3, eyes=["left"]))
    return folder


def test_normfree_becomes_a_model_that_the_daemon_runs(people, owner, stranger, start, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_CALIBRATION_FRAMES", 166)
    train.main("normfree", people, tmp_path / "model", steps=25, split="all")
    recognizer = Recognizer(model=tmp_path / "model")
    own, again, other = (recognizer.read(frame).template for frame in (*owner[:2], stranger[0]))
    assert Template.from_bytes(bytes(own)).cells.shape == (512,)
    assert recognizer.compare(own, again) == recognizer.compare(again, own) > recognizer.compare(own, other)
    assert not recognizer.read(np.zeros((640, 640), np.uint8)).quality.usable
    client = start(model={"folder": tmp_path / "model"})
    client.enroll("ada", [np.roll(owner[0], shift) for shift in range(3)])
    assert [client.verify("ada", [each[0]]).outcome for each in (owner, stranger)] == ["accept", "reject"]
    assert start().verify("ada", owner[1:]).outcome == "accept"  # re-encoded for the shipped model


def test_normfree_refuses_to_set_thresholds_on_the_people_it_learnt(few, tmp_path):
    with pytest.raises(InputError, match="too few"):
        train.main("normfree", few, tmp_path)


def test_normkeep_is_evaluated_like_any_method(few, tmp_path):
    train.main("normkeep", few, tmp_path, steps=10, split="all")
    method = MethodChoice("tools.baselines.vectors:normkeep", tmp_path)
    assert evaluate(load_dataset(few), Settings(["control"], method)).summary.protocols["control"].eer < 0.15
    with pytest.raises(InputError, match="needs --model"):
        MethodChoice(method.factory).load()


def test_ir50_has_the_published_size():
    assert sum(each.numel() for each in resnet("ir50", 112, 112).parameters()) == pytest.approx(43.6e6, rel=0.01)


def test_a_fine_tuned_encoder_loads_and_still_recognises(people, owner, stranger, tmp_path, monkeypatch):
    monkeypatch.setattr(fine_tune, "simulated_cameras", lambda _: {})
    fine_tune.main(people, tmp_path, steps=8)
    tuned = Recognizer(model=tmp_path)
    own, again, other = (tuned.read(frame).template for frame in (*owner[:2], stranger[0]))
    assert tuned.model != Recognizer().model
    assert tuned.compare(own, again) > tuned.threshold(1e-4) > tuned.compare(own, other)


def tiny_backbone(name=None, pretrained=False):
    nn = torch.nn
    torch.manual_seed(int(pretrained))
    shared = nn.ReLU(inplace=True)
    convolutions = (nn.Conv2d(1, 4, 3, 2), nn.Conv2d(4, 8, 3, 2), nn.Conv2d(8, 8, 1))
    pooling = (nn.Identity(), nn.AdaptiveAvgPool2d(1), nn.Flatten())
    return nn.Sequential(*(each for layer in convolutions for each in (layer, shared)), *pooling)


@pytest.mark.parametrize("memory", [1, 1 << 30])
def test_every_layer_gets_its_plain_cosines_however_little_memory_there_is(memory, monkeypatch):
    monkeypatch.setattr(layers, "_MEMORY_BYTES", memory)
    network, crops = tiny_backbone(), np.random.default_rng(0).random((5, 32, 32), np.float32)
    scores = dict(layers.layer_cosines(network, crops))
    assert list(scores) == ["0", "1", "2", "1#2", "4", "1#3", "7"]
    for name, depth in (("0", 1), ("2", 3), ("1#2", 4)):
        rows = torch.nn.functional.normalize(network[:depth](torch.from_numpy(crops[:, None])).flatten(1)).detach()
        assert scores[name] == pytest.approx((rows @ rows.T).numpy(), abs=1e-5)


def test_the_closed_world_splits_frames_and_the_open_world_splits_eyes():
    eyes = np.repeat([0, 2, 4, 6], 6)
    frames = split_frames(eyes)
    assert np.bincount(eyes[frames["closed test"]])[::2].tolist() == [2] * 4
    assert [set(eyes[frames[f"open {half}"]]) for half in ("train", "test")] == [{0, 2}, {4, 6}]
    splits = Splits(eyes, found=np.arange(24) > 0)
    assert splits.counts["complete"] == (60, 216 - 18)
    assert splits.error_rates(1.0 * np.equal.outer(eyes, eyes))["complete"] == pytest.approx(5 / 60)


def test_the_study_exports_a_layer_that_evaluation_agrees_with(few, tmp_path, monkeypatch):
    monkeypatch.setattr(backbones, "Backbone", tiny_backbone)
    other = shutil.copytree(few, tmp_path / "other")
    study.main(tmp_path / "out", [few, other], ["tiny"], size=48, steps=2)
    findings = json.loads((tmp_path / "out/findings.json").read_text())
    assert len(findings["curves"]) == 2 * 5 and set(findings["classical"]["other"]) == {"LBPH", "HOG", "SIFT"}
    assert all(rates["complete"] < 0.4 for rates in findings["classical"]["other"].values())
    best = min(rates["complete"] for rates in findings["curves"][0]["layers"].values())
    method = MethodChoice("tools.periocular.crops:layer", tmp_path / "out/tiny")
    rates = evaluate(load_dataset(few), Settings(["any"], method)).summary.protocols["any"]
    assert rates.eer == pytest.approx(best, abs=0.02)
    located, given = (load_crops(few, Framing(48, 3), way, 100).aligned for way in ("locator", "manifest"))
    assert 0 < np.abs(located.astype(int) - given).mean() < 12
    with pytest.raises(InputError, match="both trained and tested"):
        study.main(tmp_path / "out", [few], train=[few])
