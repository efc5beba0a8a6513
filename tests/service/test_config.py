import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import open_eye_frames
from edgeiris import InputError
from edgeiris.service.config import load_config
from edgeiris.service.sources import build_rig
from edgeiris_capture.images import write_png

ROOT = Path(__file__).parents[2]


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "edgeiris.toml").write_bytes(text.encode())
        return load_config(tmp_path / "edgeiris.toml")

    return loaded


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('sorce = "push"', "`sorce`; did you mean `source`"),
        ("[left]\nRotate = 90", "`Rotate` - at `left`; did you mean `rotate`"),
        ("[left]\nrotate = 45", "left.rotate"),
        ("threshold = 3.0", "unknown key `threshold`"),
        ("far = 0.5", "`far`"),
        ("far = nan", "`far`"),
        ("state = 3", "`state`"),
        ("source = push", "line 1"),
        ('[tcp]\naddress = "tcp://127.0.0.1:5555"', "client_keys"),
        ("[camera]\n[left]", "not both"),
        ("", "no source"),
        ('source = "webcam"', "not 'webcam'"),
        ('source = "/dev/v4l/by-id/both"\n[left]\n[right]', "half"),
    ],
)
def test_a_mistake_is_named(text, cause, load):
    with pytest.raises(InputError, match=cause):
        build_rig(load(text), None)


def test_paths_start_at_the_files_folder(load, tmp_path):
    config = load('\ufeffstate = "here"\r\nsource = "replay:clip"\r\n')
    assert (config.state, config.source) == (tmp_path / "here", f"replay:{tmp_path}/clip")


def test_every_documented_configuration_loads(load):
    examples = re.findall(r"```toml\n(.*?)```", "".join(page.read_text() for page in ROOT.glob("docs/*.md")), re.DOTALL)
    assert examples and all(load(text) for text in [*examples, (ROOT / "deploy/edgeiris.toml").read_text()])


def test_two_eyes_in_one_turned_and_mirrored_picture_match_an_upright_enrolment(start, tmp_path):
    eyes = {eye: open_eye_frames(1, eye=eye) for eye in ("left", "right")}
    start().enroll("ada", eyes)
    (tmp_path / "both").mkdir()
    for number, (left, right) in enumerate(zip(*eyes.values(), strict=True)):
        write_png(tmp_path / "both" / f"{number}.png", np.hstack([np.rot90(right), left[:, ::-1]]))
    source = f"replay:{tmp_path / 'both'}"
    assert start(source, right={"half": "left", "rotate": 90}).verify("ada")
    assert start(source, left={"half": "right", "mirror": True}).verify("ada")
    assert not start(source, left={"half": "left", "rotate": 90}, right={"half": "right", "mirror": True}).verify("ada")
