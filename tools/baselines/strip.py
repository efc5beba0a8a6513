"""The classical normalisation: the ring between the two ellipses, unwrapped."""

import cv2
import numpy as np

from edgeiris.recognition.locate import Location
from edgeiris_capture.arrays import Floats, Grey
from edgeiris_capture.geometry import invert, map_points


def polar_strip(frame: Grey, location: Location, rows: int, columns: int) -> tuple[Floats, Floats]:
    """Log intensity, and the share that shows bare iris. Rows run outwards from the pupil."""
    outwards = (np.arange(rows)[:, None, None] + 0.5) / rows
    points = location.pupil.outline(columns) * (1 - outwards) + location.iris.outline(columns) * outwards
    blur = max(np.pi * location.iris.major / columns / 2, 0.3)  # so that sampling does not alias
    smooth = cv2.GaussianBlur(frame.astype(np.float32), (0, 0), blur)
    strip = cv2.remap(smooth, *_planes(points), cv2.INTER_LINEAR)
    visible = cv2.remap(location.visible, *_planes(map_points(invert(location.maps_view), points)), cv2.INTER_LINEAR)
    return np.log(strip + 0.1 * strip.mean() + 1), visible


def detail(strip: Floats, visible: Floats, sigma: float) -> Floats:
    """Less the local mean of what is visible, and zero where the iris is hidden."""
    weight = (visible > 0.5).astype(np.float32)
    kernel = cv2.getGaussianKernel(2 * int(2 * sigma) + 1, sigma)
    total, share = (around(each, kernel @ kernel.T) for each in (strip * weight, weight))
    detail: Floats = (strip - total / np.maximum(share, 1e-3)) * weight
    return detail


def around(strip: Floats, kernel: Floats) -> Floats:
    """Filter a strip whose ends meet."""
    margin = kernel.shape[1] // 2 + 1
    return cv2.filter2D(np.pad(strip, ((0, 0), (margin, margin)), "wrap"), -1, kernel)[:, margin:-margin]


def _planes(points: Floats) -> tuple[Floats, Floats]:
    return points[..., 0].astype(np.float32), points[..., 1].astype(np.float32)
