"""From a crop's grey levels to a network's input, whatever the camera's gain. Training does it here too."""

import math

import cv2
import numpy as np

from edgeiris.recognition.crop import ENCODER_MARGIN, ENCODER_SIZE
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import Ellipse
from edgeiris_capture.jit import jit

_CONTRAST_WINDOW = (15, 15)
_FLAT_CONTRAST = 0.008  # log contrast under which a patch is not amplified further
_INPUT_LIMIT = 4.0
_LEVEL_POINTS = 64


@jit
def _log_levels(crop: Grey) -> tuple[Floats, Floats]:
    """The log of each grey level, unchanged by gain, and the crop's histogram without its black border."""
    shares, table = np.zeros(256), np.empty(256)
    for level in crop.ravel():
        shares[level] += 1
    shares[0] = 1e-6
    total, mean = shares.sum(), 0.0
    for level in range(256):
        shares[level] /= total
        mean += shares[level] * level
    for level in range(256):
        table[level] = math.log(level + 0.12 * mean + 0.1)
    return table, shares


@jit
def _look_up(table: Floats, crop: Grey) -> Floats:
    values = np.empty(crop.shape, np.float32)
    for y in range(crop.shape[0]):
        for x in range(crop.shape[1]):
            values[y, x] = table[crop[y, x]]
    return values


@jit
def standardised(crop: Grey) -> Floats:
    """Log intensity with zero mean and unit spread."""
    table, shares = _log_levels(crop)
    mean = variance = 0.0
    for level in range(256):
        mean += shares[level] * table[level]
    for level in range(256):
        variance += shares[level] * (table[level] - mean) ** 2
    for level in range(256):
        table[level] = min(max((table[level] - mean) / (math.sqrt(variance) + 0.03), -_INPUT_LIMIT), _INPUT_LIMIT)
    return _look_up(table, crop)


def encoder_input(crop: Grey, iris: Ellipse, pupil: Ellipse) -> Floats:
    """Log intensity with its local mean removed and its local contrast equalised.

    Both are weighted towards the iris's own grey, or the pupil and each glint would drown the texture beside them.
    """
    log, weight = _weighted_log(crop, (pupil.outline(_LEVEL_POINTS) - (iris.x, iris.y)) @ iris.to_circle)
    local_weight = cv2.blur(weight, _CONTRAST_WINDOW)
    deviation = _remove_mean(log, cv2.blur(log * weight, _CONTRAST_WINDOW), weight, local_weight)
    return _equalise(log, cv2.blur(deviation, _CONTRAST_WINDOW), local_weight)


@jit
def _iris_level(crop: Grey, pupil_edge: Floats) -> int:
    """The median of a circle that runs through the iris, and gives way to a wide pupil."""
    counts = np.zeros(256)
    for point in range(_LEVEL_POINTS):
        reach = min(max((1 + math.hypot(pupil_edge[point, 0], pupil_edge[point, 1])) / 2, 0.75), 1.0) / ENCODER_MARGIN
        angle = point * (2 * math.pi / _LEVEL_POINTS)
        x, y = ENCODER_SIZE / 2 * (1 + reach * math.cos(angle)), ENCODER_SIZE / 2 * (1 + reach * math.sin(angle))
        counts[crop[int(y), int(x)]] += 1
    level, passed = 0, counts[0]
    while passed <= _LEVEL_POINTS // 2:
        level += 1
        passed += counts[level]
    return level


@jit
def _weighted_log(crop: Grey, pupil_edge: Floats) -> tuple[Floats, Floats]:
    table, likeness = _log_levels(crop)[0], np.empty(256)
    own = table[_iris_level(crop, pupil_edge)]
    for level in range(256):
        likeness[level] = 1 / (1 + ((table[level] - own) / 0.35) ** 4)
    return _look_up(table, crop), _look_up(likeness, crop)


@jit
def _remove_mean(log: Floats, local_sum: Floats, weight: Floats, local_weight: Floats) -> Floats:
    """In place. Returns the weighted size of what is left."""
    deviation = np.empty_like(log)
    for y in range(log.shape[0]):
        for x in range(log.shape[1]):
            log[y, x] -= local_sum[y, x] / local_weight[y, x]
            deviation[y, x] = abs(log[y, x]) * weight[y, x]
    return deviation


@jit
def _equalise(detail: Floats, local_deviation: Floats, local_weight: Floats) -> Floats:
    gain, flat, limit = np.float32(1.3), np.float32(_FLAT_CONTRAST), np.float32(_INPUT_LIMIT)
    for y in range(detail.shape[0]):
        for x in range(detail.shape[1]):
            contrast = gain * local_deviation[y, x] / local_weight[y, x] + flat
            detail[y, x] = min(max(detail[y, x] / contrast, -limit), limit)
    return detail
