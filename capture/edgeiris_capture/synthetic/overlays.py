"""What lies between the eye and the camera: hairs, glints and glasses."""

import math

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.synthetic.face import Face, hairs
from edgeiris_capture.synthetic.optics import Optics
from edgeiris_capture.synthetic.scene import IRIS_CENTRE, Scene

_SUBPIXEL_BITS = 4
_HAIR_HEIGHT_MM = 7.0  # above the eye


def hair_cover(scene: Scene, face: Face, px_per_mm: float) -> Floats:
    """Opacity of lashes and eyebrow at each pixel."""
    camera, lids = scene.camera, scene.anatomy.lids
    curves = camera.project(hairs(face, lids, scene.pose, scene.anatomy.seed))
    points = _fixed_point(curves[curves[..., 2].min(axis=1) > 6][..., :2])
    canvas = np.zeros((camera.height, camera.width), np.uint8)
    # Tips first, then the thicker roots over them.
    for part, taper in ((points[:, 2:], 0.55), (points[:, :3], 1.0)):
        width = lids.lash_width * px_per_mm * taper
        thickness = max(round(width - 0.4), 1)
        opacity = 255 * min(width / (thickness + 0.3), 1.0)
        cv2.polylines(canvas, list(part.copy()), False, (opacity,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return canvas.astype(np.float32) / 255


def hair_shadow(scene: Scene, hairs: Floats, px_per_mm: float) -> Floats:
    """The hairs, softened and cast away from the lamp."""
    camera = scene.camera
    aside = camera.axes[:2] @ (_unit(camera.position - IRIS_CENTRE) - _unit(scene.lighting.lamp - IRIS_CENTRE))
    shift = np.c_[np.eye(2), _HAIR_HEIGHT_MM * px_per_mm * aside]
    return cv2.blur(cv2.warpAffine(hairs, shift, hairs.shape[::-1]), (int(0.2 * px_per_mm) | 1,) * 2)


def glints(scene: Scene, eye: Optics, face: Face, bare: Floats, px_per_mm: float) -> Floats:
    """Radiance of the LEDs' reflections in the cornea, and of sparkles on the wet lid margins."""
    camera, lighting = scene.camera, scene.lighting
    gaze = scene.pose.rotation[:, 2]
    centre = gaze * (eye.apex - eye.cornea_radius)
    normals = _unit(_unit(lighting.leds - centre) + _unit(camera.position - centre))
    on_cornea = normals @ gaze > 0.62
    mirrors = np.where(on_cornea[:, None], centre + eye.cornea_radius * normals, eye.radius * normals)
    rng = np.random.default_rng(lighting.seed)
    sizes = lighting.glint_radius * px_per_mm * rng.uniform(0.75, 1.2, len(mirrors)) * np.where(on_cornea, 1, 1.3)

    canvas = np.zeros_like(bare)
    for (x, y, _), size in zip(camera.project(mirrors), sizes, strict=True):
        if 0 <= x < camera.width and 0 <= y < camera.height and bare[int(y), int(x)] > 0:
            _splat(canvas, x, y, size, 4.0)
    sparkles = rng.integers(8)
    wet = face.vertices[0, rng.choice([16, 48], sparkles) + rng.integers(-5, 6, sparkles)]
    for x, y, _ in camera.project(wet + rng.normal(0, 0.25, wet.shape)):
        _splat(canvas, x, y, rng.uniform(0.04, 0.13) * px_per_mm, rng.uniform(0.4, 2))
    return canvas


def glasses_streaks(scene: Scene, iris: Ellipse) -> Floats:
    """Radiance of long reflections in a spectacle lens."""
    rng = np.random.default_rng([scene.lighting.seed, 1])
    canvas = np.zeros((scene.camera.height, scene.camera.width), np.uint8)
    for _ in range(scene.lighting.streaks):
        centre = rng.normal((iris.x, iris.y), 1.0 * iris.major)
        length = iris.major * rng.uniform(0.15, 2.2)
        axes = (length, min(length, iris.major * rng.uniform(0.03, 0.22)))
        cv2.ellipse(canvas, (tuple(centre), axes, rng.uniform(0, 180)), (rng.uniform(25, 255),), -1, cv2.LINE_AA)
    return cv2.GaussianBlur(canvas, (0, 0), iris.major * rng.uniform(0.01, 0.04)).astype(np.float32) / 170


def glasses_rim(scene: Scene, iris: Ellipse) -> Floats:
    """Opacity of a spectacle frame that passes by the eye."""
    rng = np.random.default_rng([scene.lighting.seed, 2])
    canvas = np.zeros((scene.camera.height, scene.camera.width), np.uint8)
    centre = rng.normal((iris.x, iris.y), 0.7 * iris.major)
    axes = (iris.major * rng.uniform(7, 10), iris.major * rng.uniform(4.5, 6.5))
    thickness = max(round(iris.major * rng.uniform(0.1, 0.5)), 1)
    cv2.ellipse(canvas, (tuple(centre), axes, rng.uniform(-30, 30)), (235,), thickness, cv2.LINE_AA)
    return cv2.blur(canvas, (5, 5)).astype(np.float32) / 255


def _unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _fixed_point(pixels: Floats) -> Floats:
    scaled: Floats = np.round(np.clip(pixels, -8000, 8000) * (1 << _SUBPIXEL_BITS))
    return scaled.astype(np.int32)


def _splat(canvas: Floats, x: float, y: float, radius: float, peak: float) -> None:
    """A bright core with a halo and faint diffraction spikes."""
    radius = max(radius, 0.6)
    reach = math.ceil(4 * radius)
    left, top = max(int(x) - reach, 0), max(int(y) - reach, 0)
    patch = canvas[top : max(int(y) + reach + 1, 0), left : max(int(x) + reach + 1, 0)]
    across = ((np.arange(patch.shape[1]) + left - x) / radius) ** 2
    down = ((np.arange(patch.shape[0])[:, None] + top - y) / radius) ** 2
    squared = across + down
    patch += peak * (np.exp(-1.8 * squared) + 0.09 * np.exp(-0.35 * squared) * (0.4 + np.exp(-5 * across * down)))
