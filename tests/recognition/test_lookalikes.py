import pytest

from edgeiris_capture.synthetic.render import render
from tools.camera_sets import camera_scenes

# What strangers share, the camera, and the two eyes that scored highest among 200 on it.
CLOSEST = [
    ("glints", 205, 26, 60),
    ("lens", 206, 49, 77),
    ("sensor", 207, 57, 135),
    ("blur", 208, 126, 186),
    ("flat", 209, 72, 174),
    ("hidden", 210, 0, 33),
    ("glints", 211, 25, 195),
    ("lens", 212, 122, 168),
    ("sensor", 213, 121, 128),
    ("blur", 214, 9, 97),
    ("flat", 215, 46, 160),
    ("hidden", 216, 3, 98),
]


@pytest.mark.parametrize(("alike", "camera", "first", "second"), CLOSEST)
def test_the_closest_strangers_do_not_match_even_with_the_gate_off(alike, camera, first, second, recognizer):
    frames = (render(camera_scenes(camera, 1, alike, eye)[0])[0] for eye in (first, second))
    score = recognizer.compare(*(recognizer.read(frame, gate=False).template for frame in frames))
    assert score < recognizer.threshold(1e-5)
