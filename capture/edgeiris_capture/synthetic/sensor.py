"""From radiance to the 8-bit frame that a camera delivers."""

import math

import cv2
import numpy as np

from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.images import through_jpeg
from edgeiris_capture.synthetic.noise import white
from edgeiris_capture.synthetic.scene import Sensor


def vignette(sensor: Sensor, height: int, width: int, x: float, y: float) -> Floats:
    """Falloff towards the frame's corners, as a factor that is 1 at (x, y) unless that is far out."""
    half = max(height, width) / 2
    across = ((np.arange(width, dtype=np.float32) - width / 2) / half) ** 2
    down = ((np.arange(height, dtype=np.float32)[:, None] - height / 2) / half) ** 2
    anchor = min(math.hypot(x - width / 2, y - height / 2) / half, 0.5) ** 4
    falloff: Floats = np.exp(np.float32(sensor.vignette) * (np.float32(anchor) - (across + down) ** 2))
    return falloff


def expose(radiance: Floats, sensor: Sensor) -> Grey:
    image: Floats = cv2.GaussianBlur(radiance, (0, 0), sensor.defocus_px)
    if sensor.motion_px > 1:
        image = cv2.filter2D(image, -1, _smear(sensor.motion_px, sensor.motion_angle))
    if sensor.fixed_noise or sensor.dust:
        image *= _pixel_gains(sensor, *image.shape)
    np.clip(image, 0, 1.2, out=image)
    image += sensor.black_level
    rng = np.random.default_rng(sensor.seed)
    shot_noise = np.sqrt(image * 2.5 + 0.2) * white(rng, *image.shape)
    image = cv2.scaleAdd(shot_noise, sensor.noise, image)
    if sensor.gamma != 1:
        image = cv2.pow(np.maximum(image, 0), sensor.gamma)
    if sensor.sharpening:
        soft = cv2.GaussianBlur(image, (0, 0), 1.4)
        image = cv2.addWeighted(image, 1 + sensor.sharpening, soft, -sensor.sharpening, 0)
    frame = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    return frame if sensor.jpeg_quality is None else through_jpeg(frame, sensor.jpeg_quality)


def _pixel_gains(sensor: Sensor, height: int, width: int) -> Floats:
    """Uneven pixels and columns, and the soft shadows of dust."""
    rng = np.random.default_rng(sensor.unit)
    gains: Floats = 1 + np.float32(sensor.fixed_noise) * (white(rng, height, width) + 0.5 * white(rng, 1, width))
    for x, y, size, depth in rng.uniform((0, 0, 1.5, 0.05), (width, height, 6, 0.4), (sensor.dust, 4)):
        across, down = (np.exp(-(((np.arange(n) - at) / size) ** 2)) for n, at in ((width, x), (height, y)))
        gains[np.ix_(down > 0.01, across > 0.01)] *= 1 - depth * np.outer(down[down > 0.01], across[across > 0.01])
    return gains


def _smear(length: float, angle: float) -> Floats:
    reach = math.ceil(length / 2)
    x, y = np.meshgrid(np.arange(-reach, reach + 1), np.arange(-reach, reach + 1))
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    on_line = np.clip(1 - np.abs(y * cos - x * sin), 0, 1)
    kernel: Floats = on_line * np.clip(length / 2 + 0.5 - np.abs(x * cos + y * sin), 0, 1)
    kernel /= kernel.sum()
    return kernel.astype(np.float32)
