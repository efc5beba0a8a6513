"""Simulated data sets in which everybody shares one camera, with its lights, glints and blur."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from edgeiris_capture.dataset import Dataset, load_dataset
from edgeiris_capture.images import write_png
from edgeiris_capture.parallel import parallel_map
from edgeiris_capture.synthetic.noise import log_uniform
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.scene import Scene
from edgeiris_capture.synthetic.texture import draw_lens_print, draw_texture
from tools.scenes import framed, varied_anatomy, varied_pose, varied_rig, varied_sensor

# What makes strangers look alike. With any of these, everybody also looks straight ahead from the same place,
# so that what the camera adds falls on the same tissue.
Alike = Literal["glints", "lens", "sensor", "blur", "flat", "hidden"]


def render_set(folder: Path, scenes_of: Callable[[int], Sequence[Scene]], eyes: int, views: int) -> Dataset:
    """Renders the eyes that the folder lacks."""
    missing = [eye for eye in range(eyes) if not _path(folder, eye, views - 1).exists()]
    list(parallel_map(partial(_write_eye, folder, scenes_of), missing, len(missing), "rendering", chunk=8))
    return load_dataset(folder)


def camera_set(folder: Path, camera: int, eyes: int, views: int, alike: Alike | None = None) -> Dataset:
    """`camera` is the seed."""
    return render_set(folder, partial(camera_scenes, camera, views, alike), eyes, views)


def camera_scenes(camera: int, views: int, alike: Alike | None, eye: int) -> list[Scene]:
    shared, rng = np.random.default_rng([7, camera]), np.random.default_rng([8, camera, eye])
    rig, radius = varied_rig(shared, mirrored=False), log_uniform(shared, 48, 100)
    while alike == "glints" and (len(rig.lighting.leds) < 12 or rig.camera.axes[2, 2] > -0.97):
        rig = varied_rig(shared, mirrored=False)
    sensor = varied_sensor(shared, radius, vignette=0)
    anatomy, pupil, side = varied_anatomy(rng), log_uniform(rng, 1.3, 3.0), round(4 * radius)
    if alike == "lens":
        anatomy = replace(anatomy, lens_print=draw_lens_print(shared))
    elif alike == "sensor":
        sensor = replace(sensor, fixed_noise=0.015, dust=40, unit=camera)
    elif alike == "blur":
        sensor = replace(sensor, defocus_px=0.045 * radius)
    elif alike == "flat":
        anatomy = replace(anatomy, texture=draw_texture(rng, replace(anatomy.style, contrast=rng.uniform(0, 0.04))))
    scenes = []
    for _ in range(views):
        pose = varied_pose(rng, rig.camera, pupil * rng.lognormal(0, 0.12))
        if alike:
            pose = replace(pose, yaw=0.0, pitch=0.0, openness=0.55 if alike == "hidden" else pose.openness)
        scene = Scene(anatomy, pose, rig.camera, rig.lighting, replace(sensor, seed=int(rng.integers(1 << 62))))
        x, y = rng.normal(side / 2, (0.03 if alike else 0.2) * radius, 2)
        scenes.append(framed(scene, radius, (x, y), (side, side)))
    return scenes


def _path(folder: Path, eye: int, view: int) -> Path:
    return folder / str(eye) / "L" / f"{view}.png"


def _write_eye(folder: Path, scenes_of: Callable[[int], Sequence[Scene]], eye: int) -> None:
    _path(folder, eye, 0).parent.mkdir(parents=True, exist_ok=True)
    for view, scene in enumerate(scenes_of(eye)):
        write_png(_path(folder, eye, view), render(scene)[0])
