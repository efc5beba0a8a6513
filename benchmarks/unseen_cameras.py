"""Simulated cameras of kinds that neither training nor calibration has. Keep them out of both."""

from dataclasses import replace

import cv2
import numpy as np

from edgeiris_capture.arrays import Grey
from edgeiris_capture.synthetic.recording import Photograph
from edgeiris_capture.synthetic.render import render
from edgeiris_capture.synthetic.scene import IRIS_CENTRE, Scene, camera_axes, direction
from edgeiris_capture.synthetic.truth import Truth
from tools.scenes import shrunk


def _moved(scene: Scene, off_axis: float, azimuth: float, distance: float) -> Scene:
    towards = direction(off_axis, azimuth)
    axes = camera_axes(towards, 0, mirrored=bool(np.linalg.det(scene.camera.axes) < 0))
    camera = replace(scene.camera, position=IRIS_CENTRE + distance * towards, axes=axes)
    lamp = IRIS_CENTRE + distance * direction(off_axis - 8, azimuth + 20)
    return replace(scene, camera=camera, lighting=replace(scene.lighting, lamp=lamp, aim=IRIS_CENTRE))


def _overhead(scene: Scene) -> tuple[Grey, Truth]:
    """From above the nose, through a wide lens whose axis misses the eye, so that it bends the iris."""
    frame, truth = render(shrunk(_moved(scene, 30, 235, 25), 90))
    side = len(frame)
    lens = np.array([[side, 0, 0.3 * side], [0, side, 0.35 * side], [0, 0, 1]])
    return cv2.undistort(frame, lens, np.array([0.5, 0, 0, 0])), truth


def _hot_mirror(scene: Scene) -> tuple[Grey, Truth]:
    """Nearly head-on, by way of a plate whose second face adds a ghost."""
    frame, truth = render(shrunk(_moved(scene, 14, 20, 55), 80))
    return cv2.addWeighted(frame, 0.7, np.roll(frame, (2, 5), axis=(0, 1)), 0.3, 12), truth


def _denoised(scene: Scene) -> tuple[Grey, Truth]:
    """A small, noisy sensor whose firmware smooths it and equalises its contrast."""
    close = shrunk(_moved(scene, 35, 95, 35), 60)
    frame, truth = render(replace(close, sensor=replace(close.sensor, noise=0.02)))
    return cv2.createCLAHE(2.0, (3, 3)).apply(cv2.bilateralFilter(frame, 5, 12, 2)), truth


UNSEEN: dict[str, Photograph] = {"overhead": _overhead, "hot mirror": _hot_mirror, "denoised": _denoised}
