"""A labelled folder of rendered eyes, to train the papers' methods on: python -m tools.render_people FOLDER

Half of the eyes are seen by the simulated headset, and half by the cameras that our encoder learns from.
"""

from functools import partial
from pathlib import Path

import numpy as np
import typer

from edgeiris_capture.frame import BOTH_EYES
from edgeiris_capture.gaze import BRIGHTNESS_LEVELS, GAZE_POINTS
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.simulator import Shot
from tools.camera_sets import render_set
from tools.scenes import close_views, shrunk, varied_anatomy

_SEED = 5
_HEADSET_IRIS_RADIUS_PX = 60  # more than a crop of 112 px can use


def _views(count: int, eye: int) -> list[Scene]:
    rng = np.random.default_rng([_SEED, eye])
    if eye % 2:
        return close_views(rng, varied_anatomy(rng), count)
    gazes, levels = (rng.choice(values, count).tolist() for values in (GAZE_POINTS, BRIGHTNESS_LEVELS))
    side = BOTH_EYES[eye // 2 % 2]
    shots = (Shot(_SEED, eye, 1 + view // 5, gazes[view], levels[view], view, side) for view in range(count))
    return [shrunk(shot.scene(), _HEADSET_IRIS_RADIUS_PX) for shot in shots]


def main(folder: Path, eyes: int = 4000, views: int = 8) -> None:
    render_set(folder, partial(_views, views), eyes, views)


if __name__ == "__main__":
    typer.run(main)
